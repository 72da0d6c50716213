"""Runs that are stopped, by the operator, the clock or a crash, and then taken up again."""

import datetime
import signal
import socket
import time

import pytest

from support.cluster import REQUEST, round_robin
from support.runs import (
    FOO1_0,
    FOO1_1,
    LOCK,
    OPERATORS_CONFIGS,
    ORIGINAL,
    SHORT_RETENTION,
    TARGET,
    assert_at_rest,
    assert_cleaned_up,
    both_eras,
    edit_config,
    latest_run,
    rates,
    set_configs,
    start_held,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_pauses_the_run_and_says_how_to_go_on(zkadmin, foo, controller, plan, number):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    run.signal(number)
    run.wait().expect(4, "zkadmin resume", "zkadmin cancel", "zkadmin rollback")
    assert not foo.exists(LOCK)
    assert latest_run(zkadmin)["state"] == "paused"
    controller.release()
    assert len(controller.batches) == 1
    zkadmin("verify", plan).expect(4)

    zkadmin("resume", "--yes").expect(0)
    assert [len(batch.targets) for batch in controller.batches] == [3, 3, 3, 3]
    assert_at_rest(foo, TARGET)


def test_ctrl_c_between_batches_takes_the_throttle_off(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--pause", "1h", terminal=True)
    controller.release()
    run.wait_for("resting")
    run.type("\x03")
    run.wait().expect(4, "resume")
    assert len(controller.batches) == 1
    assert_cleaned_up(foo)


def test_a_reader_that_goes_away_leaves_no_short_retention(zkadmin, foo, controller, plan):
    controller.copy_time = 1
    script = '"$ZKADMIN" "$@" 2>&1 | sed "/copying 6 partitions/q"'
    zkadmin("-c", script, "-", "execute", plan, "--yes", *SHORT_RETENTION, program="bash").expect(0, "copying 6")
    assert "retention.ms" not in foo.config("topics/foo1")
    assert latest_run(zkadmin)["state"] in ("done", "paused")


@both_eras
def test_resume_joins_a_batch_that_is_still_in_flight(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 3).kill()
    zkadmin("resume", "--yes", "--max-wait", "1s").expect(4)
    assert len(controller.batches) == 1
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET)


def test_resume_keeps_an_edit_made_after_the_crash(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    start_held(zkadmin, controller, "execute", plan, "--batch", 2, *SHORT_RETENTION).kill()
    edit_config(foo, "topics/foo1", {"retention.ms": "86400000"})
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    edited = OPERATORS_CONFIGS["topics/foo1"] | {"retention.ms": "86400000"}
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS | {"topics/foo1": edited})


def test_resume_takes_new_limits(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 1).kill()
    controller.release()
    zkadmin("resume", "--yes", "--batch", 6, "--throttle", "9M").expect(0)
    assert [len(batch.targets) for batch in controller.batches] == [1, 5, 6]
    assert set(controller.batches[1].configs["brokers/5"].values()) == {"9000000"}


@pytest.mark.parametrize("command", ["resume", "execute"])
def test_the_leader_phase_on_another_night(zkadmin, foo, plan, command):
    zkadmin("execute", plan, "--yes", "--phase", "data").expect(0)
    with untouched(foo):
        zkadmin("resume", "--dry-run").expect(0, REQUEST)
    zkadmin(command, *([plan] if command == "execute" else []), "--yes").expect(0)
    assert_at_rest(foo, TARGET)
    assert [run["state"] for run in zkadmin("runs", "--json").json["runs"]] == ["done"]


def test_resume_with_nothing_to_resume_is_harmless(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("resume", "--yes").expect(0, "nothing")
    zkadmin("execute", plan, "--yes").expect(0)
    with untouched(foo):
        zkadmin("resume", "--yes").expect(0, "nothing")


def test_a_second_operator_is_told_who_holds_the_lock(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan)
    with untouched(foo):
        for command in (["execute", plan], ["resume"]):
            zkadmin(*command, "--yes").expect(4, socket.gethostname(), str(run.pid))
    controller.release()
    run.wait().expect(0)


def test_the_lock_of_another_machine_is_waited_for_until_it_expires(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan).kill()
    foo.put(LOCK, foo.get_json(LOCK) | {"host": "far-away"})
    controller.release()
    with untouched(foo):
        resume = zkadmin.start("resume", "--yes")
        resume.wait_for("far-away")
    foo.delete(LOCK)
    resume.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_of_two_that_start_together_one_runs(zkadmin, foo, controller, proxy, plan):
    other_plan = zkadmin.plan({FOO1_0: [1, 2]})
    proxy.before(lambda write: write.does("create", LOCK), lambda: start_held(zkadmin, controller, "execute", plan))
    zkadmin("execute", other_plan, "--yes", "--zookeeper", proxy.address).expect(4)
    assert [set(batch.targets) for batch in controller.batches] == [set(TARGET)]
    assert len(zkadmin("runs", "--json").json["runs"]) == 1


def test_an_open_run_keeps_other_plans_out(zkadmin, foo, plan):
    zkadmin("execute", plan, "--yes", "--phase", "data").expect(0)
    with untouched(foo):
        zkadmin("execute", zkadmin.plan({FOO1_0: [1, 2]}), "--yes").expect(4, latest_run(zkadmin)["id"], "resume")
        zkadmin("rebalance", "--yes").expect(4, "resume")


def test_max_wait_stops_waiting_and_leaves_the_batch_throttled(zkadmin, foo, controller, plan):
    controller.hold()
    zkadmin("execute", plan, "--yes", "--max-wait", "2s", *SHORT_RETENTION).expect(4, "resume")
    assert foo.exists(REQUEST)
    assert rates(foo, 5) == ["50000000"] * 2
    assert "retention.ms" not in foo.config("topics/foo1")
    assert latest_run(zkadmin)["state"] == "paused"


def window(first_hour, last_hour):
    """Counted in hours from now, in UTC."""
    now = datetime.datetime.now(datetime.UTC)
    return "-".join(f"{now + datetime.timedelta(hours=hours):%H:%M}" for hours in (first_hour, last_hour))


@pytest.mark.parametrize("hours", [(-1, 1), (-22, 1), (-1, 22)])
def test_inside_the_window_it_runs(zkadmin, foo, hours):
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes", "--window", window(*hours)).expect(0)
    assert foo.replicas(FOO1_0) == [3, 5]


def test_outside_the_window_it_waits_in_the_zone_where_it_began(zkadmin, foo, controller, plan):
    zkadmin("execute", plan, "--yes", "--window", window(5, 7), "--max-wait", "1s").expect(4, "window")
    zkadmin("resume", "--yes", "--max-wait", "1s", env={"TZ": "Etc/GMT-6"}).expect(4, "window")
    assert controller.batches == []
    assert_cleaned_up(foo)
    zkadmin("resume", "--yes", "--window", window(5, 7), env={"TZ": "Etc/GMT-6"}).expect(0)
    assert_at_rest(foo, TARGET)


def test_the_next_batch_waits_while_other_partitions_fall_out_of_sync(zkadmin, foo, controller, plan):
    foo.add_topic("bystander", round_robin(2, 2, [1, 2]))
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    foo.set_state(("bystander", 0), isr=[1])
    controller.release()
    run.wait_for("bystander-0")
    assert len(controller.batches) == 1
    foo.set_state(("bystander", 0), isr=[1, 2])
    run.wait().expect(0)


def test_partitions_that_were_out_of_sync_before_hold_nothing_up(zkadmin, foo, plan):
    foo.add_topic("bystander", {0: [1, 2]})
    foo.set_state(("bystander", 0), isr=[1])
    zkadmin("execute", plan, "--yes", "--batch", 3).expect(0)


def test_runs_are_listed_newest_first(zkadmin, foo, controller):
    assert zkadmin("runs", "--json").expect(0).json["runs"] == []
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes").expect(0)
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_1: [2, 5]}))
    with untouched(foo):
        runs = zkadmin("runs", "--json").expect(0).json["runs"]
        zkadmin("runs").expect(0, runs[0]["id"], runs[1]["id"], socket.gethostname(), "running", "done")
    assert [run["state"] for run in runs] == ["running", "done"]
    assert foo.get_json("/zkadmin/run")["id"] == runs[0]["id"]


