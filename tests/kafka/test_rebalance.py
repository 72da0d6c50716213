"""The main job, and working beside Kafka's own tool."""

from kafka.history import History
from kafka.steps import LARGE, assert_64_by_3_even_on_five, copied, preferred_leaders, write_plan
from rig import wait_until
from rig.kafka import spread
from support.program import parse_reassignment


def test_three_brokers_become_five_while_clients_work(zkadmin, kafka, topic, ledger):
    kafka.take_down(4, 5)
    kafka.create_topic(topic, spread(64, 3, [1, 2, 3]), {"min.insync.replicas": "2"})
    ledger.fill(topic, 50)
    configs = kafka.configs()

    with ledger.traffic(topic), History(kafka, topic) as history:
        kafka.start_brokers(4, 5)
        before = len(ledger.acknowledged)
        zkadmin("rebalance", "--topics", topic, "--yes").expect(0)
        assert len(ledger.acknowledged) > before
        assert_64_by_3_even_on_five(kafka, topic)

    # The least possible: each new broker needs 192 // 5 replicas, and the old ones can keep only 13 leaders each.
    assert len(history.replicas_added) == 2 * 38
    assert len(history.leaders_changed) == 64 - 3 * 13
    assert max(history.replicas_added + history.replicas_synced) < min(history.leaders_changed)
    assert kafka.configs() == configs
    assert parse_reassignment(zkadmin("plan", "--topics", topic).expect(0).out) == {}
    ledger.read_back()


def test_two_topics_move_to_brokers_five_and_six(zkadmin, kafka, ledger):
    kafka.start_brokers(6)
    for name in ("foo1", "foo2"):
        kafka.create_topic(name, {0: [3, 4], 1: [2, 3], 2: [1, 2]})
        ledger.fill(name, 500)
    plan = zkadmin.directory / "plan.json"
    plan.write_text(zkadmin("plan", "--topics", "foo1,foo2", "--brokers", "5,6").expect(0).out)
    zkadmin("verify", plan).expect(1, "failed")

    run = zkadmin.start("execute", plan, "--throttle", "20K", "--yes")
    run.wait_until(lambda: copied(kafka, "foo1", 5) + copied(kafka, "foo2", 5), "the copy to begin")
    zkadmin("verify", plan).expect(4, "in progress")
    zkadmin("throttle", "50M", "--yes").expect(0)
    run.wait().expect(0)

    zkadmin("verify", plan).expect(0)
    moves = parse_reassignment(plan.read_text())
    for name in ("foo1", "foo2"):
        target = {partition: moves[name, partition] for partition in range(3)}
        assert all(sorted(replicas) == [5, 6] for replicas in target.values())
        kafka.wait_for_placement(name, target)
        assert kafka.leaders(name) == preferred_leaders(target)
        wait_until(lambda name=name: not any(copied(kafka, name, n) for n in (1, 2, 3, 4)), "old logs to be deleted")
    ledger.read_back()


def test_kafkas_tool_carries_out_our_plan_and_we_follow_it(zkadmin, kafka, topic, ledger):
    """From 2.6 the tool goes through the admin API, which leaves no request in ZooKeeper."""
    original = {0: [1, 2], 1: [1, 2]}
    kafka.create_topic(topic, original)
    ledger.fill(topic, LARGE)
    plan = zkadmin.directory / "ours.json"
    plan.write_text(zkadmin("plan", "--topics", topic, "--brokers", "1-3").expect(0).out)
    target = original | {partition: to for (_, partition), to in parse_reassignment(plan.read_text()).items()}

    tool = kafka.reassign_tool("--execute", "--reassignment-json-file", plan, "--throttle", 20000)
    assert "Successfully started" in tool.stdout, tool
    wait_until(lambda: copied(kafka, topic, 3), "the copy to begin")
    zkadmin("execute", write_plan(zkadmin, topic, {0: [4, 5]}), "--yes").expect(4, topic)
    zkadmin("verify", plan).expect(4)
    zkadmin("watch", "--max-wait", "1s").expect(4)

    watch = zkadmin.start("watch", plan)
    zkadmin("throttle", "off", "--yes").expect(0)
    watch.wait().expect(0)
    assert kafka.assignment(topic) == target
    assert "throttled" not in str(kafka.configs())

    zkadmin("elect", "--topics", topic, "--yes").expect(0)
    assert kafka.leaders(topic) == preferred_leaders(target) != preferred_leaders(original)
    zkadmin("verify", plan).expect(0)
    ledger.read_back()
