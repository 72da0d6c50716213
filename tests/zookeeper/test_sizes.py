"""`sizes`, and what `describe`, `diff` and a preview show of the brokers with no file given."""

import json
import re

import pytest

from support import ROOT
from support.brokers import LOG_DIRS, Disk, ScriptedBrokers
from support.runs import FOO1_0, FOO1_1, FOO2_0, ORIGINAL, untouched

GB = 10**9
QUICK = ("--over", "0")


@pytest.fixture
def brokers(foo):
    """Broker 2 holds 2 GB, broker 3 holds 9 GB and broker 4 holds 7 GB. Each has disks of 10 GB and 30 GB."""
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes |= {FOO1_0: 6 * GB, FOO1_1: 2 * GB, FOO2_0: GB}
        for broker in brokers:
            broker.disks = {"/disk-1": Disk(10 * GB), "/disk-2": Disk(30 * GB)}
        brokers[3].placed[FOO1_0] = "/disk-2"
        yield brokers


def rows_of(document):
    disks = [disk for broker in document["brokers"] for disk in broker["logDirs"]]
    return {row["partition"]: row for disk in disks for row in disk["partitions"]}


def by_id(document, key):
    return {broker["id"]: broker[key] for broker in document["brokers"]}


def test_a_saved_file_tells_what_the_brokers_tell(brokers, foo, zkadmin):
    brokers[5].disks["/disk-2"].failed = True
    with untouched(foo):
        saved = zkadmin("sizes", "-o", "sizes.json", "--json", *QUICK).expect(0, "/disk-2 of broker 5 has failed")
    assert saved.json == {"file": "sizes.json", "brokers": 6, "partitions": 6, "bytes": 18 * GB, "unsized": []}
    zkadmin("snapshot", "-o", "snapshot.json").expect(0)
    offline = zkadmin("describe", "--json", "--snapshot", "snapshot.json", "--sizes", "sizes.json").expect(0).json
    assert offline == zkadmin("describe", "--json", *QUICK).expect(0).json
    assert by_id(offline, "log_dirs")[3] == [
        {"path": "/disk-1", "bytes": 3 * GB, "total_bytes": 10 * GB, "usable_bytes": 7 * GB, "failed": False},
        {"path": "/disk-2", "bytes": 6 * GB, "total_bytes": 30 * GB, "usable_bytes": 24 * GB, "failed": False},
    ]
    assert by_id(offline, "capacity_bytes") == dict.fromkeys(range(1, 7), 40 * GB) | {5: 10 * GB}


def test_rates_are_saved_and_a_missing_one_is_not_called_zero(brokers, foo, zkadmin):
    brokers.produce(FOO1_0, 4_000_000)
    brokers.produce(FOO1_1, 1_000_000, retention=True)
    foo.set_state(FOO2_0, leader=-1)
    series = [{"metric": {"topic": "foo2"}, "value": [0, "900"]}]
    result = zkadmin("sizes", "--over", "1.2s", "--traffic", "-", stdin=json.dumps(series))
    rows = rows_of(result.expect(0, "no leader told the produce rate of foo2-0").json)
    assert [rows[f"foo1-{p}"]["bytesInPerSec"] for p in range(3)] == pytest.approx([4e6, 1e6, 0], rel=0.3)
    assert "bytesInPerSec" not in rows["foo2-0"]
    assert (rows["foo2-0"]["bytesOutPerSec"], rows["foo1-0"]["bytesOutPerSec"]) == (900, 0)


def test_sizes_keeps_the_old_file_unless_every_broker_answers(brokers, zkadmin):
    path = zkadmin.directory / "sizes.json"
    path.write_text("old")
    brokers[2].close()
    config = zkadmin.write_config("ask-brokers = no")
    zkadmin("sizes", "-o", path, "--config", config, *QUICK).expect(3, "broker 2")
    zkadmin("sizes", "-o", path, "--ask-brokers", "no").expect(2, "only the brokers know")
    assert path.read_text() == "old"
    zkadmin("sizes", "-o", path, "--ask-brokers", "auto", *QUICK).expect(0, "lacks some brokers", "broker 2")
    assert [broker["broker"] for broker in json.loads(path.read_text())["brokers"]] == [1, 3, 4, 5, 6]


def test_describe_shows_disks_traffic_and_topics(brokers, foo, zkadmin):
    brokers.produce(FOO2_0, 20_000)  # too little to change the sizes that are shown
    brokers[3].disks["/disk-1"].other_bytes = 5 * GB
    brokers[1].sizes["gone", 0] = 4 * GB
    foo.lag(4, FOO1_0)
    shown = zkadmin("describe", "--over", "300ms").expect(0).out
    for line in (
        r" +3 +4 +#+ +2 +#+ +9 GB +#{4} +35%",
        r" +4 +2 +#+ +0 +1 GB +# +3% +1 out of sync",
        r" +1 +2 +#+ +2 +#+ +4 GB +# +10%",
        r" +3 +0 B/s +\S+ kB/s +\? +\S+ kB/s +100% +#+",
        r" +4 +\S+ kB/s +0 B/s +0 B/s +0 B/s +0%",
        r" +3 +/disk-1 +3 +3 GB +#{10} +80% +of 10 GB",
        r"largest topics.*\nfoo1 +3 +8 GB +16 GB +0 B/s\nfoo2 .*",
        r"busiest topics.*\nfoo2 +3 +1 GB +2 GB +\S+ kB/s\n",
    ):
        assert re.search(f"^{line}$", shown, re.MULTILINE), line
    document = zkadmin("describe", "--json", "--over", "1s", "--broker", 3).expect(0).json
    assert list(by_id(document, "bytes_in_per_second").values()) == pytest.approx([0, 0, 2e4, 2e4, 0, 0], rel=0.3)
    assert list(by_id(document, "out_of_sync").values()) == [0, 0, 0, 1, 0, 0]
    assert [row["log_dir"] for row in document["placement"]] == ["/disk-2", "/disk-1", "/disk-1", "/disk-1"]
    rows = [document, document["brokers"][0]["log_dirs"][0], document["busiest_topics"][0], document["placement"][0]]
    assert set().union(*rows) <= set(re.findall(r"`(\w+)`", (ROOT / "docs/reference/json.md").read_text()))


