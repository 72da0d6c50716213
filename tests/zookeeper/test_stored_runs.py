"""A run that an earlier release recorded can be finished and undone by this one. Each format version has a sample."""

import json
import re

import pytest

from support import ROOT
from support.cluster import REQUEST
from support.runs import OPERATORS_CONFIGS, ORIGINAL, TARGET, assert_at_rest, latest_run, untouched

SAMPLES = sorted(ROOT.glob("tests/samples/run-v*.json"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def install(cluster, sample, change=lambda text: text):
    """The sample is a run that was killed with a batch in flight, its throttles on and retention shortened."""
    znodes = json.loads(change(sample.read_text()))
    for path, value in znodes.items():
        for move in (value or {}).get("moves", []):
            if "topic_zxid" in move:
                move["topic_zxid"] = cluster.zk.exists(f"/brokers/topics/{move['topic']}").czxid
        if path.startswith("/config/"):
            cluster.set_config(path.removeprefix("/config/"), value["config"])
        elif path != REQUEST:
            cluster.put(path, value)
    return znodes


def test_the_present_format_has_a_sample():
    version = re.search(r"RUN_RECORD_VERSION = (\d+)", (ROOT / "zkadmin/format/run_record.h").read_text())[1]
    assert [path.stem for path in SAMPLES] == [f"run-v{number + 1}" for number in range(int(version))]


@each_sample
@pytest.mark.parametrize("command", ["resume", "rollback"])
def test_a_stored_run_opens_whole(zkadmin, foo, controller, sample, command):
    znodes = install(foo, sample)
    controller.hold()
    controller.submit({(move["topic"], move["partition"]): move["replicas"] for move in znodes[REQUEST]["partitions"]})
    controller.release()
    run = latest_run(zkadmin)
    assert (run["started_by"], run["partitions"], run["interrupted"]) == ("kafka@admin1", 6, True)

    zkadmin(command, *(["--run", run["id"]] if command == "rollback" else []), "--yes").expect(0)

    assert_at_rest(foo, TARGET if command == "resume" else ORIGINAL, OPERATORS_CONFIGS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1,"id"', '"version":99,"id"', "newer zkadmin"),
        ('"target":[6,5]', '"target":[]', "empty"),
        ('"target":[6,5]', '"target":[6,6]', "repeats"),
        ('"move":1', '"move":6', "/zkadmin/run"),
        ('"partitions":6', '"partitions":7', "6 partitions of 7"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(zkadmin, foo, old, new, cause):
    install(foo, SAMPLES[0], lambda text: text.replace(old, new))
    with untouched(foo):
        zkadmin("resume", "--yes").expect(1, cause)
