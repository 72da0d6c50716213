"""What a run asks of the brokers and of ZooKeeper, in requests and batches."""

import json
import time

import pytest

from support.brokers import CONFIGS, LOG_DIRS, OFFSETS, Disk, ScriptedBrokers
from support.cluster import round_robin
from support.runs import FOO1_0, RATES, latest_run, set_configs, start_held

pytestmark = pytest.mark.usefixtures("foo", "controller")

MB = 10**6


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            broker.disks = {"/disk-1": Disk()}
        yield brokers


def forget_requests(brokers):
    for broker in brokers:
        broker.requests.clear()


def asked(brokers, *keys):
    return {broker.id for broker in brokers if set(keys) & set(broker.requests)}


def wait_for_samples(run, broker, count):
    wanted = broker.requests.count(LOG_DIRS) + count
    run.wait_until(lambda: broker.requests.count(LOG_DIRS) >= wanted, f"{count} samples")


@pytest.mark.parametrize("command", ["execute", "watch"])
def test_only_the_brokers_of_a_copy_are_sampled_and_its_policy_is_asked_once(zkadmin, controller, brokers, command):
    brokers.sizes[FOO1_0] = 90 * MB
    if command == "execute":
        run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]}), "--throttle", "off")
    else:
        controller.hold()
        controller.submit({FOO1_0: [3, 5]})
        run = zkadmin.start("watch")
        run.wait_for("1 in flight")
    forget_requests(brokers)
    brokers.produce(FOO1_0, MB)
    wait_for_samples(run, brokers[5], 4)
    assert {broker.id for broker in brokers if broker.requests} == {3, 5}
    assert sum(broker.requests.count(CONFIGS) for broker in brokers) == 1


@pytest.mark.parametrize("why", ["denied", "too old"])
def test_a_broker_that_has_refused_its_log_directories_is_left_alone(zkadmin, controller, brokers, why):
    if why == "denied":
        brokers[5].denied.add("cluster")
    else:
        brokers[5].release = "0.11"
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]}), "--capacity", "unlimited")
    forget_requests(brokers)
    wait_for_samples(run, brokers[3], 2)
    assert brokers[5].requests == []


def test_nothing_is_asked_outside_the_window(zkadmin, brokers):
    hour = (time.gmtime().tm_hour + 2) % 24
    window = ("--window", f"{hour:02}:00-{hour:02}:30", "--max-wait", "3s")
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes", *window, env={"TZ": "UTC"})
    run.wait_for("waiting for the window")
    forget_requests(brokers)
    run.wait().expect(4)
    assert asked(brokers, LOG_DIRS, OFFSETS, CONFIGS) == set()


def test_between_batches_only_the_brokers_of_the_next_ones_are_asked(zkadmin, foo, controller, brokers):
    foo.add_topic("pair", {number: [1] for number in range(4)})
    plan = zkadmin.plan({("pair", number): [1, 5] for number in range(4)})
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 1, "--throttle", "off")
    forget_requests(brokers)
    controller.release()
    run.wait().expect(0)
    assert asked(brokers, LOG_DIRS, OFFSETS, CONFIGS) == {1, 5}


@pytest.fixture
def many(foo, zkadmin):
    """A plan of 30 copies from broker 1 to broker 5."""
    foo.add_topic("many", {number: [1] for number in range(30)})
    return zkadmin.plan({("many", number): [1, 5] for number in range(30)})


def batch_sizes(controller):
    return [len(batch.targets) for batch in controller.batches]


@pytest.mark.parametrize(
    ("size", "options", "sizes"),
    [
        (1000, (), [30]),
        (100 * MB, (), [10, 10, 10]),
        (1000, ("--per-broker", 10), [10, 10, 10]),
        (1000, ("--batch", 50), [10, 10, 10]),
        (1000, ("--ask-brokers", "no"), [10, 10, 10]),
    ],
)
def test_small_partitions_share_a_batch_unless_limits_are_given(
    zkadmin, controller, brokers, many, size, options, sizes
):
    brokers.sizes |= {("many", number): size for number in range(30)}
    zkadmin("execute", many, "--yes", "--throttle", "off", *options).expect(0)
    assert batch_sizes(controller) == sizes


@pytest.mark.parametrize(
    ("first", "then", "sizes"),
    [((), (), [30]), (("--per-broker", 10), (), [10, 10, 10]), ((), ("--per-broker", 10), [10, 10, 10])],
)
def test_a_run_remembers_whether_its_limits_were_given(zkadmin, controller, brokers, many, first, then, sizes):
    zkadmin("execute", many, "--yes", "--throttle", "off", "--max-wait", "0s", *first).expect(4)
    zkadmin("resume", "--yes", *then).expect(0)
    assert batch_sizes(controller) == sizes
    assert latest_run(zkadmin)["state"] == "done"


