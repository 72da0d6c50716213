"""Each command on a terminal of 80 columns, with the names and sizes of a cluster in a cloud."""

import json
import re
import unicodedata

import pytest

from support.brokers import Disk, Group, ScriptedBrokers
from support.log_dirs import Batch, Host, now_ms, take_inventories
from support.made_up import ring, snapshot
from support.runs import start_held
from support.snapshots import wipe

COLUMNS = 80
GB, TB = 10**9, 10**12
RACKS = {1001 + n: f"ap-southeast-2{'abc'[n % 3]}" for n in range(6)}
ORDERS, CLICKS = "prod.payments.card-authorizations.v2", "web-clickstream"
CHANGELOG = "fraud-scoring-service-KSTREAM-AGGREGATE-STATE-STORE-0000000012-changelog"
COMMAND = re.compile(r" *([a-z ]{1,11}:? +)?\(?(`.*`\S*|(broker \d+, on \S+ )?zkadmin [a-z].*)")


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def lines_on_screen(text):
    return re.split("[\r\n]+", re.sub(r"\x1b\[[\d;]*[mK]", "", text))


def too_wide(text):
    """A command to copy stays whole, and so does a single word."""
    wide = [line for line in lines_on_screen(text) if width(line) > COLUMNS]
    return [line for line in wide if not COMMAND.fullmatch(line) and len(line.split()) > 1]


@pytest.fixture
def show(zkadmin):
    def show(code, *arguments):
        result = zkadmin(*arguments, terminal=COLUMNS).expect(code)
        assert too_wide(result.out) == []
        return result.out

    return show


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers(RACKS)
    cluster.elect_controller()
    first = list(RACKS)[:4]
    cluster.add_topic(ORDERS, ring(3, 3, first), {"min.insync.replicas": "2", "retention.ms": "2592000000"})
    cluster.add_topic(CLICKS, ring(4, 2, first), {"retention.bytes": "500000000000"})
    cluster.add_topic(CHANGELOG, ring(1, 3, first), {"cleanup.policy": "compact,delete"})
    with ScriptedBrokers(cluster) as brokers:
        for broker in brokers:
            broker.disks = {f"/var/lib/kafka/data-{n}/kafka-logs": Disk(16 * TB + n * GB) for n in (1, 2)}
        for n, partition in enumerate(cluster.assignment()):
            brokers.sizes[partition] = (123 + 211 * n) * GB
            brokers.produce(partition, 1_230_000 * (n + 1))
        brokers.groups["connect-s3-sink-payments-archive"] = Group({(ORDERS, 0): 7, (CLICKS, 0): 7})
        brokers.groups["不正検知" * 8] = Group({(CHANGELOG, 0): 7}, members=0)
        yield brokers


def test_help_and_errors(zkadmin, show):
    overview = show(0, "--help")
    for command in re.findall(r"^  ([a-z][a-z-]+)", overview.split("Example:")[0], re.MULTILINE):
        show(0, command, "--help")
    wrapped = show(2, "check-" + "the health of " * 8)
    piped = zkadmin("check-" + "the health of " * 8).err
    assert " ".join(lines_on_screen(wrapped)).split() == piped.split()
    assert len(piped.splitlines()) == 2 < len(wrapped.splitlines())


def test_looking_at_a_cluster_in_trouble(zkadmin, cluster, brokers, show):
    quick = ("--over", "200ms")
    show(0, "snapshot", "-o", "before.json")
    show(0, "sizes", "-o", "sizes.json", *quick)
    for options in ((), ("--by", "topic"), ("--topics", ORDERS), ("--broker", 1002)):
        show(0, "describe", *quick, *options)
    show(0, "describe", "--by", "group")
    show(0, "safe-to-stop")
    show(0, "roll", "--dry-run", "--", "true")
    show(1, "check", "--audit")
    json.loads(zkadmin("describe", "--by", "group", "--json", terminal=COLUMNS).out)

    cluster.set_config(f"topics/{ORDERS}", {"min.insync.replicas": "2", "message.timestamp.type": "LogAppendTime"})
    cluster.put("/config/users/svc-fraud-scoring", {"version": 1, "config": {"producer_byte_rate": "10485760"}})
    cluster.set_state((CLICKS, 0), isr=[1001])
    cluster.kill_broker(1001)
    show(0, "describe", "--unhealthy")
    show(4, "safe-to-stop")
    show(4, "safe-to-stop", 1002)
    show(2, "check")
    show(0, "diff", "before.json")
    show(0, "elect", "--unclean", "--partitions", f"{CLICKS}-0", "--dry-run", "--allow-data-loss")


