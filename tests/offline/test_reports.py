"""describe, plan, diff and verify, on snapshots. Expected numbers are worked out by hand."""

import json
import re

import pytest

from support import ROOT
from support.made_up import EVEN, moving, ring, sizes_file, snapshot

GB = 10**9
T0 = ("t", 0)


@pytest.fixture
def grown(tmp_path):
    return snapshot(tmp_path, range(1, 6), {"t": ring(64, 3, [1, 2, 3])})


@pytest.fixture
def sizes(tmp_path):
    return sizes_file(tmp_path, {"t-0": 6 * GB, "t-1": 2 * GB})


def column(document, *keys):
    values = document["brokers"]
    for key in keys:
        values = [value[key] for value in values]
    return values


def test_describe_draws_bars_and_tells_leaders_from_preferred_ones(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, {1: "a", 2: "b", 4: "b"})
    assert zkadmin("describe", "--snapshot", cluster).expect(0).out == (
        "cluster made-up-cluster, controller 1\n"
        "3 live brokers, 1 topic, 3 partitions, 6 replicas\n"
        "\n"
        "broker  rack  replicas                  leaders\n"
        "     1  a            2  ##############        2  ##############  preferred by 1\n"
        "     2  b            2  ##############        1  #######\n"
        "     3               2  ##############        0                  down\n"
        "     4  b            0                        0\n"
        "\n"
        "no moves in flight\n"
        "0 partitions offline, 2 with a replica out of sync\n"
    )


def test_describe_shows_bytes_and_names_what_the_sizes_lack(zkadmin, tmp_path, sizes):
    options = ("describe", "--snapshot", snapshot(tmp_path), "--sizes", sizes)
    zkadmin(*options, "--capacity", "10G").expect(0, "8 GB", "80%", "missing from the sizes file", "t-2")
    document = zkadmin(*options, "--json").json
    assert column(document, "bytes") == [6 * GB, 8 * GB, 2 * GB]
    assert document["unsized"] == [{"topic": "t", "partition": 2}]


def test_describe_lists_the_partitions_of_named_topics(zkadmin, tmp_path):
    options = ("describe", "--snapshot", snapshot(tmp_path, topics={"t": EVEN, "u": {0: [3, 1]}}), "--topics", "u")
    assert re.search(r"u-0 +3 +3,1 +3,1\n", zkadmin(*options).expect(0).out)
    assert [row["topic"] for row in zkadmin(*options, "--json").json["placement"]] == ["u"]


@pytest.mark.parametrize("marked", [True, False])
def test_a_union_is_not_taken_for_the_replicas(zkadmin, tmp_path, marked):
    cluster = snapshot(tmp_path, **moving([3, 2], marked))
    zkadmin("describe", "--snapshot", cluster).expect(0, "6 replicas", "t-0  to 3,2  waiting for broker 3")
    document = zkadmin("diff", zkadmin.plan({T0: [3, 2]}), "--snapshot", cluster, "--json").expect(0).json
    assert document["moves"] == [{"topic": "t", "partition": 0, "before": [1, 2], "after": [3, 2]}]
    assert (document["replicas_copied"], document["partitions_in_flight"]) == (1, 1)
    assert zkadmin("diff", snapshot(tmp_path), cluster, "--quiet").expect(0).out == ""


def test_plan_says_how_good_it_is(zkadmin, grown):
    result = zkadmin("plan", "--snapshot", grown).expect(0)
    assert result.err.splitlines()[-1].endswith(" of 64 partitions change: 76 replicas copied, 25 leaders changed")
    assert result.err.splitlines()[:-1] == [
        "replicas per broker: 0 to 64 before, 38 to 39 after",
        "leaders per broker:  0 to 22 before, 12 to 13 after",
        "busiest survivor of a lost broker: broker 2, 106% of mean leaders (was 134%)",
    ]
    assert sum(broker > 3 for row in result.json["partitions"] for broker in row["replicas"]) == 76


def test_plan_gives_the_same_plan_wherever_it_goes(zkadmin, tmp_path, grown):
    plain = zkadmin("plan", "--snapshot", grown, "--quiet").expect(0)
    assert plain.err == ""
    assert zkadmin("plan", "--snapshot", grown, "--json").out == plain.out
    summary = zkadmin("plan", "--snapshot", grown, "--json", "-o", "plan.json").expect(0).json
    assert (tmp_path / "plan.json").read_text() == plain.out
    assert (summary["replicas_copied"], summary["leaders_changed"], summary["racks_force_skew"]) == (76, 25, False)


