"""The simplest command that asks the brokers."""

import os

from support import ROOT


def ask_sizes(zkadmin, command_config=None, listener=None, **options):
    """Exit 0 with the topics' names in the output; 2 for a bad file, or 3 for a broker, with the cause on stderr."""
    arguments = [
        *(["--command-config", command_config] if command_config else []),
        *(["--listener", listener] if listener else []),
    ]
    return zkadmin("sizes", *arguments, program=ROOT / os.environ.get("ASK_BROKERS", "build/ask-brokers"), **options)
