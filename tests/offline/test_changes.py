"""`changes`: what it lists, and that its --at leads to the moment before."""

import shlex

import pytest

from support.histories import ROOT, add_cluster, add_topic, begin_history, config
from support.snapshots import saved_znodes

HOUR_MS = 3_600_000
FOO = f"{ROOT}/brokers/topics/foo"


@pytest.fixture
def history(tmp_path):
    return begin_history(tmp_path / "data")


@pytest.fixture
def changes(zkadmin):
    return lambda *words, code=0: zkadmin("changes", "--data-dir", "data", *words).expect(code)


def listed(result):
    return [(row["kind"], row["name"], row["action"], int(row["at"], 16)) for row in result.json["changes"]]


def table(result):
    return [line for line in result.out.splitlines() if line.startswith("2027-")]


def acls(*principals):
    rule = {"permissionType": "Allow", "operation": "Read", "host": "*"}
    return {"version": 1, "acls": [rule | {"principal": principal} for principal in principals]}


def test_a_topic_that_kafka_deleted_is_one_line_from_before_its_mark(zkadmin, history, changes):
    before = history.zxid
    history.put(f"{ROOT}/admin/delete_topics/foo")
    history.session = 2
    history.put(f"{FOO}/partitions/0/state", {"leader": -2})
    for parent in ("/brokers/topics", "/config/topics", "/admin/delete_topics"):
        history.delete(f"{ROOT}{parent}/foo")
    add_topic(history, "foo", 1)
    history.save_log()
    assert listed(changes("--json")) == [("topic", "foo", "deleted", before)]
    result = changes()
    [line] = table(result)
    assert line.split(None, 2)[1:] == [hex(before), "topic foo deleted: partitions was 2"]
    command = next(line for line in result.out.splitlines() if line.startswith("  zkadmin"))
    zkadmin(*shlex.split(command)[1:]).expect(0)
    saved = saved_znodes(zkadmin.directory / "before.json")
    assert "/admin/delete_topics/foo" not in saved
    assert '"leader":1' in saved["/brokers/topics/foo/partitions/0/state"]["data"]


def test_deletions_that_stopped_half_way(history, changes):
    marked = history.put(f"{ROOT}/admin/delete_topics/bar") - 1
    cut = history.delete(f"{FOO}/partitions/1")
    withdrawn = history.zxid
    history.delete(f"{ROOT}/admin/delete_topics/bar")
    history.put(f"{ROOT}/admin/delete_topics/bar")
    history.save_log()
    assert marked < cut
    expected = [("topic", "foo", "partly_deleted", cut), ("topic", "bar", "marked_for_deletion", withdrawn + 1)]
    assert listed(changes("--json")) == expected


@pytest.mark.parametrize("tree", ["", "/brokers/topics", "/config"])
def test_a_deleteall_is_one_line(history, changes, tree):
    for number in range(30):
        add_topic(history, f"t{number}")
    earlier = history.delete(f"{ROOT}/brokers/topics/bar")
    history.ms += HOUR_MS
    before = history.delete(ROOT + tree)
    history.save_log()
    expected = [("topic", "bar", "deleted", earlier), ("tree", tree or "/", "deleted", before)]
    assert listed(changes("--json")) == expected
    assert listed(changes("--json", "--topics", "t7")) == expected[1:]
    assert len(table(changes())) == 2


