"""`plan` and `rebalance` on damaged and changing clusters: do what can be done, and exit 0 only if the goal holds."""

import signal

import pytest

from support.cluster import NEW, OLD, state_path
from support.program import parse_reassignment
from support.runs import FOO1_0, ORIGINAL, both_eras, start_held, untouched

CONSTRAINED = {"confluent.placement.constraints": '{"version":1,"replicas":[{"count":2}]}'}


def holders(cluster, broker):
    return sorted(partition for partition, replicas in cluster.assignment().items() if broker in replicas)


def rebalance(zkadmin, *options):
    return zkadmin("rebalance", *options, "--yes", "--max-wait", "20s")


@both_eras
@pytest.mark.parametrize("goal", [("--drain", 3), ("--replace", "3:2"), ("--brokers", "1,2")], ids=lambda goal: goal[0])
def test_a_lost_partition_does_not_block_the_repair_of_others(zkadmin, cluster, controller, goal):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {0: [1, 3]})
    cluster.add_topic("lone", {0: [3]})
    with controller.acting():
        cluster.kill_broker(3)
    plan = zkadmin("plan", *goal).expect(1, "no leader", "lone-0")
    assert {partition: sorted(to) for partition, to in parse_reassignment(plan.out).items()} == {("t", 0): [1, 2]}
    rebalance(zkadmin, *goal, "--dry-run").expect(1, "lone-0")
    rebalance(zkadmin, *goal).expect(1, "broker 3 still holds", "lone-0")
    assert holders(cluster, 3) == [("lone", 0)]
    with untouched(cluster):
        assert "nothing to do" not in rebalance(zkadmin, *goal).expect(1, "lone-0").text


@pytest.mark.parametrize(
    ("goal", "code"), [((), 0), (("--drain", 1), 1), (("--rf", 2), 1), (("--demote", 1), 1)], ids=str
)
def test_a_partition_on_a_failed_disk_is_left_out(zkadmin, cluster, controller, goal, code):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", {n: [1, 2, 3] for n in range(4)})
    cluster.set_state(("t", 0), leader=-1, isr=[1])
    cluster.add_topic("u", {0: [1, 2, 3]})
    cluster.set_state(("u", 0), leader=-1, isr=[1])
    report = zkadmin("plan", *goal, "--json", "-o", "plan.json").expect(code).json
    assert {"topic": "t", "partition": 0, "reason": "no-leader"} in report["left_out"]
    rebalance(zkadmin, *goal).expect(code, "no leader", "t-0")
    assert cluster.replicas(("t", 0)) == cluster.replicas(("u", 0)) == [1, 2, 3]
    assert all(cluster.replicas(("t", n)) != [1, 2, 3] for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("replicas", "config", "goal", "cause"),
    [
        ([4, 4], {}, ("--drain", 4), "twice"),
        ([4, 4], {}, (), "twice"),
        ([1, 2, 3, 4, 5, 6], {}, ("--drain", 4), "more brokers"),
        ([1, 4], {"min.insync.replicas": "2"}, ("--rf", 1), "min.insync.replicas"),
        ([1, 4], CONSTRAINED, ("--drain", 4), "confluent.placement.constraints"),
        ([4, 1], CONSTRAINED, ("--demote", 4, "--drain", 3), "confluent.placement.constraints"),
    ],
)
def test_what_cannot_be_planned_is_named_and_the_rest_is_done(zkadmin, foo, controller, replicas, config, goal, cause):
    foo.add_topic("odd", {0: replicas}, config)
    zkadmin("plan", *goal).expect(1, "odd-0", cause)
    rebalance(zkadmin, *goal, "--min-isr", 1).expect(1, "odd-0", cause)
    after = foo.assignment()
    assert after.pop(("odd", 0)) == replicas
    assert after != ORIGINAL


def test_balance_leaves_out_a_topic_with_placement_constraints(zkadmin, foo):
    foo.add_topic("placed", {n: [1, 2] for n in range(12)}, CONSTRAINED)
    result = zkadmin("plan").expect(0, "12 partitions left out", "confluent.placement.constraints")
    assert {topic for topic, _ in parse_reassignment(result.out)} == {"foo1", "foo2"}


