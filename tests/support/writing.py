"""Every command line that can write, for tests of a cluster that must not be written to."""

import re


def writing_command_lines(zkadmin, topic, plan, snapshot):
    """Fails if a command that takes --dry-run, and so writes, has no line here."""
    lines = [
        ["execute", plan],
        ["rebalance", "--rf", "1"],
        ["rebalance", "--repair"],
        ["elect"],
        ["elect", "--unclean", "--topics", topic, "--allow-data-loss"],
        ["throttle", "10M"],
        ["throttle", "off"],
        ["cancel"],
        ["resume"],
        ["rollback", snapshot],
        ["restore", snapshot, "--overwrite"],
        ["restore", snapshot, "--missing-only"],
        ["roll", "--", "touch", "restarted"],
    ]
    listing = zkadmin("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    writing = {
        command for command in commands if re.search(r"^ +(-\w, )?--dry-run", zkadmin(command, "--help").out, re.M)
    }
    assert writing == {line[0] for line in lines}
    return [[line[0], "--yes", *line[1:]] for line in lines]


def not_refused_for_kraft(zkadmin, lines):
    """{command line: its output}"""
    results = {" ".join(map(str, line)): zkadmin(*line, timeout=30) for line in lines}
    assert not (zkadmin.directory / "restarted").exists()
    return {line: result.text for line, result in results.items() if result.code != 1 or "KRaft" not in result.text}
