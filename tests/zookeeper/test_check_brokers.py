"""What `check` learns from the brokers: disks, strays, settings, and copies that take long."""

import re

import pytest

from rig import wait_until
from support.brokers import CONFIGS, LOG_DIRS, Disk, ScriptedBrokers, growing
from support.cluster import round_robin
from support.disks import copying
from support.made_up import sizes_file
from support.monitoring import MONITORING, documented_metrics, documented_severities, promtool, samples
from support.remedies import fixes_in, paste, remedies
from support.runs import RATES

GB = 10**9
T0 = ("t", 0)
ASK = ("--ask-brokers", "yes")
UNASKED = ("--ask-brokers", "no")
NO_SKEW = ("--skip", "replica-skew,leader-skew")


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", round_robin(4, 2, [1, 2, 3, 4]))
    with ScriptedBrokers(cluster) as brokers:
        yield brokers


def test_the_brokers_are_asked_unless_that_is_forbidden(zkadmin, brokers):
    brokers[2].disks["/disk-2"].failed = True
    assert "failed-log-dir" not in zkadmin("check", "--prometheus", *UNASKED).expect(0).out
    zkadmin("check", *UNASKED).expect(0, "note: the brokers were not asked")
    assert [broker.connections for broker in brokers] == [0] * 4
    zkadmin("check").expect(2, "broker 2 has lost the log directory /disk-2, and 0 replicas are offline")


def test_a_broker_that_denies_is_unknown_and_hides_no_outage(zkadmin, brokers):
    zkadmin("check", *ASK).expect(0)
    brokers[1].denied = {"cluster"}
    zkadmin("check", *ASK).expect(3, "UNKNOWN no-answer", "broker 1", "ACL")
    zkadmin("check", "--ask-brokers", "auto").expect(0, "note: disks and settings are not judged for broker 1")
    brokers[2].disks["/disk-2"].failed = True
    zkadmin("check", *ASK).expect(2, "CRITICAL failed-log-dir", "UNKNOWN no-answer")


def test_the_minimum_isr_is_that_of_the_brokers(zkadmin, brokers, cluster):
    for broker in brokers:
        broker.settings["min.insync.replicas"] = "2"
    cluster.set_state(T0, isr=[1])
    zkadmin("check", *UNASKED).expect(1, "under_min_isr=0", "decides whether t-0 takes writes")
    zkadmin("check").expect(2, "CRITICAL under-min-isr", "t-0 (1 of 2)")


def test_the_advice_for_a_failed_disk_repairs_its_replicas(zkadmin, brokers, cluster, controller):
    brokers[2].disks["/disk-1"].failed = True
    cluster.fail_disk(2)
    zkadmin("check", *ASK).expect(2, "/disk-1, and 2 replicas are offline")
    (command,) = fixes_in(remedies(zkadmin, *ASK)["failed-log-dir"])
    paste(zkadmin, command).expect(0)
    found = remedies(zkadmin, *ASK)
    assert "under-replicated" not in found
    assert fixes_in(found["failed-log-dir"]) == []


@pytest.mark.parametrize(("used", "code"), [(84, 0), (85, 1), (95, 2)])
def test_a_disk_that_fills(zkadmin, brokers, used, code):
    brokers[3].disks["/disk-2"] = Disk(100 * GB, used * GB)
    words = ["disk-full", f"/disk-2 of broker 3 ({used}%, {100 - used} GB free)"] if code else []
    assert "`" not in zkadmin("check", *ASK).expect(code, *words).out  # no move would free it


@pytest.mark.parametrize("options", [(), ("--capacity", "1-2:10G,10G")], ids=["told", "stated"])
def test_the_advice_for_a_full_disk_makes_room(zkadmin, brokers, cluster, controller, options):
    cluster.add_topic("big", {number: [1] for number in range(9)})
    brokers.sizes |= {("big", number): GB for number in range(9)}
    for broker in brokers:
        broker.disks, broker.release = {"/a": Disk(10 * GB)}, "2.8" if options else "3.9"
    (command,) = fixes_in(remedies(zkadmin, *ASK, *options)["disk-full"])
    paste(zkadmin, f"{command} --over 0").expect(0)
    assert "disk-full" not in remedies(zkadmin, *ASK, *options)