@pytest.mark.parametrize("path", ["/brokers/topics/odd", "/config/topics/odd", state_path(("odd", 0))])
def test_an_unreadable_topic_is_left_out(zkadmin, foo, path):
    foo.add_topic("odd", {0: [4, 1]})
    foo.put(path, "{")
    zkadmin("plan", "--drain", 4, "--exclude", "odd").expect(0)
    plan = zkadmin("plan", "--drain", 4).expect(1, "unreadable", "odd")
    assert parse_reassignment(plan.out).keys() == {FOO1_0, ("foo2", 0)}
    rebalance(zkadmin, "--drain", 4, "--dry-run").expect(1, "foo1", "would not be reached")


def test_no_broker_is_called_empty_beside_an_unreadable_topic(zkadmin, foo, controller):
    foo.add_topic("odd", {0: [4, 1]})
    foo.damage_topic("odd")
    rebalance(zkadmin, "--drain", 4).expect(1, "nothing is known of 1 unreadable topic (odd)")
    assert holders(foo, 4) == []
    assert "is empty" not in rebalance(zkadmin, "--drain", 4, "--exclude", "odd").expect(0, "may still hold").out


def test_a_drain_goes_on_while_another_broker_is_down(zkadmin, foo, controller):
    with controller.acting():
        foo.kill_broker(1)
    rebalance(zkadmin, "--drain", 4).expect(0, "broker 4 is empty")
    rebalance(zkadmin, "--drain", 2).expect(1, "broker that is down", "foo1-2")
    assert holders(foo, 2) == [("foo1", 2), ("foo2", 2)]


@pytest.mark.parametrize(("era", "still_led"), [(NEW, [1]), (OLD, [0, 1])])
def test_a_broker_is_demoted_while_another_is_down(zkadmin, cluster, controller, still_led):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {0: [1, 2, 3], 1: [1, 2], 2: [1, 3], 3: [3, 2, 1]})
    with controller.acting():
        cluster.kill_broker(2)
    cluster.set_state(("t", 3), leader=1)
    rebalance(zkadmin, "--demote", 1).expect(1, "broker 1 is still the leader", "t-1")
    assert sorted(number for (_, number), leader in cluster.leaders().items() if leader == 1) == still_led


def test_only_replicas_in_sync_take_over(zkadmin, cluster, controller):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {0: [1, 3, 2], 1: [2, 1, 3], 2: [2, 1, 3]})
    cluster.lag(3)
    cluster.set_state(("t", 1), leader=1)
    result = rebalance(zkadmin, "--demote", 1).expect(0, "broker 1 leads no partition")
    assert "in place and in sync" not in result.out
    assert set(cluster.leaders().values()) == {2}


@both_eras
def test_a_lower_factor_drops_the_replica_that_lags(zkadmin, cluster, controller):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {n: [1, 3, 2] for n in range(3)})
    cluster.lag(3)
    rebalance(zkadmin, "--rf", 2).expect(0, "every partition has 2 replicas")
    assert [sorted(replicas) for replicas in cluster.assignment().values()] == [[1, 2]] * 3


@pytest.mark.parametrize("era", [OLD])
def test_a_stale_deletion_marker_hides_no_topic(zkadmin, cluster):
    cluster.pose_as("0.10.1")
    cluster.add_brokers([1, 2])
    cluster.add_topic("t", {0: [2]})
    cluster.put("/admin/delete_topics/t")
    assert parse_reassignment(zkadmin("plan", "--drain", 2).expect(0).out) == {("t", 0): [1]}


GOALS = {
    "drain": (("--drain", 3), "broker 3 still holds", "broker 3 is empty"),
    "replace": (("--replace", "3:5"), "broker 3 still holds", "broker 3 is empty"),
    "demote": (("--demote", 3, "--drain", 4), "broker 3 is still the leader", "broker 3 leads no partition"),
    "rf": (("--rf", 3), "replication factor is not 3", "every partition has 3 replicas"),
}


@pytest.mark.parametrize("resumes", [False, True])
@pytest.mark.parametrize(("goal", "missed", "reached"), GOALS.values(), ids=GOALS)
def test_a_topic_that_is_created_during_the_run_is_noticed(zkadmin, foo, controller, goal, missed, reached, resumes):
    run = start_held(zkadmin, controller, "rebalance", *goal)
    foo.add_topic("late", {0: [3, 1]})
    if resumes:
        run.kill()
        run = zkadmin.start("resume", "--yes")
    controller.release()
    assert "is done" not in run.wait().expect(1, missed, "late-0").text
    zkadmin("resume", "--yes").expect(1, missed)
    rebalance(zkadmin, *goal).expect(0, reached)
    rebalance(zkadmin, *goal).expect(0, "nothing to do", reached)


