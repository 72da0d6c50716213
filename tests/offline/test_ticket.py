"""`diff --markdown`. Expected numbers are worked out by hand."""

import shlex

import pytest

from support.made_up import EVEN, moving, ring, sizes_file, snapshot

GB = 10**9


def sections(text):
    return {part.split("\n")[0]: part for part in text.split("\n## ")}


def rows(section):
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]


def test_the_whole_cost(zkadmin, tmp_path):
    topics = {"t": EVEN, "lone": {0: [1]}, "__consumer_offsets": {0: [1, 2]}}
    cluster = snapshot(tmp_path, range(1, 5), topics)
    sizes = {"t-0": 6 * GB, "t-1": 2 * GB, "t-2": 0, "lone-0": GB, "__consumer_offsets-0": 0}
    plan = zkadmin.plan({("t", 0): [4, 2], ("t", 1): [2, 3, 1], ("lone", 0): [3], ("__consumer_offsets", 0): [2, 1]})
    options = ("--sizes", sizes_file(tmp_path, sizes), "--capacity", "10G,4:20G", "--throttle", "100M-1G", "--batch", 2)
    result = zkadmin("diff", plan, "--markdown", "--snapshot", cluster, *options, "--pause", "1m").expect(0)
    page = sections(result.out)
    assert "4 of 5 partitions change: 3 replicas copied (9 GB), 2 dropped, 3 leaders changed." in result.out
    assert ["cluster id", "`made-up-cluster`"] in rows(page["Cluster"])
    assert ["throttle for each broker", "100 MB/s to 1 GB/s"] in rows(page["Options"])
    brokers = rows(page["Brokers"])
    assert brokers[0][:5] == ["1", "`########..` 7 GB", "`##########` 9 GB", "`##........` 2 GB", "90% of 10 GB"]
    assert brokers[3][1:] == ["`..........` 0 B", *["`#######...` 6 GB"] * 2, "30% of 20 GB", "0 to 1", "0 to 1"]
    assert rows(page["Topics"])[:2] == [["`t`", "2", "2", "8 GB", "1"], ["`lone`", "1", "1", "1 GB", "1"]]
    assert [row[0] for row in rows(page["Largest moves"])] == ["`t-0`", "`t-1`", "`lone-0`"]
    assert all(risk in page["Risks"] for risk in ("`lone-0`", "`__consumer_offsets`", "factor changes: t-1 (2 to 3)"))
    assert "Copying takes 2 batches" in page["Batches and time"]
    assert "at least 1m 10s at 100 MB/s" in page["Batches and time"]
    assert "copies 2 replicas (7 GB)" in page["The way back"]

    commands = [shlex.split(line) for line in result.out.splitlines() if line.startswith("zkadmin ")]
    assert [words[1] for words in commands] == ["execute", "cancel", "rollback"]
    assert {"--expect", str(cluster), "100M-1000M", "60s"} <= set(commands[0])
    for words in commands:
        zkadmin(*words[1:]).expect(2, "no ZooKeeper address")


def test_without_sizes_it_says_what_is_unknown(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, range(1, 5), {f"t{n}": ring(1, 2, [1, 2]) for n in range(25)})
    plan = zkadmin.plan({(f"t{n}", 0): [1, 4] for n in range(25)})
    result = zkadmin("diff", plan, "--markdown", "--snapshot", cluster, "--throttle", "off")
    result.expect(0, "size unknown", "bars show replicas", "time is unknown", "no throttle", "Copying takes 3 batches")
    assert "There are 5 more" in sections(result.out)["Topics"]


@pytest.mark.parametrize(
    ("moves", "more", "cause"),
    [
        ({("t", 0): [1, 9]}, {}, "9"),
        ({("t", 0): [1, 3], ("gone", 0): [1]}, {}, "gone"),
        ({("t", 1): [2, 1]}, moving([3, 2], marked=True), "t-0"),
    ],
)
def test_what_would_refuse_the_run_is_a_risk(zkadmin, tmp_path, moves, more, cause):
    result = zkadmin("diff", zkadmin.plan(moves), "--markdown", "--snapshot", snapshot(tmp_path, **more))
    risks = sections(result.expect(0, "batches are unknown").out)["Risks"]
    assert any("refused" in line and cause in line for line in risks.splitlines())


def test_foreign_text_stays_text(zkadmin, tmp_path):
    text = "a|b <img src=x> [c](http://d) `e`\n# f\x1b"
    before = snapshot(tmp_path, {1: text, 2: "b", 3: "c"})
    configs = {"topics/t": {text: text}, "brokers/1": {"ssl.key.password": "hunter2"}}
    after = snapshot(tmp_path, topics={"t": EVEN | {0: [1, 3]}}, configs=configs).rename(tmp_path / "*x* <b>.json")
    out = zkadmin("diff", before, after, "--markdown").expect(0).out
    assert [part for part in ("a|b", "<", "[c]", "://", "`e`", "\n# f", "\x1b", "*x*", "hunter2") if part in out] == []
    assert out.count(r"a&#124;b &#60;img src=x&#62; \[c\](http&#58;//d) \`e\`\\x0a\# f\\x1b") == 5


def test_a_plan_that_changes_nothing(zkadmin, tmp_path):
    zkadmin("diff", zkadmin.plan({("t", 0): [1, 2]}), "--markdown", "--snapshot", snapshot(tmp_path)).expect(
        0, "No partition changes"
    )


def test_only_chosen_partitions_count(zkadmin, tmp_path):
    plan = zkadmin.plan({("t", 0): [1, 3], ("t", 1): [2, 1]})
    options = ("diff", plan, "--snapshot", snapshot(tmp_path), "--partitions")
    assert [move["partition"] for move in zkadmin(*options, "t-1", "--json").expect(0).json["moves"]] == [1]
    assert "zkadmin execute" not in zkadmin(*options, "t-1", "--markdown").expect(0, "1 replica copied").out
    zkadmin(*options, "t-7").expect(1, "unknown partition t-7")