def test_no_rebalance_is_advised_for_a_full_broker_that_is_alone_in_its_rack(zkadmin, cluster):
    cluster.add_brokers({1: "a", 2: "a", 3: "b", 4: "b", 5: "c"})
    cluster.add_topic("t", {n: [1 + n % 2, 3 + n % 2, 5] for n in range(8)})
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes |= {("t", n): 12 * GB for n in range(8)}
        for broker in brokers:
            broker.disks = {"/a": Disk(100 * GB)}
        remedy = remedies(zkadmin, *ASK)["disk-full"]
    assert ("no rebalance helps" in remedy, fixes_in(remedy)) == (True, [])


def test_the_advice_for_one_full_disk_of_two_uses_the_other(zkadmin, brokers, cluster, controller):
    brokers.sizes |= dict.fromkeys(cluster.assignment(), 45 * GB)
    for broker in brokers:
        broker.disks = {"/a": Disk(100 * GB), "/b": Disk(101 * GB)}
    (command,) = fixes_in(remedies(zkadmin, *ASK)["disk-full"])
    assert "--disks" in command
    with copying(brokers):
        paste(zkadmin, f"{command} --over 0").expect(0)
    assert "disk-full" not in remedies(zkadmin, *ASK)


def test_a_sizes_file_shows_a_full_disk_without_the_brokers(zkadmin, brokers, tmp_path):
    options = ("check", *UNASKED, "--sizes", sizes_file(tmp_path, {"t-0": 9 * GB}), "--balance", "counts", "--capacity")
    zkadmin(*options, "1:10G,1T").expect(1, "disk-full", "broker 1 (90% of 10 GB)")
    zkadmin(*options, "1T").expect(0)
    assert [broker.connections for broker in brokers] == [0] * 4


def test_a_broker_that_returns_after_a_drain_is_not_empty(zkadmin, brokers, cluster):
    cluster.add_brokers([5, 6])
    for broker in (5, 6):
        brokers.add(broker)
    brokers[5].sizes |= {("gone", number): GB for number in range(6)} | {T0: 3 * GB}
    brokers[1].sizes["t", 1] = 1000
    out = zkadmin("check", *ASK, *NO_SKEW).expect(1, "broker 1 holds 1 replica (1 kB)").out
    assert "broker 5 looks empty in ZooKeeper, but still holds 7 replicas (9 GB)" in out
    assert (out.count("/disk-1/t-0 (3 GB)"), out.count("broker 6")) == (1, 0)
    strays = zkadmin("check", *ASK, "--json").json["strays"]
    assert len(strays) == 8
    assert strays[1] == {"broker": 5, "log_dir": "/disk-1", "topic": "t", "partition": 0, "bytes": 3 * GB}


def test_what_is_on_its_way_out_is_no_stray(zkadmin, brokers, cluster):
    cluster.add_topic("deleted", {0: [1]})
    cluster.begin_deleting("deleted")
    cluster.put("/brokers/topics/unreadable", "{")
    brokers[3].sizes |= {("deleted", 0): GB, ("unreadable", 0): GB, T0: GB}
    check = zkadmin.start("check", *ASK, "--json")
    wait_until(lambda: brokers[3].requests[-2:-1] == [LOG_DIRS], "the first answer", interval=0.005)
    del brokers[3].sizes[T0]
    assert check.wait().json["strays"] == []


def test_settings_that_differ(zkadmin, brokers, cluster):
    for broker, version in zip(brokers, ["3.9", "3.9-IV0", "3.9.1", "3.9"], strict=True):
        broker.settings["inter.broker.protocol.version"] = version
    del brokers[1].settings["log.retention.ms"]
    brokers[1].settings["log.retention.hours"] = "168"
    zkadmin("check", *ASK).expect(0)
    brokers[1].settings["log.retention.hours"] = "1"
    cluster.set_config("brokers/4", {"min.insync.replicas": "2"})
    zkadmin("check", *ASK).expect(
        1,
        "log.retention.ms: 3600000 on broker 1; 604800000 on brokers 2,3,4",
        "min.insync.replicas: 1 on brokers 1,2,3; 2 on broker 4",
        "a dynamic config sets it on broker 4",
    )