def test_plan_says_when_racks_keep_it_uneven(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, {1: "a", 2: "b", 3: "b"}, {"t": ring(12, 2, [1, 2])})
    zkadmin("plan", "--snapshot", cluster).expect(0, "6 to 12 after", "racks are the reason")


@pytest.mark.parametrize("marked", [True, False])
def test_plan_counts_a_move_in_flight_as_ended(zkadmin, tmp_path, marked):
    cluster = snapshot(tmp_path, **moving([3, 2], marked))
    result = zkadmin("plan", "--snapshot", cluster).expect(0, "1 replica copied", "as if that move had ended")
    assert "replicas per broker: 1 to 3 before, 2 after" in result.err


def test_plan_warns_of_leaders_that_it_cannot_demote(zkadmin, tmp_path):
    options = ("plan", "--snapshot", snapshot(tmp_path, topics={"t": EVEN, "lone": {0: [1]}}), "--demote", 1)
    zkadmin(*options, "--quiet").expect(0, "warning", "lone-0", "--drain")
    assert zkadmin(*options, "--json", "-o", "plan.json").json["undemoted"] == [{"topic": "lone", "partition": 0}]


@pytest.mark.parametrize(("options", "warns"), [((), True), (("--rf", 2), False), (("--topics", "t"), False)])
def test_plan_warns_that_it_keeps_mixed_replication_factors(zkadmin, tmp_path, options, warns):
    cluster = snapshot(tmp_path, topics={"t": EVEN, "left": EVEN | {0: [1, 2, 3]}})
    result = zkadmin("plan", "--snapshot", cluster, "--quiet", *options).expect(0)
    assert ("mixed replication factors of left (2 to 3)" in result.err) == warns
    assert bool(result.err) == warns


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (("--drain", 3), ""),
        (("--drain", "3,33"), "nothing moves off broker 33:"),
        (("--replace", "33:4"), "nothing moves off broker 33:"),
        (("--drain", 3, "--topics", "t"), "keeps replicas of 1 topic outside this plan: other"),
        (("--replace", "3:4", "--exclude", "other"), "keeps replicas of 1 topic outside this plan: other"),
        (("--drain", 1, "--topics", "t"), ""),
    ],
)
def test_plan_warns_if_the_broker_that_was_meant_may_not_end_empty(zkadmin, tmp_path, options, warning):
    cluster = snapshot(tmp_path, range(1, 5), {"t": EVEN, "other": {0: [2, 3]}})
    result = zkadmin("plan", "--snapshot", cluster, "--quiet", *options).expect(0, warning)
    assert bool(result.err) == bool(warning)


def test_a_drained_broker_does_not_count_as_skew(zkadmin, tmp_path):
    zkadmin("plan", "--snapshot", snapshot(tmp_path), "--drain", 3).expect(0, "replicas per broker: 2 before, 3 after")


def test_a_plan_past_the_capacity_is_not_written(zkadmin, tmp_path, sizes):
    options = ("plan", "--snapshot", snapshot(tmp_path), "--drain", 3, "--sizes", sizes, "-o", "plan.json")
    zkadmin(*options, "--capacity", "7G").expect(1, "broker 1 (8 GB)", "7 GB")
    assert not (tmp_path / "plan.json").exists()
    zkadmin(*options, "--capacity", "8.5G", "--quiet").expect(0, "t-2")


def test_diff_of_a_plan(zkadmin, tmp_path, sizes):
    plan = zkadmin.plan({T0: [3, 2], ("t", 1): [2, 1], ("t", 2): [3, 1], ("gone", 0): [1]})
    options = ("diff", plan, "--snapshot", snapshot(tmp_path), "--sizes", sizes, "--throttle", "100M")
    zkadmin(*options).expect(
        0, "2 of 3 partitions change: 2 replicas copied (8 GB), 1 leader changed", "1m at 100 MB/s"
    )
    document = zkadmin(*options, "--json").json
    assert column(document, "before", "bytes") == [6 * GB, 8 * GB, 2 * GB]
    assert column(document, "peak", "bytes") == [8 * GB, 8 * GB, 8 * GB]
    assert column(document, "after", "bytes") == [2 * GB, 8 * GB, 6 * GB]
    assert column(document, "after", "leaders") == [0, 1, 2]
    assert document["unknown"] == [{"topic": "gone", "partition": 0}]
    zkadmin(*options, "--capacity", "7G").expect(1, "broker 1 (8 GB), broker 3 (8 GB)")


