"""What `check` says of runs and of requests that grow old. The other findings are in offline/test_check.py."""

import signal

import pytest

from rig import wait_until
from support.cluster import ELECTION
from support.runs import FOO1_0, LOCK, SHORT_RETENTION, both_eras, start_held, untouched

pytestmark = pytest.mark.usefixtures("foo")


def findings(zkadmin, *options):
    """Brokers 5 and 6 of this cluster are empty, which is not what is tested here."""
    result = zkadmin("check", "--json", "--skip", "replica-skew,leader-skew", *options)
    return {finding["id"] for finding in result.json["findings"]}


@both_eras
def test_a_healthy_run_raises_no_alarm(zkadmin, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 2, *SHORT_RETENTION)
    assert zkadmin("check", plan, "--json").expect(0).json["skew_measured"] is False
    controller.release()
    run.wait().expect(0)
    assert findings(zkadmin, plan) == set()


@both_eras
@pytest.mark.usefixtures("controller")
def test_a_run_paused_between_its_phases_raises_no_alarm(zkadmin, foo, plan):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    zkadmin("execute", plan, "--phase", "data", "--yes").expect(0)
    assert len(foo.assignment()[FOO1_0]) == 3
    with untouched(foo):
        zkadmin("check", plan, "--baseline", "before.json").expect(0)
        zkadmin("plan").expect(4, "paused", "resume")
        zkadmin("describe").expect(0, "is paused")
        zkadmin("verify", plan).expect(4, "6 pending", "resume")


def test_what_a_killed_run_leaves_and_that_resume_mends_it(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 2, *SHORT_RETENTION).signal(signal.SIGKILL)
    wait_until(lambda: not foo.exists(LOCK), "the lock to go", 120)
    assert findings(zkadmin) == {"interrupted-run", "retention-left"}
    controller.release()
    controller.wait_until_idle()
    assert findings(zkadmin) == {"interrupted-run", "retention-left", "throttle-left"}
    zkadmin("check").expect(2, "zkadmin resume")
    zkadmin("resume", "--yes").expect(0)
    assert findings(zkadmin) == set()


@pytest.mark.parametrize("way", ["submit", "submit_through_api"])
def test_a_move_is_stuck_only_after_a_while(zkadmin, controller, way):
    controller.hold()
    getattr(controller, way)({FOO1_0: [5, 6]})
    assert findings(zkadmin) == set()
    wait_until(lambda: findings(zkadmin, "--stuck-after", "1s") == {"stuck-reassignment"}, "the alarm", 30)


@pytest.mark.parametrize(
    ("path", "finding"), [("/admin/delete_topics/foo1", "stuck-deletion"), (ELECTION, "stuck-election")]
)
def test_a_request_is_stuck_only_after_a_while(zkadmin, foo, path, finding):
    foo.put(path)
    assert findings(zkadmin) == set()
    wait_until(lambda: findings(zkadmin, "--stuck-after", "1s") == {finding}, finding, 30)


def test_a_frozen_zookeeper_is_unknown(zkadmin, proxy):
    proxy.freeze()
    result = zkadmin("check", "--quiet", "--zookeeper", proxy.address, "--timeout", 1).expect(3)
    assert result.out.startswith("ZKADMIN UNKNOWN - ")