@pytest.fixture
def old_move(zkadmin, brokers, controller):
    brokers.sizes[T0] = GB
    controller.hold()
    controller.submit({T0: [1, 3]})
    options = ("--stuck-after", "1s")
    wait_until(lambda: "stuck-reassignment" in remedies(zkadmin, *options, *UNASKED), "the move to be old", 30, 0.5)
    return (*options, *ASK)


def test_a_healthy_long_copy_raises_nothing(zkadmin, brokers, old_move):
    brokers[3].sizes[T0] = growing(1e6)
    zkadmin("check", *old_move).expect(0)
    zkadmin("check", "--stuck-after", "1s").expect(0)


def test_the_default_check_is_light_even_beside_a_stopped_copy(zkadmin, brokers, old_move):
    brokers[3].sizes[T0] = 10**6
    zkadmin("check", "--stuck-after", "1s", timeout=15).expect(1, "stuck-reassignment")
    assert [broker.requests.count(CONFIGS) for broker in brokers] == [2] * 4  # for its id, and its own settings


def test_the_advice_for_a_copy_that_loses_ground_raises_the_throttle(zkadmin, brokers, cluster, old_move):
    for broker in (1, 2, 3):
        cluster.set_config(f"brokers/{broker}", dict.fromkeys(RATES, "1000000"))
    brokers.produce(T0, 2e6)
    brokers[3].sizes[T0] = growing(1e5)
    result = zkadmin("check", *old_move).expect(1, "stuck-reassignment", "t-0 is losing ground")
    paste(zkadmin, fixes_in(result.out)[0]).expect(0)
    assert int(cluster.config("brokers/1")[RATES[0]]) > 4e6


@pytest.mark.soak
def test_a_copy_that_has_stopped_is_still_a_finding(zkadmin, brokers, old_move):
    brokers[3].sizes[T0] = 10**6
    zkadmin("check", *old_move).expect(1, "stuck-reassignment", "the copy has stopped")


def test_metrics_agree_with_the_manual_and_the_alerts(zkadmin, brokers):
    brokers.sizes[T0] = GB
    brokers[1].disks = {'/a "b"': Disk(10 * GB), "/c": Disk(failed=True)}
    brokers[2].release = "1.1"
    brokers[3].sizes["gone", 0] = 500
    brokers[4].close()
    out = zkadmin("check", *ASK, "--prometheus").expect(2).out
    found, first = samples(out), r'broker="1",path="/a \"b\""'
    assert [found[f"log_dir_{name}", first] for name in ("failed", "bytes", "usable_bytes")] == [0, GB, 9 * GB]
    assert found["log_dir_failed", 'broker="1",path="/c"'] == 1
    assert ("log_dir_total_bytes", 'broker="2",path="/disk-1"') not in found
    assert [found.get(("broker_stray_bytes", f'broker="{n}"')) for n in (2, 3, 4)] == [0, 500, None]
    assert [found["broker_answered", f'broker="{n}"'] for n in (3, 4)] == [1, 0]

    rules = {tuple(re.findall(r'"([^"]+)"', labels)) for name, labels in found if name == "finding"}
    of_servers = "Findings from ZooKeeper's servers"
    unjudged = {("check-failed", "unknown"), ("zookeeper-down", "warning"), ("zookeeper-split", "critical")}
    assert rules | unjudged == set(documented_severities("Findings", of_servers, "Findings from the brokers"))
    names = {name for name, _ in found} | {"zookeeper_up"}  # which needs several servers, like two of those findings
    assert documented_metrics("Metrics", of_servers, "Metrics from the brokers") == names
    assert set(re.findall(r"zkadmin_(\w+)", (MONITORING / "alerts.yml").read_text())) <= names
    promtool("check", "rules", MONITORING / "alerts.yml")
