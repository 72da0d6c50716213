"""Brokers that cannot be asked change no result, but that no replica is moved to one that alone is silent.

Each command is compared with the same under `--ask-brokers no`. With `-s`, the soak tests print how much later it ends.
ZKADMIN_EARLIER may name an earlier release to compare with instead; its wording is not compared.
"""

import contextlib
import json
import os
import re
import time

import pytest

from support.brokers import VERSIONS, ScriptedBrokers
from support.cluster import OLD, Cluster
from support.controller import Controller
from support.runs import FOO1_0, ORIGINAL, TARGET, add_foo, assert_at_rest

EARLIER = os.environ.get("ZKADMIN_EARLIER")
NOTICE = "going on with what ZooKeeper shows"
FAULTS = {
    "unreachable": lambda broker: broker.close(),
    "frozen": lambda broker: setattr(broker, "frozen", True),
    "slow to hang up": lambda broker: vars(broker).update(delay=1, garble={VERSIONS: lambda frame: b""}),
    "0.10.0": lambda broker: setattr(broker, "release", "0.10.0"),
    "0.11": lambda broker: setattr(broker, "release", "0.11"),
}
# One after the other, they end where they began.
COMMANDS = [
    "snapshot -o before.json",
    "describe",
    "describe --json --topics foo1",
    "plan --brokers 5,6",
    "diff plan.json",
    "diff plan.json --json",
    "diff plan.json --capacity 1T",
    "check",
    "execute plan.json --dry-run",
    "execute plan.json --yes --phase data",
    "resume --yes",
    "verify plan.json",
    "watch plan.json",
    "elect --yes",
    "throttle",
    "cancel --yes",
    "rebalance --replace 6:1 --yes",
    "rollback before.json --yes",
]


def varying(text):
    """Less what differs between two clusters and two moments."""
    return re.sub(r"\d{8}T\d{6}\S*|\d{4}-\d\d-\d\dT[\d:]+Z|\b\d+m?s\b|\(\d+ bytes\)|127\.0\.0\.1:\d+", "...", text)


def result_of(out):
    """Less the note of `check` on why it could not judge the brokers, and the option that advice repeats."""
    return re.sub(r"note: .* not judged.*\n| --ask-brokers no", "", out)


def common_fields(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: common_fields(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(common_fields, new, old))
    return new


def run_all(zookeeper, zkadmin, fault, faulty, *options, end=ORIGINAL, **program):
    """{command: (exit code, standard output, seconds)}"""
    with contextlib.closing(Cluster(zookeeper.address, OLD)) as cluster, contextlib.ExitStack() as stack:
        add_foo(cluster)
        brokers = stack.enter_context(ScriptedBrokers(cluster))
        brokers.sizes[FOO1_0] = 1000
        for broker in faulty:
            FAULTS[fault](brokers[broker])
        stack.callback(Controller(cluster).stop)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
        zkadmin.plan(TARGET)
        results = {}
        for command in COMMANDS:
            began = time.monotonic()
            result = zkadmin(*command.split(), *options, **program)
            results[command] = result.code, varying(result.out.replace(cluster.id, "ID")), time.monotonic() - began
            assert result.err.count(NOTICE) <= 1
        assert_at_rest(cluster, end)
        return results


def compare(zookeeper, zkadmin, fault, faulty, end=ORIGINAL):
    """Prints the delays, and gives both results of each command."""
    options, program = ([], {"program": EARLIER}) if EARLIER else (["--ask-brokers", "no"], {})
    without = run_all(zookeeper, zkadmin, fault, faulty, *options, **program)
    asking = run_all(zookeeper, zkadmin, fault, faulty, end=end)
    delays = {command: round(asking[command][2] - without[command][2], 2) for command in COMMANDS}
    print(f"delays with {len(faulty)} {fault}:", delays)
    return [(command, asking[command][:2], without[command][:2]) for command in COMMANDS]


@pytest.mark.soak
@pytest.mark.parametrize("fault", FAULTS)
def test_no_broker_tells_anything(zookeeper, zkadmin, fault):
    for command, (code, out), (old_code, old_out) in compare(zookeeper, zkadmin, fault, range(1, 7)):
        assert code == (3 if "--capacity" in command else old_code), command  # asked, so unknown and no bad input
        if "--json" in command:
            assert common_fields(json.loads(out), json.loads(old_out)) == json.loads(old_out), command
        elif not EARLIER:
            assert result_of(out) == result_of(old_out), command


@pytest.mark.soak
def test_one_broker_is_frozen(zookeeper, zkadmin):
    """The others tell the sizes, so the output has more in it, and --capacity works."""
    kept_off_it = {partition: [5, 1] for partition, replicas in ORIGINAL.items() if 4 in replicas}
    codes = {"diff plan.json --capacity 1T": 0, "check": 2, "rollback before.json --yes": 1}
    for command, (code, _), (old_code, _) in compare(zookeeper, zkadmin, "frozen", [4], ORIGINAL | kept_off_it):
        assert code == codes.get(command, old_code), command


@pytest.mark.parametrize("fault", ["frozen", "0.11"])
def test_describe_and_a_run_go_on(foo, plan, controller, zkadmin, fault):
    expected = zkadmin("describe", "--ask-brokers", "no").expect(0)
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            FAULTS[fault](broker)
        assert zkadmin("describe").expect(0).text == expected.text
        assert zkadmin("execute", plan, "--yes").expect(0).err.count(NOTICE) == 1
    assert_at_rest(foo, TARGET)
