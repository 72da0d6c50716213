"""`snapshot --data-dir` on made-up files: fuzzy snapshots, epochs, gaps and damage."""

import gzip
import json
import os
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from rig.zookeeper_files import History
from support.histories import ROOT, add_cluster, add_topic, begin_history, config
from support.snapshots import saved_znodes

FOO, EPOCH = "/brokers/topics/foo", "/controller_epoch"


@pytest.fixture
def history(tmp_path):
    return begin_history(tmp_path / "data")


@pytest.fixture
def take(zkadmin):
    def take(*words, code=0, says=()):
        path = zkadmin.directory / "saved.json"
        path.unlink(missing_ok=True)
        result = zkadmin("snapshot", "--data-dir", "data", "-o", path, *words).expect(code, *says)
        assert path.exists() == (code == 0)
        assert ("warning" in result.err) <= bool(says)
        return saved_znodes(path) if code == 0 else None

    return take


def count_to(history, last):
    """Raises the controller's epoch step by step, and gives the last zxid."""
    for number in range(int(history.znodes[ROOT + EPOCH].data) + 1, last + 1):
        history.put(ROOT + EPOCH, number)
    return history.zxid


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


def test_a_moment_is_a_zxid_or_a_time(zkadmin, history, take):
    zxid, ms = count_to(history, 3), history.ms
    count_to(history, 5)
    history.save_log(padding=10000)
    time = datetime.fromtimestamp(ms / 1000, UTC)
    in_oslo = (time + timedelta(milliseconds=999)).astimezone(timezone(timedelta(hours=1)))
    for when in (hex(zxid), zxid, time.strftime("%Y-%m-%dT%H:%M:%SZ"), in_oslo.isoformat()):
        assert take("--at", when)[EPOCH]["data"] == "3"
        assert json.loads((zkadmin.directory / "saved.json").read_text())["taken_ms"] == ms
    assert take()[EPOCH]["data"] == take("--at", "2030-01-01T00:00:00Z")[EPOCH]["data"] == "5"
    take("--at", hex(history.zxid + 1), code=2, says=["the logs end at " + hex(history.zxid)])
    take("--at", "0x5", code=2, says=["reach back only to"])
    take("--at", "2020-01-01T00:00:00Z", code=2, says=["before the first transaction"])


@pytest.mark.parametrize("when", ["2027-01-02T08:15:00", "2027-02-30T08:15:00Z", "1a", "0x", "-1", "9" * 20])
def test_a_bad_moment_is_refused(history, take, when):
    take(f"--at={when}", code=2, says=["--at", "neither a zxid nor a time"])


def test_options_that_do_not_fit(zkadmin, history):
    zkadmin("snapshot", "--at", "0x1").expect(2, "--at needs --data-dir")
    zkadmin("snapshot", "--data-dir", "data", "--zookeeper", "127.0.0.1:1").expect(2, "contradict")
    zkadmin("snapshot", "--data-dir", ".").expect(2, "no snapshot.ZXID or log.ZXID")
    zkadmin("changes").expect(2, "needs --data-dir")


def test_the_folders_may_be_apart_or_repeated(zkadmin, history, take):
    count_to(history, 3)
    log = history.save_log()
    assert take("--data-dir", "data/version-2/")[EPOCH]["data"] == "3"
    (zkadmin.directory / "a,b").mkdir()
    moved = log.rename(zkadmin.directory / "a,b" / log.name)
    take(code=2, says=["dataLogDir"])
    assert take("--data-dir", "a,b")[EPOCH]["data"] == "3"
    zkadmin("snapshot", "--data-dir", "a,b").expect(2, "give the dataDir")
    log.write_bytes(moved.read_bytes())
    take("--data-dir", "a,b", code=2, says=["two files of one name"])


def test_a_snapshot_alone_is_taken_only_by_name(history, take):
    take(code=2, says=[f"--at {history.zxid:#x}"])
    assert FOO in take("--at", hex(history.zxid), says=["warning", "no log goes on from it"])


def test_logs_from_the_first_start_need_no_snapshot(tmp_path, take):
    history = History(tmp_path / "data", epoch=0)
    add_cluster(history)
    history.save_log()
    assert FOO in take()


