"""Takes commands from the output of `check`, and pastes them into a shell as an operator would."""

import re

from support.program import PROGRAM

ONLY_LOOKS = re.compile(r"zkadmin (describe|diff|watch|safe-to-stop|restore --end-hold --dry-run)\b")
ONLY_NAMED = "zkadmin roll"  # whose restart command is the operator's own
# Kafka's script is ZooKeeper's own shell, with the address as its first argument.
ZOOKEEPER_SHELL = '#!/bin/sh\nCLIENT_JVMFLAGS=$KAFKA_OPTS exec /usr/share/zookeeper/bin/zkCli.sh -server "$@"\n'
NO_SKEW = ("--skip", "replica-skew,leader-skew")


def remedies(zkadmin, *options):
    """{id: the remedies of the findings with that id}"""
    found = {}
    for finding in zkadmin("check", "--json", *options).json["findings"]:
        found[finding["id"]] = " ".join(filter(None, (found.get(finding["id"]), finding["remedy"])))
    return found


def commands_in(remedy):
    return list(dict.fromkeys(re.findall("`([^`]+)`", remedy)))


def follow_ups_in(remedy):
    """Commands that come after a fix, and are none by themselves."""
    return re.findall("Then replace the controller with `([^`]+)`", remedy)


def fixes_in(remedy):
    return [
        command
        for command in commands_in(remedy)
        if not ONLY_LOOKS.match(command) and command not in (ONLY_NAMED, *follow_ups_in(remedy))
    ]


def paste(zkadmin, command, timeout=60):
    """Runs a command unchanged on a terminal, and answers yes to its questions."""
    tools = zkadmin.directory / "bin"
    if not tools.exists():
        tools.mkdir()
        (tools / "zkadmin").symlink_to(PROGRAM)
        (tools / "zookeeper-shell.sh").write_text(ZOOKEEPER_SHELL)
        (tools / "zookeeper-shell.sh").chmod(0o755)
    shell = zkadmin.start("-c", command, program="sh", terminal=True, env={"PATH": f"{tools}:{zkadmin.env['PATH']}"})
    shell.type("y\n" * command.count("zkadmin "))
    return shell.wait(timeout)
