"""`snapshot`: what the file holds, and how it is kept."""

import json
import stat

import pytest
from kazoo.security import make_acl, make_digest_acl

from support.cluster import OLD, REQUEST, round_robin, state_path
from support.program import PROGRAM
from support.runs import FOO1_0, both_eras, start_held, untouched
from support.snapshots import contents, saved_znodes

SCRAM = "salt=c2FsdA==,stored_key=VERYSECRET,server_key=ALSOSECRET,iterations=4096"
PRIVATE = [make_digest_acl("kafka", "secret", all=True)]


@pytest.fixture
def take(zkadmin, foo):
    def take(*options, code=0):
        result = zkadmin("snapshot", "-o", "saved.json", *options).expect(code)
        return result, saved_znodes(zkadmin.directory / "saved.json")

    return take


def test_it_holds_each_znode_byte_for_byte(zkadmin, foo, take):
    foo.put("/kafka-acl/Topic/foo1", {"version": 1, "acls": []})
    foo.put("/kafka-acl-extended/prefixed/Topic/fo", {"version": 1, "acls": []})
    foo.put("/config/users/ana/clients/app", {"version": 1, "config": {"producer_byte_rate": "1"}})
    foo.put("/config/clients/empty", b"")
    foo.put("/config/clients/odd", 'nul \0, quote ", é and \x1b')
    foo.put("/config/clients/latin", b"caf\xe9\0\xff")
    foo.set_config("brokers/1", {"ssl.key.password": "encryptedPassword:abc,salt:def"})
    with untouched(foo):
        _, saved = take()

    def data(row):
        return bytes(row["bytes"]) if "bytes" in row else None if row["data"] is None else row["data"].encode()

    live = contents(foo)
    assert {path: data(row) for path, row in saved.items()} == {path: live[path] for path in saved}
    parents = {path for path in live if "/partitions" in path and not path.endswith("/state")}
    assert live.keys() - saved.keys() - parents == {"/isr_change_notification", "/log_dir_event_notification"}
    assert (saved["/admin"]["data"], saved["/config/clients/empty"]["data"]) == (None, "")
    now = foo.exists("/controller_epoch")
    assert saved["/controller_epoch"]["stat"] == [now.version, now.czxid, now.mzxid, now.ctime, now.mtime]
    assert saved["/brokers/topics"]["acl"] == [{"scheme": "world", "id": "anyone", "permissions": 31}]
    assert saved["/brokers/ids/1"]["ephemeral"]
    assert stat.S_IMODE((zkadmin.directory / "saved.json").stat().st_mode) == 0o600


def test_it_stands_in_for_zookeeper(zkadmin, foo, take):
    foo.set_state(FOO1_0, isr=[3])
    take()
    live, saved = (zkadmin("describe", "--json", *words).json for words in ([], ["--snapshot", "saved.json"]))
    assert saved["brokers"] == live["brokers"]


def test_credentials_need_all_and_quotas_do_not(zkadmin, foo, take):
    foo.set_config("users/ana", {"SCRAM-SHA-256": SCRAM, "consumer_byte_rate": "1024"})
    foo.put("/config/users/broken", '{"config":{"SCRAM-SHA-512":"VERYSECRET')
    foo.put("/delegation_token/tokens/t1", '{"tokenId":"VERYSECRET"}')
    foo.put("/consumers/old/offsets/foo1/0", "7")
    result, saved = take("--json")
    assert "SECRET" not in (zkadmin.directory / "saved.json").read_text()
    assert json.loads(saved["/config/users/ana"]["data"])["config"] == {"consumer_byte_rate": "1024"}
    users = ["/config/users/ana", "/config/users/broken"]
    assert result.json["left_out"] == [*users, "/consumers", "/delegation_token/tokens"]

    result, saved = take("--all", "--json")
    assert SCRAM in saved["/config/users/ana"]["data"]
    assert "/delegation_token/tokens/t1" in saved
    assert result.json["left_out"] == ["/consumers"]
    assert "SECRET" not in result.text


def test_what_kafka_hides_is_named(zkadmin, foo, take):
    foo.put("/config/users")
    foo.zk.set_acls("/config/users", PRIVATE)
    result, saved = take("--quiet")
    assert "/config/users" in result.err
    assert saved["/config/users"] == {"path": "/config/users", "denied": True}
    take("--all", code=3)


def test_without_the_brokers_configs_it_is_incomplete(foo, take):
    foo.zk.set_acls("/config/brokers", PRIVATE)
    result, saved = take(code=3)
    result.expect(3, "incomplete", "/config/brokers", "--config")
    assert saved["/config/brokers"] == {"path": "/config/brokers", "denied": True}