def test_ephemerals_go_with_their_session_and_a_failed_multi_does_nothing(history, take):
    for broker in (7, 8):
        history.session = broker
        history.put(f"{ROOT}/brokers/ids/{broker}", {"host": "127.0.0.1", "port": 1}, ephemeral=True)
    history.save_snapshot()
    before = history.failed_multi(ROOT + EPOCH)
    history.close_session()
    history.save_log()
    assert take("--at", before)["/brokers/ids/8"]["ephemeral"]
    assert take().keys() & {"/brokers/ids/7", "/brokers/ids/8", EPOCH} == {"/brokers/ids/7", EPOCH}


def test_a_deletion_that_a_snapshot_hides_is_not_taken_for_the_past(history, take):
    """The server had written the parent when the child went, so no zxid in the file shows it."""
    oldest = next(history.directory.iterdir())
    begun = count_to(history, 2)
    fuzzy = history.copy()
    wanted = history.failed_multi("/none")
    history.delete(f"{ROOT}/config/topics/foo")
    del fuzzy[f"{ROOT}/config/topics/foo"]
    history.save_snapshot(begun, fuzzy)
    history.save_log()
    assert "/config/topics/foo" in take("--at", wanted)
    oldest.unlink()
    take("--at", wanted, code=2, says=[f"reach back only to {history.zxid:#x}"])
    assert "/config/topics/foo" not in take()


def test_nor_is_an_acl(history, take):
    wanted = count_to(history, 2)
    history.set_acl(ROOT + EPOCH, "sasl", "kafka")
    history.save_snapshot(wanted)
    history.save_log()
    assert take()[EPOCH]["acl"][0]["id"] == "kafka"
    history.directory.joinpath(min(os.listdir(history.directory), key=lambda name: (name[0] != "s", name))).unlink()
    take("--at", wanted, code=2, says=["reach back only to"])


@pytest.mark.parametrize("seed", range(4))
def test_every_moment_around_a_fuzzy_snapshot_is_exact(history, take, seed):
    """The snapshot is written as a server writes it: znode by znode, while writes go on."""
    chance, top, truth, fuzzy = random.Random(seed), f"{ROOT}/kafka-acl", {}, {}

    def write():
        path = top + "".join(f"/{chance.choice('ab')}" for _ in range(chance.randint(1, 3)))
        if path in history.znodes and chance.random() < 0.5:
            history.delete(path)
        else:
            history.put(path, chance.randrange(1000))
        truth[history.zxid] = history.copy()

    def visit(path):
        if path not in history.znodes:
            return
        fuzzy[path] = history.copy()[path]
        children = [each for each in history.znodes if each and each.rpartition("/")[0] == path]
        for child in children:
            for _ in range(2 * child.startswith(top)):
                write()
            visit(child)

    for _ in range(15):
        write()
    begun = history.zxid
    visit("")
    write()
    history.save_snapshot(begun, fuzzy)
    history.save_log()
    for zxid, znodes in truth.items():
        if zxid >= begun:
            saved = {ROOT + path: row["stat"][:3] for path, row in take("--at", zxid).items() if "kafka-acl" in path}
            stats = {path: [node.version, node.created[0], node.changed[0]] for path, node in znodes.items()}
            assert saved == {path: stat for path, stat in stats.items() if "kafka-acl" in path}


def test_epochs_follow_each_other(history, take):
    count_to(history, 2)
    history.new_epoch()
    history.save_snapshot().unlink()
    first = count_to(history, 3)
    history.save_log()
    history.new_epoch()
    history.new_epoch()
    count_to(history, 4)
    history.save_log()
    assert [take(*words)[EPOCH]["data"] for words in (["--at", first - 1], ["--at", first], [])] == ["2", "3", "4"]


@pytest.mark.parametrize("lost", ["in an epoch", "the end of an epoch", "the start of an epoch"])
def test_a_gap_is_an_error(history, take, lost):
    last = count_to(history, 3)
    history.save_log()
    if lost == "the start of an epoch":
        history.new_epoch()
    count_to(history, 5)
    history.save_log().unlink()
    if lost == "the end of an epoch":
        history.new_epoch()
    count_to(history, 7)
    after = history.save_log()
    take(code=2, says=["a gap in the zxids", after.name, f"--at {last:#x}"])
    assert take("--at", last)[EPOCH]["data"] == "3"
    history.save_snapshot()
    assert take()[EPOCH]["data"] == "7"


