"""The simplest command that asks the brokers, and what it saves."""


def ask_sizes(zkadmin, command_config=None, listener=None, **options):
    """Exit 0 with the topics' names in the output; 2 for a bad file, or 3 for a broker, with the cause on stderr."""
    arguments = [
        *(["--command-config", command_config] if command_config else []),
        *(["--listener", listener] if listener else []),
    ]
    return zkadmin("sizes", "--over", "10ms", *arguments, **options)


def rates_of(saved, key="bytesInPerSec"):
    """{partition: rate} of a file of sizes. Those of 0 are left out, and an unknown one is None."""
    rows = [row for broker in saved["brokers"] for disk in broker["logDirs"] for row in disk["partitions"]]
    named = {tuple(row["partition"].rsplit("-", 1)): row.get(key) for row in rows}
    return {(topic, int(number)): rate for (topic, number), rate in named.items() if rate != 0}
