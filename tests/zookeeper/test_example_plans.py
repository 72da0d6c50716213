"""Every file of plans/ does what the manual says of it."""

import pytest

from support import ROOT
from support.program import parse_reassignment
from support.runs import ORIGINAL, assert_at_rest

PLANS = ROOT / "plans"


def test_no_example_goes_untested():
    tested = {"custom.json", "move-to-5-and-6.json", "sizes.txt", "snapshot.json", "topics-to-move.json"}
    assert {path.name for path in PLANS.iterdir()} == tested


def test_the_custom_plan_moves_one_partition_and_confirms_another(zkadmin, foo, controller):
    zkadmin("execute", PLANS / "custom.json", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {("foo1", 0): [5, 6], ("foo2", 1): [2, 3]})
    zkadmin("verify", PLANS / "custom.json").expect(0)


def test_everything_moves_to_5_and_6_with_even_leaders(zkadmin, foo, controller):
    plan = PLANS / "move-to-5-and-6.json"
    zkadmin("execute", plan, "--yes").expect(0)
    assert_at_rest(foo, parse_reassignment(plan.read_text()))
    assert [sorted(replicas) for replicas in foo.assignment().values()] == [[5, 6]] * 6
    assert sorted(foo.leaders().values()) == [5, 5, 5, 6, 6, 6]


def test_the_topics_file_selects_foo1_and_foo2(zkadmin, foo):
    foo.add_topic("other", {0: [1, 2]})
    result = zkadmin("plan", "--topics-file", PLANS / "topics-to-move.json", "--brokers", "5,6").expect(0)
    assert parse_reassignment(result.out).keys() == ORIGINAL.keys()


def test_the_snapshot_plans_with_no_server_as_its_cluster_does(zkadmin, foo):
    offline = zkadmin("plan", "--snapshot", PLANS / "snapshot.json", env={"ZKADMIN_ZOOKEEPER": None}).expect(0)
    assert offline.out == zkadmin("plan").expect(0).out
    replicas = [broker for target in (ORIGINAL | parse_reassignment(offline.out)).values() for broker in target]
    assert sorted(replicas) == sorted([*range(1, 7)] * 2)


@pytest.mark.parametrize(("plan", "copied"), [("custom.json", "8 GB"), ("move-to-5-and-6.json", "22 GB")])
def test_the_sizes_say_what_a_plan_copies(zkadmin, foo, plan, copied):
    zkadmin("diff", PLANS / plan, "--sizes", PLANS / "sizes.txt").expect(0, copied)
