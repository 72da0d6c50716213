"""What `check` says of runs and of requests that grow old. The other findings are in offline/test_check.py."""

import signal

import pytest

from rig import wait_until
from support.cluster import ELECTION, OLD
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


@pytest.mark.usefixtures("told_retention")
def test_what_a_killed_run_leaves_and_that_resume_fixes_it(zkadmin, foo, controller, plan):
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
    foo.put(path, {"version": 1, "partitions": [{"topic": "foo1", "partition": 0}]})
    assert findings(zkadmin) == set()
    wait_until(lambda: findings(zkadmin, "--stuck-after", "1s") == {finding}, finding, 30)


@pytest.mark.parametrize("era", [OLD])
def test_a_marker_that_old_kafka_ignores_hides_no_outage(zkadmin, foo):
    foo.pose_as("0.10.1")
    foo.add_topic("kept", {0: [5]})
    foo.put("/admin/delete_topics/kept")
    foo.fail_disk(5)
    assert findings(zkadmin) == {"offline-partition"}


@pytest.mark.parametrize("now", [None, "AAAAAAAAAAAAAAAAAAAAAg"], ids=["dropped", "invented anew"])
def test_a_lost_topic_id_is_told_from_a_recreated_topic(zkadmin, foo, now):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    znode = foo.get_json("/brokers/topics/foo1")
    lost = znode.pop("topic_id")
    foo.put("/brokers/topics/foo1", znode | ({"topic_id": now} if now else {}))
    assert findings(zkadmin, "--baseline", "before.json") == {"topic-id-lost"}
    zkadmin("check", "--baseline", "before.json").expect(2, f"foo1 (was {lost}")
    foo.delete_topic("foo1")
    foo.add_topic("foo1", {0: [1, 2]})
    assert findings(zkadmin, "--baseline", "before.json") == {"topic-drift"}


@pytest.mark.parametrize("option", ["--timeout", "-t"])
def test_a_frozen_zookeeper_is_unknown(zkadmin, proxy, option):
    proxy.freeze()
    result = zkadmin("check", "--quiet", "--zookeeper", proxy.address, option, 1).expect(3, "1s")
    assert result.out.startswith("ZKADMIN UNKNOWN - ")