def test_capacity_counts_the_topics_that_were_not_chosen(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, topics={"t": EVEN, "big": {0: [3]}})
    options = ("--sizes", sizes_file(tmp_path, {"t-0": GB, "big-0": 9 * GB}), "--capacity", "9.5G", "--topics", "t")
    zkadmin("diff", zkadmin.plan({T0: [3, 2]}), "--snapshot", cluster, *options).expect(1, "broker 3 (10 GB)")
    zkadmin("plan", "--drain", 1, "--snapshot", cluster, *options).expect(1, "broker 3 (10 GB)")


@pytest.fixture
def two_snapshots(tmp_path):
    configs = {"topics/t": {"retention.ms": "1"}, "brokers/1": {"ssl.key.password": "hunter2"}}
    return (
        snapshot(tmp_path, topics={"t": EVEN, "old": EVEN}, configs={"topics/t": {"retention.ms": "2", "a": "b"}}),
        snapshot(tmp_path, [1, 2, 3, 4], {"t": EVEN | {0: [4, 2], 3: [1, 2]}, "new": EVEN}, configs=configs),
    )


def test_diff_of_two_snapshots(zkadmin, two_snapshots):
    document = zkadmin("diff", *two_snapshots, "--json").expect(0).json
    assert document["moves"] == [{"topic": "t", "partition": 0, "before": [1, 2], "after": [4, 2]}]
    assert {row["topic"]: row["change"] for row in document["topics"]} == {
        "old": "removed",
        "new": "added",
        "t": "resized",
    }
    assert [list(row.values()) for row in document["configs"]] == [
        ["brokers/1", "ssl.key.password", None, "(hidden)"],
        ["topics/t", "a", "b", None],
        ["topics/t", "retention.ms", "2", "1"],
    ]
    assert (document["brokers_only_before"], document["brokers_only_after"]) == ([], [4])
    assert "hunter2" not in zkadmin("diff", *two_snapshots).expect(0, "retention.ms", "(absent)").text


def test_diff_claims_nothing_of_configs_that_it_could_not_read(zkadmin, tmp_path):
    configs = {"brokers/1": {"log.cleaner.threads": "2"}}
    files = snapshot(tmp_path, configs=configs), snapshot(tmp_path, denied=["/config/brokers"])
    assert zkadmin("diff", *files, "--json").expect(0, "not compared", "/config/brokers").json["configs"] == []


@pytest.mark.parametrize(
    ("moves", "code", "summary"),
    [
        ({("t", 1): [2, 3]}, 0, "1 of 1 partition done"),
        ({T0: [3, 2], ("t", 1): [2, 3]}, 4, "1 of 2 partitions done, 1 in progress"),
        ({T0: [3, 2], ("t", 1): [3, 2], ("gone", 0): [1]}, 1, "0 of 3 partitions done, 2 failed, 1 in progress"),
    ],
)
def test_verify(zkadmin, tmp_path, moves, code, summary):
    options = ("verify", zkadmin.plan(moves), "--snapshot", snapshot(tmp_path, **moving([3, 2], marked=True)))
    assert zkadmin(*options).expect(code).out.splitlines()[len(moves) :] == [summary]
    assert (zkadmin(*options, "--quiet").out == "") == (code == 0)
    assert zkadmin(*options, "--json").expect(code).json["status"] == {0: "done", 4: "in-progress", 1: "failed"}[code]


def test_long_lists_are_cut_short_for_people_only(zkadmin, grown):
    options = ("verify", zkadmin.plan({("t", p): [4, 5] for p in range(64)}), "--snapshot", grown)
    assert len(zkadmin(*options).expect(1, "and 44 more").out.splitlines()) == 22
    assert len(zkadmin(*options, "--json").json["partitions"]) == 64


@pytest.mark.parametrize("command", ["verify", "diff"])
def test_a_faulty_plan_is_refused_with_its_line(zkadmin, tmp_path, grown, command):
    row = json.dumps({"topic": "t", "partition": 0, "replicas": [1, 2]})
    (tmp_path / "twice.json").write_text(f'{{"version":1,"partitions":[\n{row},\n{row}]}}')
    zkadmin(command, "twice.json", "--snapshot", grown).expect(2, "twice.json:3", "line 2")


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_every_json_field_is_in_the_manual(zkadmin, tmp_path, two_snapshots, sizes):
    cluster = ("--snapshot", snapshot(tmp_path, without=["/controller"], **moving([3, 2], marked=True)))
    commands = [
        ("describe", *cluster, "--topics", "t", "--sizes", sizes),
        ("plan", "--snapshot", snapshot(tmp_path), "-o", "plan.json"),
        ("diff", *two_snapshots),
        ("verify", zkadmin.plan({T0: [3, 2]}), *cluster),
        ("check", *cluster),
    ]
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference/json.md").read_text()))
    assert keys_of([zkadmin(*command, "--json").json for command in commands]) - documented == set()