@pytest.mark.parametrize("choice", [("--topics", "foo1"), ("--exclude", "foo2|late")], ids=lambda choice: choice[0])
def test_the_goal_covers_only_the_chosen_topics(zkadmin, foo, controller, choice):
    rebalance(zkadmin, "--drain", 4, *choice, "--phase", "data").expect(0)
    foo.add_topic("late", {0: [4, 1]})
    result = zkadmin("resume", "--yes").expect(0, "broker 4 may still hold", "foo2, late")
    assert "is empty" not in result.text


def test_resume_remembers_a_chosen_topic_that_was_left_out(zkadmin, foo, controller):
    foo.add_topic("lone", {0: [4]})
    foo.set_state(("lone", 0), leader=-1)
    rebalance(zkadmin, "--drain", 4, "--topics", "foo1,lone", "--phase", "data").expect(1, "lone-0")
    assert "lone-0" in zkadmin("resume", "--yes", "--json").expect(1).json["goal_missed"]


def test_a_topic_that_is_deleted_during_the_run_is_no_failure(zkadmin, foo, controller):
    rebalance(zkadmin, "--drain", 3, "--phase", "data").expect(0)
    foo.delete_topic("foo2")
    zkadmin("resume", "--yes").expect(0, "deleted", "broker 3 is empty")


def test_a_topic_that_is_deleted_before_the_answer_is_no_failure(zkadmin, foo, controller):
    run = zkadmin.start("rebalance", "--drain", 3, "--phase", "data", terminal=True)
    run.wait_for(r"\[y/N\]")
    assert f"{foo.get_json('/cluster/id')['id']} at {foo.address} (the data phase only)?" in run.text
    foo.delete_topic("foo2")
    run.type("y\n")
    run.wait().expect(0, "data phase is done")


def test_a_new_topic_is_moved_once_it_has_a_leader(zkadmin, foo, controller):
    foo.add_topic("new", {0: [4, 1]}, states=False)
    assert ("new", 0) in parse_reassignment(zkadmin("plan", "--drain", 4).expect(0).out)
    rebalance(zkadmin, "--drain", 4).expect(1, "no leader", "new-0")
    foo.add_states("new")
    rebalance(zkadmin, "--drain", 4).expect(0, "broker 4 is empty")


def test_partitions_that_inherit_an_extra_replica_are_named(zkadmin, foo, plan, controller):
    zkadmin("execute", plan, "--phase", "data", "--yes").expect(0)
    foo.add_partitions("foo1", {3: foo.replicas(FOO1_0)})
    result = zkadmin("resume", "--yes").expect(0, "too many replicas", "foo1-3")
    cure = result.err.split("`zkadmin ")[-1].split("`")[0].split()
    zkadmin(*cure, "--yes").expect(0)
    assert {len(replicas) for replicas in foo.assignment().values()} == {2}


def test_replacing_a_broker_by_one_of_another_rack_warns(zkadmin, cluster):
    cluster.add_brokers({1: "a", 2: "b", 3: "a", 4: "b"})
    cluster.add_topic("t", {0: [1, 2]})
    assert "warning" not in zkadmin("plan", "--replace", "2:4").expect(0).err
    zkadmin("plan", "--replace", "2:3").expect(0, "broker 2 is in rack b", "fewer racks", "t-0")
    cluster.kill_broker(2)
    zkadmin("plan", "--replace", "2:3").expect(0, "fewer racks", "t-0")


def test_ctrl_c_is_no_error(zkadmin, plan, controller):
    run = start_held(zkadmin, controller, "execute", plan)
    run.signal(signal.SIGINT)
    assert "error" not in run.wait().expect(4, "is paused", "still set", "zkadmin resume").text.replace(
        str(zkadmin.directory), ""
    )


def test_a_large_plan_for_balance_reads_no_states(zkadmin, foo):
    foo.add_topic("large", {n: [1] for n in range(3000)}, states=False)
    for number in range(0, 3000, 100):
        foo.put(state_path(("large", number)), "reading this would give a warning")
    assert "unreadable" not in zkadmin("plan").expect(0).err
    zkadmin("plan", "--drain", 1).expect(1, "unreadable")