def test_a_run(zkadmin, cluster, controller, brokers, show):
    quick = ("--over", "200ms")
    show(0, "plan", "--balance", "load", "-o", "by-load.json", *quick)
    show(0, "plan", "--drain", 1001, "-o", "plan.json", "--ask-brokers", "yes", *quick)
    show(0, "diff", "plan.json", *quick)
    show(0, "rebalance", "--dry-run", *quick)
    reason = ("--reason", "CHG-0012345: retire the last broker on the old instance type")
    run = start_held(zkadmin, controller, "execute", "plan.json", *quick, *reason, terminal=COLUMNS)
    show(0, "throttle")
    show(4, "verify", "plan.json")
    show(4, "watch", "--max-wait", "1s")
    show(0, "describe", *quick)
    controller.release()
    assert too_wide(run.wait().expect(0).out) == []
    show(0, "runs")
    show(0, "runs", "last")
    show(0, "rollback", "--run", "last", "--dry-run")


def test_a_recovery(zkadmin, zookeeper, cluster, brokers, show):
    show(0, "snapshot", "-o", "saved.json")
    hosts = {n: Host(zkadmin.directory / "hosts", n, cluster.id) for n in RACKS}
    for (topic, number), replicas in cluster.assignment().items():
        topic_id = cluster.get_json(f"/brokers/topics/{topic}")["topic_id"]
        for n in replicas:
            hosts[n].log(f"{topic}-{number}", [Batch(5, at=now_ms())], topic_id=topic_id)
    take_inventories(zkadmin, hosts.values())
    show(0, "inventory", hosts[1001].disks[0], "-o", "one-disk.json")
    cluster.set_config(f"topics/{ORDERS}", {"retention.ms": "1000"})
    cluster.delete_topic(CHANGELOG)
    show(0, "changes", "--data-dir", zookeeper.directory / "data", "--chroot", cluster.chroot)
    wipe(cluster)
    show(3, "restore", "saved.json", "--yes")
    show(0, "restore", "saved.json", "--yes", "--inventory", "inventories")


def test_many_brokers_with_long_addresses(tmp_path, show):
    racks = {1001 + n: f"ap-southeast-2{'abc'[n % 3]}" for n in range(300)}
    znodes = {}
    for n, rack in racks.items():
        host = f"b-{n}.payments-prod.x7k2qp.c4.kafka.ap-southeast-2.example.com"
        znodes[f"/brokers/ids/{n}"] = {"version": 4, "rack": rack, "endpoints": [f"PLAINTEXT://{host}:9092"]}
    saved = ("--snapshot", snapshot(tmp_path, racks, {ORDERS: ring(600, 3, list(racks)[:240])}, znodes=znodes))
    show(0, "describe", *saved)
    show(0, "safe-to-stop", *saved)
    show(0, "safe-to-stop", "--rack", "ap-southeast-2a", *saved)
    show(0, "plan", "-o", "plan.json", *saved)
    show(1, "check", "--audit", *saved)


def test_a_run_that_is_taken_up(zkadmin, controller, brokers, show):
    quick = ("--over", "200ms")
    show(0, "plan", "--drain", 1001, "-o", "plan.json", *quick)
    start_held(zkadmin, controller, "execute", "plan.json", *quick).kill()
    show(0, "cancel", "--dry-run")
    show(0, "resume", "--dry-run")
    controller.release()
    show(0, "resume", "--yes")