def test_a_partition_that_has_grown_since_the_run_began_is_no_longer_small(zkadmin, controller, brokers, many):
    zkadmin("execute", many, "--yes", "--throttle", "off", "--max-wait", "0s").expect(4)
    brokers.sizes |= {("many", number): 100 * MB for number in range(30)}
    zkadmin("resume", "--yes").expect(0)
    assert batch_sizes(controller) == [10, 10, 10]


@pytest.mark.parametrize(("options", "sizes"), [((), [30]), (("--per-broker", 10), [10, 10, 10])])
def test_leader_changes_share_a_batch_unless_limits_are_given(zkadmin, foo, controller, options, sizes):
    foo.add_topic("many", {number: [1, 2] for number in range(30)})
    zkadmin("execute", zkadmin.plan({("many", number): [2, 1] for number in range(30)}), "--yes", *options).expect(0)
    assert batch_sizes(controller) == list(map(len, controller.elections)) == sizes


def test_the_preview_counts_batches_pauses_and_standing_throttles(zkadmin, foo, brokers, many):
    brokers.sizes |= {("many", number): 100 * MB for number in range(30)}
    set_configs(foo, {"brokers/5": {RATES[1]: str(MB)}})
    options = ("--dry-run", "--over", "0s", "--pause", "10m")
    result = zkadmin("execute", many, *options).expect(0, "at least 50m at 1 MB/s", "about 1h 10m", "3 batches")
    assert result.out.count("# copying 10 partitions") == 3


def test_elect_reads_each_partition_a_few_times_however_many_batches_there_are(zkadmin, foo, controller, proxy):
    foo.add_topic("many", {number: [1, 2] for number in range(100)})
    for number in range(100):
        foo.set_state(("many", number), leader=2)
    zkadmin("elect", "--yes", "--batch", 5, "--zookeeper", proxy.address).expect(0)
    assert len(controller.elections) == 20
    assert proxy.requests < 900  # to read those that are left for each batch would take 1,050


def test_watch_reads_nothing_again_that_has_not_changed(zkadmin, foo, controller, proxy):
    foo.add_topic("many", round_robin(200, 1, [1]))
    controller.hold()
    controller.submit({("many", number): [1, 5] for number in range(200)})
    run = zkadmin.start("watch", "--zookeeper", proxy.address, "--max-wait", "3s")
    run.wait_for("200 in flight")
    before = proxy.requests
    run.wait().expect(4)
    assert proxy.requests - before < 50


def test_moves_between_disks_do_not_read_the_plan_again_for_each_round(zkadmin, foo, proxy, brokers):
    foo.add_topic("many", round_robin(200, 1, [1]))
    brokers[1].disks["/disk-2"] = Disk()
    rows = [{"topic": "many", "partition": n, "replicas": [1], "log_dirs": ["/disk-2"]} for n in range(200)]
    plan = zkadmin.plan({})
    plan.write_text(json.dumps({"version": 1, "partitions": rows}))
    run = zkadmin.start("execute", plan, "--yes", "--zookeeper", proxy.address)
    run.wait_until(lambda: brokers[1].futures, "the first round")
    before = proxy.requests
    wait_for_samples(run, brokers[1], 3)
    assert proxy.requests - before < 50


def test_a_disk_that_fills_between_the_throttle_and_the_request_holds_the_copy(zkadmin, controller, proxy, brokers):
    brokers.sizes[FOO1_0] = 90 * MB
    disk = brokers[5].disks["/disk-1"]
    proxy.before(
        lambda write: write.does("set", "/config/topics/foo1"), lambda: setattr(disk, "other_bytes", disk.total)
    )
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes", "--zookeeper", proxy.address)
    run.wait_for("foo1-0: the run holds its copy")
    assert controller.batches == []


def test_the_wait_for_notices_rests_on_the_brokers_own_reads_of_zookeeper(zkadmin, foo, brokers):
    """A topic's config takes this broker 100 ms, as if ZooKeeper were that far from it."""
    transaction = foo.zk.transaction()
    for _ in range(200):
        transaction.create("/config/changes/config_change_", b"{}", sequence=True)
    transaction.commit()
    read_config = foo.config
    foo.config = lambda entity: (time.sleep(0.1 * entity.startswith("topics/")), read_config(entity))[1]
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes")
    run.wait_for(r"waiting about (1[5-9]|[2-5]\d)s for the brokers to read the throttle")


def test_a_dry_run_names_the_disk_of_each_new_replica(zkadmin, brokers):
    brokers[5].disks = {"/disk-1": Disk(other_bytes=10**11), "/disk-2": Disk()}
    result = zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--dry-run")
    result.expect(0, "brokers are told to create foo1-0 in /disk-2 of broker 5")
    assert brokers[5].placed == {}
