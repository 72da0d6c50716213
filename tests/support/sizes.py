"""The simplest command that asks the brokers."""


def ask_sizes(zkadmin, command_config=None, listener=None, **options):
    """Exit 0 with the topics' names in the output; 2 for a bad file, or 3 for a broker, with the cause on stderr."""
    arguments = [
        *(["--command-config", command_config] if command_config else []),
        *(["--listener", listener] if listener else []),
    ]
    return zkadmin("sizes", "--over", "10ms", *arguments, **options)
