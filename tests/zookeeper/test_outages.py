"""Commands that wait for the cluster also wait for ZooKeeper, as a run does."""

import pytest

from support.runs import FOO1_0, ORIGINAL

pytestmark = pytest.mark.usefixtures("foo", "controller")


@pytest.fixture
def start(zkadmin, proxy):
    return lambda *words: zkadmin.start(*words, "--timeout", 2, "--zookeeper", proxy.address)


def outage(program, proxy, meanwhile):
    proxy.refuse()
    program.wait_for("trying again for up to")
    meanwhile()
    proxy.restore()
    return program.wait()


def test_watch(controller, proxy, start):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    watch = start("watch")
    watch.wait_for("1 in flight")
    outage(watch, proxy, controller.release).expect(0, "answers again")


def test_elect(foo, controller, proxy, start):
    foo.set_state(FOO1_0, leader=ORIGINAL[FOO1_0][1])
    controller.deaf = True
    elect = start("elect", "--yes")
    elect.wait_for("1 in flight")
    outage(elect, proxy, controller.fail_over).expect(0, "elected the preferred leader of 1 partition")


def test_elect_unclean(foo, controller, proxy, start):
    foo.set_state(FOO1_0, isr=[3])
    foo.kill_broker(3)
    controller.electable, controller.rereads_states = False, True
    elect = start("elect", "--unclean", "--partitions", "foo1-0", "--allow-data-loss", "--ask-brokers", "no", "--yes")
    elect.wait_for("forced a controller election")
    outage(elect, proxy, controller.fail_over).expect(0, "elected a leader")


def test_safe_to_stop(foo, proxy, start):
    foo.lag(4)
    waiting = start("safe-to-stop", 3, "--min-isr", 1, "--max-wait", "1h")
    waiting.wait_for("waiting")
    outage(waiting, proxy, lambda: foo.catch_up(4)).expect(0, "can stop now")


def test_an_outage_that_outlasts_max_wait_gives_no_answer(foo, proxy, start):
    foo.lag(4)
    waiting = start("safe-to-stop", 3, "--min-isr", 1, "--max-wait", "5s")
    waiting.wait_for("waiting")
    proxy.refuse()
    assert waiting.wait().expect(3, "trying again").out == ""
