"""`inventory` on log directories that are made by hand."""

import fcntl
import json
import os
import shutil
import struct

import pytest

from support.log_dirs import BATCH_SIZE, DAY, Batch, Host, encode_batch, now_ms

THEN = 1_700_000_000_000
TOPIC_ID = "Zm9vZm9vZm9vZm9vZm9vZg"
FIRST = "00000000000000000000.log"


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path, 7, "the-cluster")


@pytest.fixture
def take(zkadmin, host):
    return lambda: zkadmin("inventory", host.properties)


def only_replica(result):
    [replica] = result.json["replicas"]
    return replica


def tree(host):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for disk in host.disks for path in disk.rglob("*")}


def test_it_lists_what_the_disks_hold_and_changes_nothing(host, take):
    segments = [Batch(5, 1, THEN), Batch(5, 1, THEN + 1)], [Batch(10, 3, THEN + 2, producer=41)], []
    directory = host.log("my-topic.a-12", *segments, start=100, topic_id=TOPIC_ID, disk=1)
    (directory / "leader-epoch-checkpoint").write_text("0\n2\n1 100\n9 120\n")
    (directory / f"{120:020}.snapshot").write_bytes(struct.pack(">hIiq", 1, 0, 1, 77) + bytes(38))
    host.checkpoint({"my-topic.a-12": 110}, disk=1)
    host.checkpoint({"my-topic.a-12": 105}, "cleaner-offset-checkpoint", disk=1)
    for name in (
        "x-0.0123abcd-delete",
        "x-0.0123abcd-future",
        "x-0.0123abcd-stray",
        "lost+found",
        "__cluster_metadata-0",
    ):
        host.log(name, [Batch(1, 0, THEN)])
    host.configure(log_retention_minutes=2, ssl_key_password="hunter2")
    before = tree(host)

    result = take().expect(0, "broker 7 has 1 replica")
    assert tree(host) == before
    assert "hunter2" not in result.text
    found = result.json
    assert (found["broker"], found["cluster_id"], found["running"]) == (7, "the-cluster", False)
    assert (found["highest_producer_id"], abs(found["taken_ms"] - now_ms()) < DAY) == (77, True)
    assert {"key": "log.retention.ms", "value": "120000"} in found["settings"]
    expected = {
        **{"topic": "my-topic.a", "partition": 12, "dir": 1, "topic_id": TOPIC_ID, "bytes": 3 * BATCH_SIZE},
        **{"start_offset": 100, "end_offset": 120, "high_watermark": 110, "last_epoch": 3, "highest_epoch": 9},
        **{"first_ms": THEN, "oldest_segment_ms": THEN + 1, "last_ms": THEN + 2, "compacted": True},
    }
    assert expected.items() <= only_replica(result).items()


@pytest.mark.parametrize("message_format", [0, 1])
def test_logs_from_before_0_11_have_an_end_and_an_age_but_no_epoch(host, take, message_format):
    host.log("t-0", [Batch(3, 0, THEN), Batch(4, 0, THEN + 5000)], message_format=message_format)
    result = take().expect(0)
    replica = only_replica(result)
    assert (replica["end_offset"], replica["oldest_segment_ms"]) == (7, THEN + 5000)
    assert "last_epoch" not in replica
    assert "unclean" not in result.out  # it was on by default


@pytest.mark.parametrize(
    ("tail", "torn"),
    [
        (encode_batch(20, Batch(10, 2, THEN))[:150], True),
        (encode_batch(20, Batch(10, 2, THEN))[:20], True),
        (encode_batch(3, Batch(10, 2, THEN)), True),
        (b"not a log at all " * 20, True),
        (bytes(5000), False),
    ],
    ids=["half a batch", "half a header", "a falling offset", "text", "padding"],
)
def test_a_log_ends_at_its_last_whole_batch(host, take, tail, torn):
    directory = host.log("t-0", [Batch(10, 1, THEN), Batch(10, 1, THEN)])
    with (directory / FIRST).open("ab") as log:
        log.write(tail)
    result = take().expect(0)
    assert (only_replica(result)["end_offset"], only_replica(result)["last_epoch"]) == (20, 1)
    assert (f"{FIRST}: byte {2 * BATCH_SIZE}" in result.err) == torn


