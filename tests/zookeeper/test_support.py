"""The scripted controller must be as unforgiving as Kafka's, or the tests that rely on it prove nothing."""

import contextlib

import pytest
from kazoo.exceptions import ConnectionLoss

from rig import wait_until
from support.cluster import NEW, OLD, REQUEST, connect
from support.program import reassignment_json
from support.runs import both_eras

P = ("foo1", 0)  # on [3, 4]


@both_eras
def test_a_move_holds_the_union_until_the_copies_are_in_sync(foo, controller):
    controller.hold()
    foo.put(REQUEST, reassignment_json({P: [5, 6]}))
    wait_until(lambda: controller.moving, "the move")
    assert foo.replicas(P) == [5, 6, 3, 4]
    controller.release()
    assert (foo.replicas(P), foo.state(P)["isr"], foo.leaders()[P]) == ([5, 6], [5, 6], 5)
    assert not foo.exists(REQUEST)


@pytest.mark.parametrize(("era", "union"), [(OLD, [5, 1, 2, 3, 4]), (NEW, [2, 4, 5, 3, 1])])
def test_order_of_five_replicas_in_flight(foo, controller, union):
    foo.place(P, [2, 3, 1])
    controller.hold()
    controller.submit({P: [2, 4, 5]})
    assert foo.replicas(P) == union


@both_eras
def test_editing_the_request_cancels_nothing(foo, controller, era):
    controller.hold()
    controller.submit({P: [5, 6]})
    foo.delete(REQUEST)
    controller.submit({P: [3, 4]})
    controller.release()
    assert foo.replicas(P) == [5, 6]
    assert bool(foo.exists(REQUEST)) == (era == NEW)


@pytest.mark.parametrize(("era", "replicas"), [(OLD, [5, 6, 3, 4]), (NEW, [5, 6])])
def test_a_new_controller_that_finds_no_request(foo, controller, replicas):
    controller.hold()
    controller.submit({P: [5, 6]})
    foo.delete(REQUEST)
    foo.delete("/controller")
    controller.release()
    assert (foo.controller_epoch(), foo.replicas(P)) == (2, replicas)


@both_eras
def test_an_empty_list_deletes_every_copy(foo, controller):
    controller.submit({P: []})
    assert (foo.leaders()[P], controller.lost.pop()) == (-1, P)


def test_a_revert_does_not_look_at_the_isr(foo, controller):
    controller.hold()
    controller.submit_through_api({P: [5, 6]})
    foo.set_state(P, leader=5, isr=[5])
    controller.submit({P: [3, 4]})
    assert (foo.replicas(P), foo.leaders()[P], controller.lost) == ([3, 4], -1, [P])
    controller.lost.clear()


@both_eras
def test_deleting_a_moving_topic_leaves_the_request_stuck(foo, controller):
    controller.hold()
    controller.submit({P: [5, 6]})
    foo.delete_topic("foo1")
    controller.release()
    assert foo.exists(REQUEST)
    controller.fail_over()
    assert not foo.exists(REQUEST)


def test_a_dead_broker_leaves_the_isr_unless_it_is_the_last(foo):
    foo.kill_broker(3)
    foo.kill_broker(4)
    assert (foo.leaders()[P], foo.state(P)["isr"]) == (-1, [4])
    foo.revive_broker(3)
    foo.revive_broker(4)
    assert (foo.leaders()[P], foo.state(P)["isr"]) == (4, [4, 3])


@pytest.mark.parametrize(("moment", "applied"), [("before", False), ("after", True)])
def test_the_proxy_cuts_on_either_side_of_a_write(cluster, proxy, moment, applied):
    getattr(proxy, moment)(lambda write: write.does("create", "/x"), cut=True)
    with contextlib.closing(connect(proxy.address)) as client:
        transaction = client.transaction()
        transaction.check("/admin", 0)
        transaction.create("/x", b"data", ephemeral=True)
        with pytest.raises(ConnectionLoss):
            transaction.commit()
        assert bool(cluster.exists("/x")) == bool(proxy.writes[0].applied) == applied
        proxy.expire_sessions()
        assert not cluster.exists("/x")
        client.stop()
