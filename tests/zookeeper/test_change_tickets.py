"""What ties a run to its ticket: `--reason`, the recorded command line, `runs ID`, `--run last` and `--expect`."""

import os
import shlex

import pytest

from support.runs import FOO1_0, ORIGINAL, TARGET, assert_at_rest, latest_run, only, start_held, untouched


@pytest.fixture
def reviewed(zkadmin, foo):
    zkadmin("snapshot", "-o", "reviewed.json").expect(0)
    return "reviewed.json"


def test_runs_shows_the_command_line_and_the_reason(zkadmin, foo, plan, controller):
    words = ["execute", plan.name, "--reason", "CHG-7: Ana's new brokers", "--batch=4", "-y"]
    zkadmin(*words).expect(0)

    run = latest_run(zkadmin)
    assert (shlex.split(run["command_line"]), run["reason"]) == (["zkadmin", *words], words[3])
    zkadmin("runs").expect(0, f"  command: {run['command_line']}\n  reason: {words[3]}\n")
    zkadmin("runs", run["id"]).expect(0, run["id"], run["command_line"], "batches of up to 4", "foo2-2", "1,2", "5,6")
    (shown,) = zkadmin("runs", "last", "--json").expect(0).json["runs"]
    moves = {(move["topic"], move["partition"]): (move["from"], move["to"]) for move in shown["moves"]}
    assert moves == {partition: (ORIGINAL[partition], TARGET[partition]) for partition in TARGET}
    assert run.items() < shown.items()
    zkadmin("runs", "nonsense").expect(1, "no run nonsense", "`zkadmin runs")


def test_last_is_the_latest_run_and_older_ones_keep_their_reason(zkadmin, foo, controller):
    with untouched(foo):
        zkadmin("rollback", "--run", "last", "--yes").expect(1, "no run is recorded")
        zkadmin("runs", "last").expect(1, "no run is recorded")
    for topic in ("foo1", "foo2"):
        zkadmin("execute", zkadmin.plan(only(topic, TARGET)), "--reason", topic, "--yes").expect(0)
    last = latest_run(zkadmin)["id"]

    zkadmin("rollback", "--run", "last", "--reason", "too slow", "--yes").expect(0, f"the last run is {last}")

    assert_at_rest(foo, ORIGINAL | only("foo1", TARGET))
    runs = zkadmin("runs", "--json").json["runs"]
    assert [(run["reason"], run["undoes"]) for run in runs] == [("too slow", last), ("foo2", None), ("foo1", None)]
    zkadmin("snapshot", "-o", "after.json").expect(0)
    zkadmin("runs", last).expect(0, "rolled-back", "foo2-0")
    zkadmin("runs", "last", "--snapshot", "after.json").expect(0, "too slow", "only while that run is open")


def test_resume_keeps_the_reason_unless_it_is_given_one(zkadmin, foo, plan, controller):
    zkadmin("execute", plan, "--reason", "first", "--phase", "data", "--yes").expect(0)
    zkadmin("resume", "--phase", "data", "--yes").expect(0)
    assert latest_run(zkadmin)["reason"] == "first"
    zkadmin("resume", "--reason", "second", "--yes").expect(0)
    run = latest_run(zkadmin)
    assert run["reason"] == "second"
    assert "--reason first" in run["command_line"]


def test_odd_text_stays_text_and_secrets_stay_out(zkadmin, foo, plan, controller):
    with untouched(foo):
        zkadmin("execute", plan, "--reason", "x" * 501, "--yes").expect(2, "--reason", "the limit is 500")
        zkadmin("execute", plan, "--password=hunter2", "--yes").expect(2)
        zkadmin("execute", plan, "--zookeeper", f"ana:hunter2@{foo.address}", "--yes").expect(2)
    config = zkadmin.write_config("digest = ana:hunter2\n")
    reason = "größer\n\x1b[2J" + os.fsdecode(b"\xff")
    zkadmin("execute", plan, "--config", config, "--reason", reason, "--state-dir", "./" * 1000 + "é", "-y").expect(0)

    run = zkadmin("runs", "--json", "--config", config).expect(0).json["runs"][0]
    assert run["reason"] == "größer\n\x1b[2J\ufffd"
    assert run["command_line"].endswith("... (cut short)")
    assert "hunter2" not in str(run)
    for words in (["runs"], ["runs", "last"]):
        assert "\x1b" not in zkadmin(*words, "--config", config).expect(0, "größer\\x0a\\x1b[2J").text


def recreate_foo1(foo):
    foo.delete_topic("foo1")
    foo.add_topic("foo1", {number: replicas for (_, number), replicas in only("foo1", ORIGINAL).items()})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda foo: foo.place(FOO1_0, [1, 4]), "foo1-0 is on [1,4], not on [3,4]"),
        (lambda foo: foo.place(FOO1_0, [4, 3]), "foo1-0 is on [4,3], not on [3,4]"),
        (recreate_foo1, "foo1-0 was deleted and created again"),
        (lambda foo: foo.put("/cluster/id", {"version": "1", "id": "other"}), "another cluster"),
    ],
    ids=["moved", "reordered", "recreated", "other-cluster"],
)
def test_expect_refuses_a_changed_starting_point(zkadmin, foo, plan, reviewed, change, cause):
    change(foo)
    with untouched(foo):
        for mode in ("--yes", "--dry-run"):
            zkadmin("execute", plan, "--expect", reviewed, mode).expect(1, reviewed, cause)


def test_expect_needs_a_snapshot_that_has_the_partition(zkadmin, foo, reviewed):
    foo.add_topic("newer", {0: [1]})
    plan = zkadmin.plan({("newer", 0): [2]})
    with untouched(foo):
        zkadmin("execute", plan, "--expect", reviewed, "--yes").expect(1, "newer-0 is not in the snapshot")
        zkadmin("execute", plan, "--expect", plan, "--yes").expect(2, plan.name, "snapshot")
        zkadmin("execute", plan, "--expect", "missing.json", "--yes").expect(2, "missing.json")


def test_expect_minds_neither_leaders_nor_other_partitions(zkadmin, foo, controller, reviewed):
    foo.set_state(FOO1_0, leader=4)
    foo.place(("foo2", 0), [1, 2])
    zkadmin("execute", zkadmin.plan(only("foo1", TARGET)), "--expect", reviewed, "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | only("foo1", TARGET) | {("foo2", 0): [1, 2]})


def test_expect_looks_again_after_the_question(zkadmin, foo, plan, reviewed):
    process = zkadmin.start("execute", plan, "--expect", reviewed, terminal=True)
    process.wait_for(r"\[y/N\]")
    foo.place(FOO1_0, [1, 4])
    with untouched(foo):
        process.type("y\n")
        process.wait().expect(1, "foo1-0 is on [1,4]")


def test_the_same_command_goes_on_after_a_crash(zkadmin, foo, plan, controller, reviewed):
    start_held(zkadmin, controller, "execute", plan, "--expect", reviewed).kill()
    zkadmin("snapshot", "-o", "later.json").expect(0)
    zkadmin("execute", plan, "--expect", "later.json", "--yes").expect(1, "foo1-0 began on [3,4]", "resume")
    controller.release()
    zkadmin("execute", plan, "--expect", reviewed, "--yes").expect(0)
    assert_at_rest(foo, TARGET)