def test_configs_acls_quotas_and_users_without_their_secrets(history, changes):
    scram = {"version": 1, "config": {"SCRAM-SHA-256": "salt=TOPSY,stored_key=TURVY"}}
    writes = [
        ("config", "topics/foo", "/config/topics/foo", config(retention_ms="5")),
        ("config", "brokers/1", "/config/brokers/1", config(ssl_key_password="TOPSY", x="a secret TURVY")),
        ("config", "brokers/1", "/config/brokers/1", config(x="TOPSY")),
        ("quota", "clients/app", "/config/clients/app", {"config": {"producer_byte_rate": "1024"}}),
        ("user", "users/ana", "/config/users/ana", scram),
        ("quota", "users/bo", "/config/users/bo", b'{"config":{"SCRAM-SHA-256":"TOPSY'),
        ("acl", "Topic:bar", "/kafka-acl/Topic/bar", acls("User:ana", "User:bo")),
        ("acl", "Topic:bar", "/kafka-acl/Topic/bar", acls("User:bo")),
        ("acl", "Topic:fo*", "/kafka-acl-extended/prefixed/Topic/fo", acls("User:\x1b[2J")),
        ("topic", "foo", "/brokers/topics/foo", {"partitions": {"0": [1], "1": [1], "2": [1]}}),
    ]
    expected = [(kind, name, "changed", history.put(ROOT + path, value) - 1) for kind, name, path, value in writes]
    expected.append(("user", "users/ana", "deleted", history.delete(f"{ROOT}/config/users/ana")))
    history.put(f"{ROOT}/delegation_token/tokens/t", b"TOPSY")
    history.save_log()
    as_json, as_text = changes("--json"), changes()
    assert listed(as_json) == expected
    assert as_json.json["changes"][0]["details"] == [{"key": "retention.ms", "before": "1000", "after": "5"}]
    as_text.expect(0, "retention.ms 1000 -> 5", "removed Allow User:ana Read from *", "partitions 2 -> 3", "--all")
    assert not [word for word in ("TOPSY", "TURVY", "\x1b") if word in as_json.text + as_text.text]
    assert [row[1] for row in listed(changes("--json", "--topics", "foo"))] == ["topics/foo", "Topic:fo*", "foo"]
    assert len(listed(changes("--json", "--exclude", "foo"))) == len(expected) - 3
    changes("--topics", "fop", code=1).expect(1, "did you mean foo")


def test_a_busy_cluster_stays_short_and_keeps_its_deletions(history, changes):
    history.delete(f"{ROOT}/brokers/topics/bar")
    for turn in range(300):
        history.put(FOO, {"partitions": {"0": [turn + 2], "1": [1]}})
        history.put(f"{ROOT}/config/brokers/{turn % 9}", config(leader_replication_throttled_rate=str(turn)))
        history.put(f"{FOO}/partitions/0/state", {"leader": turn})
    history.save_log()
    assert len(table(changes())) == 3
    for turn in range(100):
        history.ms += HOUR_MS // 10
        history.put(f"{ROOT}/config/topics/foo", config(retention_ms=str(turn)))
    history.save_log()
    result = changes().expect(0, "topic bar deleted", "98 -> 99", "82 earlier lines")
    assert len(result.out.splitlines()) < 32
    assert len(changes("--json").json["changes"]) == 701


def test_what_lies_around_a_gap_is_listed_and_the_gap_is_an_error(history, changes):
    first = history.delete(FOO)
    history.save_log()
    history.put(f"{ROOT}/controller_epoch", 2)
    history.save_log().unlink()
    history.save_snapshot()
    second = history.delete(f"{ROOT}/brokers/topics/bar")
    history.save_log()
    result = changes("--json", code=2)
    assert [row[3] for row in listed(result)] == [first, second]
    assert "a gap in the zxids" in result.json["gap"]
    changes(code=2).expect(2, "with a part missing", "a gap in the zxids")


def test_a_change_inside_the_oldest_snapshot_has_no_moment_before(history, changes):
    oldest, begun, fuzzy = next(history.directory.iterdir()), history.zxid, history.copy()
    history.put(f"{ROOT}/config/topics/foo", config(retention_ms="5"))
    history.put(f"{ROOT}/controller_epoch", 2)
    oldest.unlink()
    history.save_snapshot(begun, fuzzy | {f"{ROOT}/controller_epoch": history.znodes[f"{ROOT}/controller_epoch"]})
    history.save_log()
    assert [(row["name"], row["at"]) for row in changes("--json").json["changes"]] == [("topics/foo", None)]


def test_each_of_two_clusters_has_its_own_changes(history, changes):
    add_cluster(history, "/kafka2")
    before = history.delete("/kafka2/brokers/topics/foo")
    history.save_log()
    changes(code=2).expect(2, "--chroot")
    changes("--chroot", "/kafka").expect(0, "no deletion or change")
    row = changes("--chroot", "/kafka2", "--json").json["changes"][0]
    assert row["command"] == f"zkadmin snapshot --data-dir data --chroot /kafka2 --at {before:#x} -o before.json"
