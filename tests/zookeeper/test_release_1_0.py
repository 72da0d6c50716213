"""This release takes up what 1.0.0 (commit 6351bd1) stored.

That program wrote the samples, on the cluster of the `foo` fixture, and was killed in each run and in the roll. Only
the names of the user and the host were changed.
"""

import json
import time

import pytest

from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import REQUEST
from support.disks import ONE, TWO, copying, places
from support.program import parse_reassignment
from support.restarts import Restarter
from support.runs import FOO1_0, FOO1_1, FOO2_0, OPERATORS_CONFIGS, ORIGINAL, assert_at_rest, latest_run
from support.snapshots import contents, saved_znodes, wipe
from support.stored_runs import install_run

SAMPLES = ROOT / "tests/samples/release-1.0.0"
DRAINED = ORIGINAL | {FOO1_0: [4, 5], FOO1_1: [2, 6], FOO2_0: [5, 4], ("foo2", 1): [2, 6]}
OFFLINE = {"env": {"ZKADMIN_ZOOKEEPER": ""}}


def install(cluster, name):
    return install_run(cluster, SAMPLES / name)


@pytest.mark.parametrize(
    ("command", "placement"), [(["resume"], DRAINED), (["cancel"], ORIGINAL), (["rollback", "--run", "last"], ORIGINAL)]
)
def test_an_open_drain(zkadmin, foo, controller, command, placement):
    request = install(foo, "run-v1.json")[REQUEST]
    controller.hold()
    controller.submit(parse_reassignment(json.dumps(request)))
    assert (latest_run(zkadmin)["reason"], latest_run(zkadmin)["interrupted"]) == ("CHG-7", True)
    if command == ["resume"]:
        controller.release()
    zkadmin(*command, "--yes").expect(0, *(["broker 3 is empty"] if placement is DRAINED else []))
    assert_at_rest(foo, placement, OPERATORS_CONFIGS)


@pytest.mark.parametrize(("command", "disk"), [(["resume"], TWO), (["rollback", "--run", "last"], ONE)])
def test_open_moves_between_disks(zkadmin, foo, controller, command, disk):
    install(foo, "run-v2.json")
    with ScriptedBrokers(foo) as brokers:
        brokers[3].futures.update(dict.fromkeys([FOO1_0, FOO2_0], (TWO, 0)))
        with copying(brokers):
            zkadmin(*command, "--yes").expect(0)
        assert [places(brokers)[partition, 3] for partition in (FOO1_0, FOO2_0)] == [disk, disk]
    assert_at_rest(foo, ORIGINAL)


def test_an_unfinished_roll(zkadmin, foo, controller):
    stored = install(foo, "roll.json")["/zkadmin/roll"]
    foo.put("/zkadmin/roll", stored | {"updated_ms": int(time.time() * 1000)})  # an old one is not gone on with
    foo.kill_broker(3)
    zkadmin("check").expect(2, "a roll by kafka@admin1 stopped")
    foo.revive_broker(3)
    with Restarter(zkadmin.directory, lambda broker: foo.kill_broker(broker) or foo.revive_broker(broker)) as restarter:
        zkadmin("roll", "2,3,4", "--yes", "--min-isr", 1, *restarter.command).expect(0, "the roll is complete")
    assert restarter.brokers == [4]
    (roll,) = zkadmin("runs", "--json").json["rolls"]
    assert (roll["state"], roll["started_by"], roll["restarted"]) == ("done", "kafka@admin1", [2, 3, 4])


def test_snapshots_and_sizes_stand_in_for_the_cluster(zkadmin):
    files = ("--snapshot", SAMPLES / "snapshot.json", "--sizes", SAMPLES / "sizes.json")
    result = zkadmin("plan", *files, "--drain", 1, "--balance", "load", "-o", "plan.json", "--json", **OFFLINE)
    assert result.expect(0).json["bytes_copied"] == 900_000_000
    zkadmin("describe", *files, **OFFLINE).expect(0, "1.6 GB")
    in_mid_run = SAMPLES / "snapshot-in-mid-run.json"
    zkadmin("runs", "last", "--snapshot", in_mid_run, **OFFLINE).expect(0, "CHG-7", "foo2-1")
    zkadmin("check", "--snapshot", in_mid_run, **OFFLINE).expect(1, "interrupted-run")


def test_a_snapshot_is_restored_and_rolled_back_to(zkadmin, cluster):
    snapshot = SAMPLES / "snapshot.json"
    wipe(cluster)
    zkadmin("restore", snapshot, "--allow-data-loss", "--ask-brokers", "no", "--yes").expect(0)
    for topic in ("/brokers/topics/foo1", "/brokers/topics/foo2"):
        assert contents(cluster)[topic].decode() == saved_znodes(snapshot)[topic]["data"]
    cluster.add_brokers(range(1, 7))
    cluster.set_config("brokers/3", OPERATORS_CONFIGS["brokers/3"] | {"log.cleaner.threads": "9"})
    zkadmin("rollback", snapshot, "--allow-data-loss", "--yes").expect(0)
    assert cluster.config("brokers/3") == OPERATORS_CONFIGS["brokers/3"]