def test_an_incomplete_snapshot_fails_and_pushes_out_no_whole_one(zkadmin, foo):
    zkadmin("snapshot", "--dir", "kept", "--keep", 1).expect(0)
    foo.zk.set_acls(state_path(FOO1_0), [make_acl("world", "anyone", write=True)])
    zkadmin("snapshot", "--dir", "kept", "--keep", 1).expect(3, state_path(FOO1_0), "incomplete")
    assert len(list((zkadmin.directory / "kept").iterdir())) == 2


def test_a_malformed_topic_is_saved_with_its_states(foo, take):
    foo.put("/brokers/topics/foo1", "{oops")
    _, saved = take()
    assert saved["/brokers/topics/foo1"]["data"] == "{oops"
    assert state_path(FOO1_0) in saved


@both_eras
def test_moves_in_flight_and_the_open_run_are_recorded(zkadmin, plan, controller, take):
    start_held(zkadmin, controller, "execute", plan, "--batch", 2)
    result, saved = take("--json")
    assert result.json["moving"] == sorted(f"{topic}-{number}" for topic, number in controller.moving)
    assert {REQUEST, "/zkadmin/run"} <= saved.keys()
    assert any(path.startswith("/zkadmin/configs/") for path in saved)
    assert any(path.startswith("/zkadmin/runs/") and "/body-" in path for path in saved)


@pytest.mark.parametrize("era", [OLD])
def test_a_union_is_never_saved_without_its_request(zkadmin, foo, controller):
    foo.add_topic("bulk", round_robin(300, 2, [1, 2]))
    running = [zkadmin.start("snapshot", "-o", f"{n}.json") for n in range(3)]
    targets = [[5, 6], [3, 4]]
    while any(process.running for process in running):
        controller.submit({FOO1_0: targets[0]})
        controller.wait_until_idle()
        targets.reverse()
    for n, process in enumerate(running):
        process.wait().expect(0)
        head = json.loads((zkadmin.directory / f"{n}.json").read_text())
        topic = json.loads(saved_znodes(zkadmin.directory / f"{n}.json")["/brokers/topics/foo1"]["data"])
        assert len(topic["partitions"]["0"]) == 2 or head["moving"] == ["foo1-0"] or head["unsettled"]


def test_it_costs_one_request_for_each_partition(zkadmin, foo, proxy):
    foo.add_topic("bulk", round_robin(2000, 2, [1, 2]))
    zkadmin("snapshot", "-o", "saved.json", "--zookeeper", proxy.address).expect(0)
    assert 2000 < proxy.requests < 2150


def test_rotation_deletes_only_its_own_oldest(zkadmin, foo):
    def take():
        return zkadmin.directory / zkadmin("snapshot", "--dir", "a/b/", "--keep", 2).expect(0).out.strip()

    first = take()
    strangers = [first.with_name(name) for name in ("notes.json", f"{first.name}.bak", f"{first.stem}-gold.json")]
    for path in strangers:
        path.write_bytes(first.read_bytes())
    lookalike = first.with_name(f"zkadmin-{foo.id}-20010101T000000.000Z.json")
    lookalike.write_text("not a snapshot")
    link = first.with_name(f"zkadmin-{foo.id}-20020101T000000.000Z.json")
    link.symlink_to(strangers[0])
    newest = [take(), take(), take()][1:]
    foo.put("/cluster/id", {"version": "1", "id": "founded-on/an empty*one"})
    others = [take(), take(), take()][1:]
    assert set(first.parent.iterdir()) == {*strangers, lookalike, link, *newest, *others}


def test_a_write_that_runs_out_of_room_leaves_the_previous_snapshot_whole(zkadmin, foo):
    (zkadmin.directory / "kept").mkdir()
    for destination in (["-o", "kept/saved.json"], ["--dir", "kept", "--keep", 1]):
        zkadmin("snapshot", *destination).expect(0)
        before = {path: path.read_bytes() for path in (zkadmin.directory / "kept").iterdir()}
        limited = ["-c", 'trap "" XFSZ; ulimit -f 2; exec "$@"', "sh", PROGRAM, "snapshot", *destination]
        zkadmin(*limited, program="/bin/sh").expect(1, "cannot write")
        assert {path: path.read_bytes() for path in (zkadmin.directory / "kept").iterdir()} == before
    zkadmin("snapshot", "-o", "/dev/full").expect(1, "no space")


def test_it_goes_to_a_pipe_but_not_to_a_terminal(zkadmin, foo):
    text = zkadmin("snapshot").expect(0).out
    zkadmin("describe", "--snapshot", "-", stdin=text).expect(0)
    zkadmin("snapshot", terminal=True).expect(2, "-o FILE")


def test_a_snapshot_is_private_even_if_the_file_that_it_replaces_was_not(zkadmin, foo, tmp_path):
    (tmp_path / "old.json").touch(0o644)
    (tmp_path / "link").symlink_to("old.json")
    zkadmin("snapshot", "-o", "link").expect(0)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "old.json").stat().st_mode & 0o777 == 0o600
