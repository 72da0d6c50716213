"""A stray that is larger than its leader may be the last copy, and a move onto it would cut it."""

import pytest

from support.brokers import ScriptedBrokers
from support.runs import FOO1_0, FOO1_1, untouched

NO_RATES = ("--over", "0")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes[FOO1_0] = 1000
        yield brokers


@pytest.mark.parametrize("command", ["execute", "rebalance"])
def test_no_move_goes_onto_it_without_the_flag(zkadmin, foo, brokers, controller, command):
    brokers[5].sizes[FOO1_0] = 5000
    what = [zkadmin.plan({FOO1_0: [3, 5]})] if command == "execute" else ["--replace", "4:5"]
    with untouched(foo):
        zkadmin(command, *what, "--yes", *NO_RATES).expect(1, "foo1-0", "broker 5", "5 kB", "1 kB", "--allow-data-loss")
    zkadmin(command, *what, "--yes", "--allow-data-loss", *NO_RATES).expect(0)
    assert foo.replicas(FOO1_0) == [3, 5]


def test_a_stray_that_holds_no_more_needs_no_flag(zkadmin, foo, brokers, controller):
    brokers[5].sizes[FOO1_0] = 1000
    brokers[6].sizes[FOO1_0] = 5000
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes", *NO_RATES).expect(0)


def test_a_rollback_leaves_only_that_partition(zkadmin, foo, brokers, controller):
    zkadmin("snapshot", "-o", "saved.json").expect(0)
    foo.place(FOO1_0, [3, 5])
    foo.place(FOO1_1, [2, 6])
    brokers[4].sizes[FOO1_0] = 5000
    zkadmin("rollback", "saved.json", "--yes", *NO_RATES).expect(1, "foo1-0", "stray", "--allow-data-loss")
    assert (foo.replicas(FOO1_0), foo.replicas(FOO1_1)) == ([3, 5], [2, 3])
    zkadmin("rollback", "saved.json", "--yes", "--allow-data-loss", *NO_RATES).expect(0)
    assert foo.replicas(FOO1_0) == [3, 4]
