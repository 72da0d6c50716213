"""After each cancel the replicas are the originals on every broker, and the controller takes a new move."""

import re

import pytest

from kafka.steps import LARGE, REQUEST, copied, move, replica_counts, start_crawling, write_plan
from rig import wait_until
from rig.kafka import spread

# With five replicas in flight, controllers before 2.4 scramble their order.
ORIGINAL = {0: [2, 3, 1], 1: [3, 1, 2]}
TARGET = {0: [2, 4, 5], 1: [4, 5, 1]}


@pytest.fixture
def configs(kafka, topic, ledger):
    """Creates and fills the topic, and gives the configs that the cluster then has."""
    kafka.create_topic(topic, ORIGINAL)
    ledger.fill(topic, LARGE)
    return kafka.configs()


def assert_back_at(original, kafka, topic, configs):
    assert kafka.assignment(topic) == original
    kafka.wait_for_placement(topic, original)
    assert not kafka.zk.exists(REQUEST)
    assert kafka.configs() == configs
    dropped = kafka.live_brokers() - replica_counts(original).keys()
    wait_until(lambda: not any(copied(kafka, topic, n) for n in dropped), "the new replicas to be deleted")


def test_a_throttled_move(zkadmin, kafka, topic, ledger, configs):
    leaders = kafka.leaders(topic)
    with ledger.traffic(topic):
        run = start_crawling(zkadmin, kafka, topic, TARGET)
        zkadmin("cancel", "--yes").expect(0)
        assert run.wait().code != 0
        assert_back_at(ORIGINAL, kafka, topic, configs)
        assert kafka.leaders(topic) == leaders
        zkadmin("cancel", "--yes").expect(0)
        move(zkadmin, kafka, topic, TARGET)
    ledger.read_back()


@pytest.mark.soak
def test_a_move_whose_target_broker_died(zkadmin, kafka, topic, ledger, configs):
    run = start_crawling(zkadmin, kafka, topic, TARGET)
    kafka.kill_brokers(5)
    run.wait_for(r"broker 5\b")
    kafka.wait_until_unregistered(5)

    zkadmin("cancel", "--yes").expect(0, "broker 5", f"{topic}-0", f"{topic}-1")
    assert run.wait().code != 0
    assert_back_at(ORIGINAL, kafka, topic, configs)
    assert copied(kafka, topic, 5) > 0, "the directories that cancel lists are really left"

    kafka.start_brokers(5)
    move(zkadmin, kafka, topic, TARGET)
    ledger.read_back()


def start_with_kafkas_tool(zkadmin, kafka, topic):
    """Returns a file with all that the tool printed, the current assignment among it."""
    plan = write_plan(zkadmin, topic, TARGET)
    tool = kafka.reassign_tool("--execute", "--reassignment-json-file", plan, "--throttle", 20000)
    assert "Successfully started" in tool.stdout, tool
    wait_until(lambda: copied(kafka, topic, 4) and copied(kafka, topic, 5), "the copy to begin")
    printed = zkadmin.directory / "printed.txt"
    printed.write_text(tool.stdout)
    return printed


def test_a_move_of_kafkas_tool_without_a_record(zkadmin, kafka, topic, ledger, configs):
    printed = start_with_kafkas_tool(zkadmin, kafka, topic)

    if kafka.release.at_least(2, 4):
        zkadmin("cancel", "--yes").expect(0)
        original = kafka.assignment(topic)
        assert {p: sorted(replicas) for p, replicas in original.items()} == {0: [1, 2, 3], 1: [1, 2, 3]}
    else:
        zkadmin("cancel", "--yes").expect(1, "--original")
        assert kafka.zk.exists(REQUEST)
        zkadmin("cancel", "--original", printed, "--yes").expect(0)
        original = ORIGINAL

    assert_back_at(original, kafka, topic, configs)
    move(zkadmin, kafka, topic, TARGET)
    ledger.read_back()


@pytest.mark.soak
def test_a_move_of_kafkas_tool_with_what_it_printed(zkadmin, kafka, topic, ledger, configs):
    zkadmin("cancel", "--original", start_with_kafkas_tool(zkadmin, kafka, topic), "--yes").expect(0)
    assert_back_at(ORIGINAL, kafka, topic, configs)
    move(zkadmin, kafka, topic, TARGET)
    ledger.read_back()


@pytest.mark.soak
def test_a_batch_that_the_controller_is_busy_finishing(zkadmin, kafka, topic, ledger):
    """Before 2.1 a deposed controller goes on writing. Each round is also the new move after the last cancel."""
    original = spread(60, 3, [1, 2, 3])
    target = {partition: [replicas[0], 4, 5] for partition, replicas in original.items()}
    kafka.create_topic(topic, original)
    ledger.fill(topic, 1)
    ledger.fill(topic, LARGE, partitions=[59])  # keeps the batch open, however quickly the others finish
    configs = kafka.configs()
    plan = write_plan(zkadmin, topic, target)

    for _ in range(10):
        run = zkadmin.start("execute", plan, "--batch", 60, "--per-broker", 120, "--throttle", "100K", "--yes")
        run.wait_until(lambda: 0 < len(kafka.read(REQUEST).get("partitions", [])) < 60, "the first partition to finish")
        zkadmin("cancel", "--yes").expect(0)
        assert run.wait().code != 0
        assert_back_at(original, kafka, topic, configs)

    move(zkadmin, kafka, topic, target)
    ledger.read_back()


@pytest.mark.soak
def test_a_partition_with_no_original_in_sync_is_left_alone(zkadmin, kafka, topic, ledger):
    original = {0: [3], 1: [1]}
    kafka.create_topic(topic, original)
    ledger.fill(topic, LARGE)
    configs = kafka.configs()
    run = start_crawling(zkadmin, kafka, topic, {0: [4, 5], 1: [1, 5]})
    kafka.take_down(5)
    zkadmin("throttle", "50M", "--yes").expect(0)
    run.wait_until(lambda: 4 in kafka.states(topic)[0].isr, "broker 4 to catch up")
    kafka.take_down(3)
    run.wait_until(lambda: kafka.states(topic)[0].isr == {4}, "broker 4 to be the only replica in sync")
    ledger.fill(topic, 10)

    refusal = zkadmin("cancel", "--yes").expect(1, f"{topic}-0")
    assert kafka.leaders(topic)[0] == 4
    assert kafka.assignment(topic)[1] == [1]
    ledger.read_back()

    kafka.start_brokers(3)
    wait_until(lambda: 3 in kafka.states(topic)[0].isr, "broker 3 to catch up")
    zkadmin(*re.search(r"`zkadmin (rollback --run \S+)`", refusal.out + refusal.err)[1].split(), "--yes").expect(0)
    assert run.wait().code != 0
    assert_back_at(original, kafka, topic, configs)
    move(zkadmin, kafka, topic, {0: [4], 1: [2]})
    ledger.read_back()


@pytest.mark.soak
@pytest.mark.kafka("2.8.2")
@pytest.mark.parametrize(
    "scenario", [test_a_throttled_move, test_a_move_of_kafkas_tool_without_a_record], ids=["ours", "kafkas"]
)
def test_half_made_copies_go_where_kafka_would_keep_them(zkadmin, kafka, topic, ledger, configs, scenario):
    """KAFKA-13972, from 2.6.0 to 3.4.0."""
    scenario(zkadmin, kafka, topic, ledger, configs)