def test_describe_counts_only_what_was_chosen(brokers, zkadmin):
    for choice, size in (("--topics", "foo1"), 8 * GB), (("--partitions", "foo1-1"), 2 * GB):
        assert by_id(zkadmin("describe", "--json", *choice, *QUICK).expect(0).json, "bytes")[3] == size


def test_describe_goes_on_without_some_brokers_and_says_so(brokers, foo, zkadmin):
    brokers[3].close()
    brokers[4].denied = {"cluster"}
    foo.kill_broker(1)
    result = zkadmin("describe", *QUICK).expect(0, "no answer", "down", "whose size no broker told", "foo1-0, foo2-0")
    assert result.err == ""
    assert zkadmin("describe", *QUICK, terminal=True).expect(0).out.count("going on with what ZooKeeper shows") == 1
    assert by_id(zkadmin("describe", "--json", *QUICK).json, "log_dirs")[3] is None
    zkadmin("describe", "--ask-brokers", "yes").expect(3, "broker 3", "lacks the ACL")


def test_a_path_stays_text(brokers, zkadmin):
    brokers[1].disks["/\x1b[2J\nx"] = Disk()
    assert "\x1b" not in zkadmin("describe", *QUICK).expect(0, r"/\x1b[2J\x0ax").text


@pytest.mark.parametrize("command", [("diff",), ("diff", "--markdown"), ("execute", "--dry-run")], ids=" ".join)
def test_the_cost_of_a_plan_needs_no_file(brokers, foo, zkadmin, command):
    brokers[5].disks["/disk-1"].other_bytes = 4 * GB
    arguments = (*command, zkadmin.plan({FOO1_0: [3, 5], FOO1_1: [2, 6]}), "--throttle", "100M", *QUICK)
    with untouched(foo):
        zkadmin(*arguments).expect(0, "2 replicas copied (8 GB)", "25% of 40 GB", "at least 1m at 100 MB/s")
        zkadmin(*arguments, "--capacity", "1-5:60G,6:4G").expect(0, "50% of 4 GB")


def test_the_preview_of_a_rebalance_has_bytes_too(brokers, zkadmin):
    zkadmin("rebalance", "--replace", "4:5", "--dry-run", *QUICK).expect(0, "(7 GB)", "of 40 GB", "copying takes")


def test_the_preview_of_a_rollback_has_bytes_too(brokers, foo, zkadmin):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.place(FOO1_0, [3, 5])
    zkadmin("rollback", "before.json", "--dry-run", *QUICK).expect(
        0, "1 replica must be copied back (6 GB)", "broker 4, 18% of 40 GB", "at least 2m at 50 MB/s"
    )


def test_a_script_may_add_rates_with_fractions(foo, zkadmin):
    row = {"partition": "foo1-0", "size": 1, "bytesInPerSec": 1234.6}
    saved = json.dumps({"brokers": [{"broker": 3, "logDirs": [{"logDir": "/a", "partitions": [row]}]}]})
    document = zkadmin("describe", "--json", "--sizes", "-", stdin=saved).expect(0).json
    assert by_id(document, "bytes_in_per_second")[3] == 1235


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (("--ask-brokers", "no"), 2, "--traffic needs the sizes"),
        (("--sizes", ROOT / "plans/sizes.txt"), 2, "none of its topics"),
    ],
)
def test_traffic_that_can_have_no_effect_is_refused(foo, zkadmin, options, code, words):
    series = json.dumps([{"metric": {"topic": "elsewhere"}, "value": [0, "1"]}])
    zkadmin("describe", "--traffic", "-", *options, stdin=series).expect(code, words)


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        (("describe", *QUICK), True),
        (("describe", "--ask-brokers", "no"), False),
        (("plan",), False),
        (("plan", "--throttle", "20M-200M"), False),
        (("plan", "--ask-brokers", "yes", *QUICK), True),
        (("plan", "--balance", "load", *QUICK), True),
        (("check",), True),
        (("snapshot",), False),
    ],
)
def test_which_commands_ask(brokers, foo, zkadmin, command, asks):
    assert zkadmin(*command).code in (0, 1)
    assert (LOG_DIRS in brokers[1].requests, brokers[1].connections > 0) == (asks, asks)
    assert foo.assignment() == ORIGINAL


@pytest.mark.parametrize(("written_between", "capacity"), [(0, 10 * GB), (100_000, 10 * GB), (GB, 20 * GB)])
def test_one_file_system_counts_once(brokers, zkadmin, written_between, capacity):
    brokers[5].disks = {"/a": Disk(10 * GB, GB), "/b": Disk(10 * GB, GB + written_between)}
    assert by_id(zkadmin("describe", "--json", *QUICK).expect(0).json, "capacity_bytes")[5] == capacity
