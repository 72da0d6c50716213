"""What a run meets in a night: repeated signals, time zones, and replicas that fall out of sync."""

import signal
import time

import pytest

from support.cluster import round_robin
from support.runs import FOO1_0, SHORT_RETENTION, TARGET, assert_at_rest, nth, start_held, submits, untouched

pytestmark = pytest.mark.usefixtures("foo", "controller")


def signal_twice_during_the_clean_up(zkadmin, controller, proxy, plan, number):
    run = start_held(zkadmin, controller, "execute", plan, "--zookeeper", proxy.address, *SHORT_RETENTION)
    proxy.freeze()
    run.signal(number)
    time.sleep(0.3)
    run.signal(number)
    time.sleep(0.1)
    proxy.restore()
    return run.wait()


def test_a_second_sigterm_does_not_cut_the_clean_up_short(zkadmin, foo, controller, proxy, plan):
    signal_twice_during_the_clean_up(zkadmin, controller, proxy, plan, signal.SIGTERM).expect(4)
    assert "retention.ms" not in foo.config("topics/foo1")


def test_a_second_ctrl_c_ends_the_process_at_once(zkadmin, controller, proxy, plan):
    assert signal_twice_during_the_clean_up(zkadmin, controller, proxy, plan, signal.SIGINT).code == -signal.SIGINT


@pytest.mark.parametrize("zone", ["America/LosAngeles", "America", ":Europe/Olso", "PDT"])
def test_a_window_in_an_unknown_time_zone_is_refused(zkadmin, foo, plan, zone):
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--window", "00:00-23:59", env={"TZ": zone}).expect(2, zone, "unknown")


@pytest.mark.parametrize("zone", ["UTC", "CET-1CEST,M3.5.0,M10.5.0/3", "<+03>-3"])
def test_some_time_zones_need_no_file(zkadmin, plan, zone):
    zkadmin("execute", plan, "--dry-run", "--window", "01:00-02:00", env={"TZ": zone, "TZDIR": "/none"}).expect(0)


def test_resume_refuses_a_window_whose_zone_this_machine_lacks(zkadmin, foo, plan):
    options = ("--window", "01:00-02:00", "--max-wait", "0s")
    zkadmin("execute", plan, "--yes", *options, env={"TZ": "Europe/Oslo"}).expect(4)
    with untouched(foo):
        zkadmin("resume", "--yes", "--max-wait", "1s", env={"TZDIR": "/none"}).expect(2, "Europe/Oslo")


def test_a_partition_that_has_moved_holds_the_next_batch_when_it_falls_out_of_sync(
    zkadmin, foo, controller, proxy, plan
):
    proxy.before(nth(2, submits), lambda: foo.set_state(FOO1_0, isr=[3]))
    run = zkadmin.start("execute", plan, "--yes", "--batch", 1, "--throttle", "off", "--zookeeper", proxy.address)
    run.wait_for("holding the next batch: foo1-0")
    assert len(controller.batches) == 2
    foo.set_state(FOO1_0, isr=[3, 5, 6])
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_a_partition_that_was_out_of_sync_holds_the_next_batch_when_it_gets_worse(zkadmin, foo, proxy, plan):
    foo.add_topic("other", {0: [1, 2, 3]})
    foo.lag(3, "other")
    proxy.before(submits, lambda: foo.lag(2, "other"))
    run = zkadmin.start("execute", plan, "--yes", "--batch", 3, "--zookeeper", proxy.address)
    run.wait_for("holding the next batch: other-0")


def test_a_batch_does_not_read_the_whole_cluster_and_still_sees_all_of_it(zkadmin, foo, controller, proxy, plan):
    foo.add_topic("large", round_robin(3000, 2, [1, 2]))
    requests, began = [], time.monotonic()
    proxy.before(nth(2, submits), lambda: requests.append(proxy.requests))
    proxy.before(nth(4, submits), lambda: (requests.append(proxy.requests), foo.set_state(("large", 2998), isr=[1])))
    run = zkadmin.start("execute", plan, "--yes", "--batch", 1, "--throttle", "off", "--zookeeper", proxy.address)
    run.wait_for("holding the next batch: large-2998")
    assert len(controller.batches) == 4
    surveys_due = (time.monotonic() - began) // 25  # one for each 100 partitions a second: none, unless we are starved
    assert requests[1] - requests[0] < 1000 + surveys_due * 3100