def test_runs_and_their_snapshots_are_pruned_only_when_they_are_old(zkadmin, foo):
    def run(turn):
        plan = zkadmin.plan({FOO1_0: [3, 4] if turn % 2 else [3]})
        zkadmin("execute", plan, "--yes", "--min-isr", 1, "--throttle", "off", "--state-dir", "state").expect(0)
        return [run["id"] for run in zkadmin("runs", "--json").json["runs"]]

    def hint_for(run_id):
        return zkadmin("rollback", "--run", run_id, "--state-dir", "state").expect(1, "is recorded").text

    *_, listed = (run(turn) for turn in range(22))
    assert len(listed) == 22
    *_, recent, old = listed
    [saved] = (zkadmin.directory / "state").glob(f"*-before-{old}.json")

    head = f"/zkadmin/runs/{old}/head"
    aged = foo.get_json(head) | {"started_ms": foo.get_json(head)["started_ms"] - 31 * 86_400_000}
    foo.delete(head)
    foo.put(head, aged)
    listed = run(22)
    assert recent in listed and old not in listed
    assert foo.children("/zkadmin/runs") == sorted(listed)
    assert saved.name in hint_for(old)

    saved.rename(saved.with_name(saved.name.replace(f"-{time.gmtime().tm_year}", "-2001", 1)))
    run(23)
    assert "snapshot" not in hint_for(old)


def test_a_run_record_of_a_later_release_is_left_alone(zkadmin, foo, plan):
    zkadmin("execute", plan, "--yes", "--phase", "data").expect(0)
    foo.put("/zkadmin/run", foo.get_json("/zkadmin/run") | {"version": 99})
    with untouched(foo):
        for command in (["resume"], ["execute", zkadmin.plan(ORIGINAL)]):
            result = zkadmin(*command, "--yes")
            assert result.code in (1, 2)
            assert "/zkadmin/run" in result.err
