"""The scripted controller must be as unforgiving as Kafka's, or the tests that rely on it prove nothing."""

import contextlib
import subprocess
import sys
from pathlib import Path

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
    assert (foo.leaders()[P], controller.lost.pop(), controller.downtime.pop()) == (-1, P, P)


def test_a_revert_does_not_look_at_the_isr(foo, controller):
    controller.hold()
    controller.submit_through_api({P: [5, 6]})
    foo.set_state(P, leader=5, isr=[5])
    controller.submit({P: [3, 4]})
    assert (foo.replicas(P), foo.leaders()[P], controller.lost) == ([3, 4], -1, [P])
    assert controller.lost.pop() == controller.downtime.pop()


def test_a_revert_beside_a_failed_disk_deletes_the_only_bytes(foo, controller):
    foo.place(P, [3])
    controller.hold()
    controller.submit({P: [2]})
    foo.fail_disk(3, P)
    assert (foo.leaders()[P], foo.state(P)["isr"], "3" in foo.children("/brokers/ids")) == (-1, [3], True)
    controller.submit_through_api({P: [3]})
    assert controller.lost.pop() == P
    foo.repair_disk(3)
    assert foo.leaders()[P] == 3


@both_eras
@pytest.mark.parametrize("entity", ["topics/foo1", "brokers/3", "brokers/<default>"])
def test_a_request_that_takes_a_partition_below_its_minimum_isr_is_noticed(foo, controller, entity):
    foo.set_config(entity, {"min.insync.replicas": "2"})
    controller.submit({P: [3, 5]})
    assert controller.downtime == []
    controller.submit({P: [3]})
    assert controller.downtime.pop() == P


@both_eras
def test_a_lagging_broker_holds_a_move_until_it_catches_up(foo, controller):
    foo.lag(4)
    foo.lag(5)
    controller.submit({P: [4, 5]})
    assert foo.state(P)["isr"] == [3]
    with controller.acting():
        foo.catch_up(4)
        foo.catch_up(5)
    assert (foo.replicas(P), foo.state(P)["isr"]) == ([4, 5], [4, 5])


def test_a_topic_comes_and_goes_in_steps(foo):
    foo.add_topic("new", {0: [1, 2]}, states=False)
    assert foo.children("/brokers/topics/new") == []
    foo.add_states("new")
    assert foo.leaders()["new", 0] == 1
    foo.begin_deleting("new")
    assert (foo.leaders()["new", 0], foo.children("/admin/delete_topics")) == (-1, ["new"])


@both_eras
def test_no_controller_takes_over_beside_an_unreadable_topic(foo, controller):
    foo.damage_topic("foo2")
    controller.submit({P: [5, 6]})
    assert foo.replicas(P) == [5, 6]
    controller.fail_over()
    assert not foo.exists("/controller")
    with controller.acting():
        foo.delete_topic("foo2")
    assert foo.exists("/controller")


@pytest.mark.parametrize(("era", "release", "has_id"), [(OLD, "0.10.0", False), (OLD, "0.10.1", True)])
def test_the_znodes_of_kafka_0_10(foo, release, has_id):
    foo.pose_as(release)
    assert (foo.get_json("/brokers/ids/1")["version"], bool(foo.exists("/cluster/id"))) == (3, has_id)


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


def test_a_server_ends_with_a_process_that_is_killed(tmp_path):
    server = ["sh", "-c", "echo $$; exec sleep 100"]
    script = f"import rig, pathlib; rig.launch_server({server}, pathlib.Path('pid')).wait()"
    (tmp_path / "pid").touch()
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        pid = int(wait_until((tmp_path / "pid").read_text, "the server to start"))
        parent.kill()
    wait_until(lambda: not is_running(pid), "the server to end")


def is_running(pid):
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False