def test_a_snapshot_that_was_sent_to_a_follower_shows_a_gap(history, take):
    count_to(history, 2)
    history.save_log()
    add_topic(history, "missed")
    history.save_log().unlink()
    history.new_epoch()
    sent = history.save_snapshot()
    count_to(history, 3)
    history.save_log()
    assert "/brokers/topics/missed" in take()
    take("--at", (1 << 32) + 1000, code=2, says=["a gap in the zxids", sent.name])


def test_logs_that_end_inside_a_snapshot_are_an_error(history, take):
    last = count_to(history, 2)
    history.save_log()
    count_to(history, 4)
    newest = history.save_snapshot(last)
    take(code=2, says=[newest.name, "the logs end at", f"--at {last:#x}"])


@pytest.mark.parametrize("padding", [0, 9000])
def test_a_torn_tail_is_left_out_and_told(history, take, padding):
    count_to(history, 4)
    log = history.save_log()
    whole = log.read_bytes()
    record = (len(whole) - 16) // 3
    for cut in (1, 10, record - 13, record - 6):
        log.write_bytes(whole[:-cut] + bytes(padding))
        assert take(says=["warning", log.name, f"at byte {len(whole) - record}", "torn"])[EPOCH]["data"] == "3"


@pytest.mark.parametrize("offset", [5, 8, 10, 40], ids=["checksum", "huge length", "length", "body"])
def test_damage_within_a_log_is_not_taken_for_its_end(history, take, offset):
    first = count_to(history, 2)
    count_to(history, 6)
    log = history.save_log(padding=9000)
    place = 16 + (log.stat().st_size - 9000 - 16) // 5
    flip(log, place + offset)
    take(code=2, says=[log.name, f"at byte {place}", "damaged", f"--at {first:#x}"])
    assert take("--at", first)[EPOCH]["data"] == "2"
    history.save_snapshot()
    assert take(says=["warning", "nothing from there was needed"])[EPOCH]["data"] == "6"


def test_a_foreign_log_is_named(history, take):
    count_to(history, 2)
    history.save_log()
    foreign = history.directory / f"log.{history.zxid + 1:x}"
    foreign.write_text("2027-01-02 INFO this is no transaction log\n")
    take(code=2, says=[foreign.name, "at byte 0", "does not begin as"])
    foreign.write_bytes(b"")
    assert take()[EPOCH]["data"] == "2"


def oversize(path):
    os.truncate(path, 3 * 10**9)


SNAPSHOT_DAMAGE = {
    "cut short": lambda path: os.truncate(path, 300),
    "checksum": lambda path: flip(path, path.read_bytes().index(b"retention")),
    "does not begin as": lambda path: path.write_text("a text of some length"),
    "cannot be unpacked": lambda path: path.write_bytes(gzip.compress(path.read_bytes())[:-30]),
    "larger than the limit": oversize,
}


@pytest.mark.parametrize("cause", SNAPSHOT_DAMAGE)
def test_an_older_snapshot_stands_in_for_a_damaged_one(history, take, cause):
    oldest = next(history.directory.iterdir())
    history.put(f"{ROOT}/config/topics/foo", config(retention_ms="5"))
    newest = history.save_snapshot()
    count_to(history, 3)
    history.save_log()
    whole = take()
    SNAPSHOT_DAMAGE[cause](newest)
    assert take(says=["warning", newest.name, cause, "passed over"]) == whole
    oldest.unlink()
    take(code=2, says=["no snapshot to start from", newest.name, cause])


def test_the_chroot_is_found_or_asked_for(history, take):
    alone = count_to(history, 2)
    add_cluster(history, "/deep/down")
    history.save_log()
    assert "id-of-kafka" in take("--at", alone)["/cluster/id"]["data"]
    take(code=2, says=["/deep/down, /kafka", "--chroot"])
    assert "id-of-deep/down" in take("--chroot", "/deep/down/")["/cluster/id"]["data"]
    take("--chroot", "/", code=3, says=["no Kafka at /", "/kafka"])
    take("--chroot", "/kafka", "--cluster-id", "other", code=1, says=["id-of-kafka"])


def test_a_deleted_cluster_is_found_with_the_moment_before(history, take):
    before = history.delete(ROOT)
    history.save_log()
    history.save_snapshot()
    take(code=3, says=["/kafka was deleted", f"--at {before:#x}"])
    assert FOO in take("--at", hex(before))
