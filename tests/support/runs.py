"""Steps and checks that the tests of the writing commands have in common."""

import contextlib

import pytest

from support.cluster import ELECTION, NEW, OLD, REQUEST

both_eras = pytest.mark.parametrize("era", [OLD, NEW])

LOCK = "/zkadmin/lock"
RATES = ("leader.replication.throttled.rate", "follower.replication.throttled.rate")
LISTS = ("leader.replication.throttled.replicas", "follower.replication.throttled.replicas")

# Where the `foo` fixture has its partitions, and where the `plan` fixture takes them.
ORIGINAL = {(topic, p): replicas for topic in ("foo1", "foo2") for p, replicas in enumerate(([3, 4], [2, 3], [1, 2]))}
TARGET = {(topic, p): replicas for topic in ("foo1", "foo2") for p, replicas in enumerate(([5, 6], [6, 5], [5, 6]))}
FOO1_0, FOO1_1, FOO2_0 = ("foo1", 0), ("foo1", 1), ("foo2", 0)

OPERATORS_CONFIGS = {
    "brokers/3": {RATES[0]: "777000000", "log.cleaner.threads": "2"},
    "topics/foo1": {LISTS[0]: "*", "retention.ms": "604800000", "cleanup.policy": "delete", "some.future.key": "kept"},
}
# It applies only where the retention is known: see the fixture `told_retention`, and foo1 above.
SHORT_RETENTION = ("--retention", "1h", "--topics", "foo1,foo2", "--allow-data-loss")


def only(topic, moves):
    return {partition: replicas for partition, replicas in moves.items() if partition[0] == topic}


def add_foo(cluster):
    cluster.add_brokers(range(1, 7))
    for topic in ("foo1", "foo2"):
        cluster.add_topic(topic, {number: replicas for (_, number), replicas in only(topic, ORIGINAL).items()})


def set_configs(cluster, configs):
    for entity, config in configs.items():
        cluster.set_config(entity, config)


def edit_config(cluster, entity, changes):
    cluster.set_config(entity, cluster.config(entity) | changes)


def strip_throttles(cluster):
    """What Kafka's own tool does when it verifies any finished plan."""
    for entity, config in cluster.configs().items():
        cluster.set_config(entity, {key: value for key, value in config.items() if key not in RATES + LISTS})


def rates(cluster, broker):
    return [cluster.config(f"brokers/{broker}").get(key) for key in RATES]


def start_held(zkadmin, controller, *args, **options):
    """Starts a command, and returns once its first batch is in flight and cannot finish."""
    controller.hold()
    process = zkadmin.start(*args, "--yes", **options)
    process.wait_until(lambda: controller.moving, "a batch in flight")
    return process


def latest_run(zkadmin):
    return zkadmin("runs", "--json").expect(0).json["runs"][0]


def submits(write):
    """For the proxy's traps."""
    return write.does("create", REQUEST)


def nth(count, condition):
    """For the proxy's traps: true for the count-th write that meets the condition."""
    numbers = set()

    def reached(write):
        if condition(write):
            numbers.add(write.number)
        return len(numbers) == count

    return reached


@contextlib.contextmanager
def untouched(cluster):
    before = cluster.dump()
    yield
    assert cluster.dump() == before


def assert_at_rest(cluster, assignment, configs=None):
    """Replicas in place and in sync, preferred leaders leading, and nothing of a run left behind."""
    assert cluster.assignment() == assignment
    assert cluster.leaders() == {partition: replicas[0] for partition, replicas in assignment.items()}
    assert {p: set(cluster.state(p)["isr"]) for p in assignment} == {p: set(r) for p, r in assignment.items()}
    assert_cleaned_up(cluster, configs)


def assert_cleaned_up(cluster, configs=None):
    assert [path for path in (REQUEST, ELECTION, LOCK) if cluster.exists(path)] == []
    assert cluster.configs() == (configs or {})
    assert cluster.unannounced_configs() == []