@pytest.mark.parametrize(
    "index",
    [None, b"", os.urandom(4001), struct.pack(">iiii", 5, 333, 900, 10**6)],
    ids=["none", "empty", "noise", "wrong"],
)
def test_a_bad_index_changes_nothing(host, take, index):
    path = host.log("t-0", [Batch(2, 0, THEN)] * 50) / "00000000000000000000.index"
    path.unlink()
    if index is not None:
        path.write_bytes(index)
    assert only_replica(take().expect(0))["end_offset"] == 100


def test_it_says_when_it_had_to_read_every_header(host, take):
    directory = host.log("t-0", [Batch(1, 0, THEN)] * 6000)
    assert "index" not in take().expect(0, "1.2 MB", " B were read").err
    (directory / "00000000000000000000.index").unlink()
    take().expect(0, "every header was read in 1 segment")


def test_a_running_broker_is_known_by_its_lock(host, take):
    with (host.disks[1] / ".lock").open("w") as lock:
        assert not take().expect(0).json["running"]
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert take().expect(0, "broker 7 is running").json["running"]


@pytest.mark.parametrize(
    ("file", "content", "place"),
    [
        ("t-0/partition.metadata", "version: 0\ntopic_id: short", "line 2"),
        ("t-0/leader-epoch-checkpoint", "0\n2\n1 0\n", "line 4"),
        ("replication-offset-checkpoint", "0\n1\nt zero 5\n", "line 3"),
        ("cleaner-offset-checkpoint", "\0\0\0\0", "line 1"),
    ],
)
def test_a_damaged_small_file_is_named_with_its_line(host, take, file, content, place):
    host.log("t-0", [Batch(4, 0, THEN)])
    (host.disks[0] / file).write_text(content)
    result = take().expect(0, f"{file}: {place}")
    assert (only_replica(result)["end_offset"], len(result.json["warnings"])) == (4, 1)


def test_an_oversized_checkpoint_is_named_and_left_out(host, take):
    with (host.disks[0] / "replication-offset-checkpoint").open("w") as file:
        file.truncate(10**10)
    take().expect(0, "replication-offset-checkpoint: larger than the limit")


def test_a_disk_or_log_that_cannot_be_read_is_marked(host, take):
    os.mkfifo(host.log("t-0") / f"{5:020}.log")
    shutil.rmtree(host.disks[1])
    found = take().expect(1, "incomplete", "disk-2", "05.log").json
    assert [bool(disk["unreadable"]) for disk in found["dirs"]] == [False, True]
    assert "not a regular file" in found["replicas"][0]["unreadable"]


def test_logs_count_without_meta_properties_if_the_broker_is_named(zkadmin, host, take):
    for disk in range(2):
        host.log(f"t-{disk}", disk=disk)
        (host.disks[disk] / "meta.properties").unlink()
    zkadmin("inventory", *host.disks).expect(2, "no meta.properties", "server.properties")
    assert take().expect(0).json["broker"] == 7


def test_paths_that_are_not_one_brokers_are_refused(zkadmin, tmp_path, host):
    other = Host(tmp_path, 8)
    zkadmin("inventory", host.disks[0], other.disks[0]).expect(2, "broker 7", "broker 8")
    zkadmin("inventory", "nowhere").expect(2, "nowhere", "server.properties")
    zkadmin("inventory", host.disks[0].parent).expect(2, "no meta.properties")
    zkadmin("inventory", host.disks[0] / "meta.properties").expect(2, "no log.dirs")
    for content, cause in (
        ("version=1\nnode.id=8\n", "KRaft"),
        ("version=0\nbroker.id=x\n", "line 2"),
        ("", "broker.id"),
    ):
        (other.disks[0] / "meta.properties").write_text(content)
        zkadmin("inventory", other.properties, "-o", "out.json").expect(2, "meta.properties", cause)
    assert not (tmp_path / "out.json").exists()


def test_server_properties_is_read_as_kafka_reads_it(zkadmin, host):
    first, second = host.disks
    host.properties.write_text(
        f"log.dir=/unused\r\nlog.dirs = {first} ,\\\r\n  {second}/ \r\nlog.retention.ms=${{vault:x}}\r\n"
    )
    found = json.loads(zkadmin("inventory", host.properties, first).expect(0).out)
    assert [disk["path"] for disk in found["dirs"]] == [str(first), str(second)]
    assert "log.retention.ms" not in [setting["key"] for setting in found["settings"]]
