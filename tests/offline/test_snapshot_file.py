"""Reading the snapshot file: every format version, and files that were handled or damaged."""

import json

import pytest

from rig.snapshot import write_snapshot
from support import ROOT

SAMPLE = (ROOT / "tests" / "samples" / "snapshot-v1.json").read_text()


def describe(zkadmin, content):
    (zkadmin.directory / "saved.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return zkadmin("describe", "--snapshot", "saved.json", "--json")


def test_version_1_stays_readable(zkadmin):
    report = describe(zkadmin, SAMPLE).expect(0, "sample-cluster", "orders").json
    assert [(broker["id"], broker["rack"]) for broker in report["brokers"]] == [(1, "a"), (2, "b"), (3, "c")]


@pytest.mark.parametrize(
    "handle",
    [
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")).replace("/", "\\/"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    ],
)
def test_reformatting_does_no_harm(zkadmin, handle):
    assert describe(zkadmin, handle(SAMPLE)).expect(0).out == describe(zkadmin, SAMPLE).out


def edited(change):
    document = json.loads(SAMPLE)
    change(document, {row["path"]: row for row in document["znodes"]})
    return json.dumps(document)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (SAMPLE[:-30], "truncated"),
        (SAMPLE.encode("utf-16"), "not UTF-8"),
        (edited(lambda head, _: head.update(zkadmin_snapshot=2, novelty=1)), "newer format version 2"),
        (edited(lambda head, _: head.pop("checksum")), "checksum"),
        (edited(lambda head, _: head.update(taken_ms=1)), "altered"),
        (edited(lambda head, _: head.update(cluster_id="mine")), "altered"),
        (edited(lambda head, _: head.update(moving=[])), "altered"),
        (edited(lambda head, _: head["znodes"].pop()), "altered"),
        (edited(lambda head, _: head["znodes"].reverse()), "out of order"),
        (edited(lambda _, rows: rows["/admin"].update(data="")), "altered"),
        (edited(lambda _, rows: rows["/admin"]["acl"][0].update(permissions=1)), "altered"),
        (edited(lambda _, rows: rows["/admin"].update(stat=[1])), "5 numbers"),
        (edited(lambda _, rows: rows["/admin"].update(path="admin")), "not the path"),
        (edited(lambda _, rows: rows["/controller"].pop("ephemeral")), "altered"),
        (edited(lambda _, rows: rows["/config/clients/latin"].update(bytes=[256])), "255"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_damage_is_refused_with_its_cause(zkadmin, content, cause):
    describe(zkadmin, content).expect(2, "saved.json", cause)


def test_names_that_sort_around_a_slash_are_told_apart(zkadmin):
    names = ["a", "a-b", "a.b", "a0", "zkadmin_snapshot"]
    write_snapshot(zkadmin.directory / "saved.json", [1], {name: {0: [1], 1: [1]} for name in names}, states=True)
    plan = zkadmin.plan({(name, number): [1] for name in names for number in (0, 1)})
    zkadmin("verify", plan, "--snapshot", "saved.json").expect(0)
