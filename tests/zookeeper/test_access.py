"""ACLs, quotas and SCRAM users in `diff`, `check --baseline` and `rollback`."""

import json

import pytest

from support.runs import untouched

SECRET = "salt=c2FsdHk=,stored_key=czNjcmV0,server_key=aHVzaA==,iterations=4096"
LITERAL, PREFIXED = "/kafka-acl/Topic/foo1", "/kafka-acl-extended/prefixed/TransactionalId/pay"
ANA = {"SCRAM-SHA-256": SECRET, "consumer_byte_rate": "5000"}
ROLLBACK = ("rollback", "old.json", "--yes")


def acl(*users):
    rules = [
        {"principal": f"User:{user}", "permissionType": "Allow", "operation": "Read", "host": "*"} for user in users
    ]
    return {"version": 1, "acls": rules}


def notices(cluster, folder):
    return [cluster.get(f"{folder}/{name}").decode() for name in cluster.children(folder)]


@pytest.fixture
def secured(zkadmin, foo):
    """With old.json, which has credentials, and usual.json."""
    for folder in ("/kafka-acl", "/kafka-acl-extended/prefixed"):
        for kind in ("Cluster", "Group", "Topic"):
            foo.put(f"{folder}/{kind}")
    for folder in ("/kafka-acl-changes", "/kafka-acl-extended-changes"):
        foo.put(folder)
    foo.put(LITERAL, acl("ana"))
    foo.put(PREFIXED, acl("ana"))
    foo.set_config("users/ana", ANA)
    foo.set_config("clients/batch", {"producer_byte_rate": "1000000"})
    zkadmin("snapshot", "--all", "-o", "old.json").expect(0)
    zkadmin("snapshot", "-o", "usual.json").expect(0)
    return foo


@pytest.fixture
def damaged(secured):
    for path in (LITERAL, PREFIXED, "/config/users/ana"):
        secured.delete(path)
    secured.set_config("clients/batch", {"producer_byte_rate": "1"})
    return secured


@pytest.mark.parametrize("file", ["old.json", "usual.json"])
def test_nothing_differs_from_a_fresh_snapshot(zkadmin, secured, file):
    assert zkadmin("diff", file, "--json").expect(0).json["access"] == []


@pytest.mark.parametrize("file", ["old.json", "usual.json"])
def test_all_three_commands_see_it_and_nothing_comes_back_unasked(zkadmin, damaged, file):
    names = ("Topic:foo1", "TransactionalId:pay*", "users/ana", "clients/batch")
    with untouched(damaged):
        results = [
            zkadmin("diff", file).expect(0, *names, "1000000", "Allow User:ana Read"),
            zkadmin("diff", file, "--json").expect(0, *names),
            zkadmin("check", "--baseline", file).expect(1, *names, "--only acls", "--only users"),
            zkadmin("rollback", file, "--yes").expect(0, *names, "--only acls", "--only quotas", "--only users"),
        ]
    assert not any("czNjcmV0" in result.text for result in results)


def test_each_comes_back_by_its_own_word_and_is_announced(zkadmin, damaged):
    zkadmin(*ROLLBACK, "--only", "acls").expect(0)
    assert damaged.get_json(LITERAL) == damaged.get_json(PREFIXED) == acl("ana")
    assert notices(damaged, "/kafka-acl-changes") == ["Topic:foo1"]
    spellings = [json.loads(notice)["resourceType"] for notice in notices(damaged, "/kafka-acl-extended-changes")]
    assert spellings == ["TransactionalId", "TRANSACTIONAL_ID"]
    assert not damaged.exists("/config/users/ana")

    zkadmin(*ROLLBACK, "--only", "quotas").expect(0)
    assert damaged.config("users/ana") == {"consumer_byte_rate": "5000"}
    assert damaged.config("clients/batch") == {"producer_byte_rate": "1000000"}

    zkadmin("rollback", "usual.json", "--yes", "--only", "users").expect(1, "without --all")
    texts = [zkadmin(*ROLLBACK, "--only", "users", *more).expect(0).text for more in (["--dry-run", "--json"], [])]
    assert damaged.config("users/ana") == ANA
    announced = [json.loads(notice)["entity_path"] for notice in notices(damaged, "/config/changes")]
    assert announced == ["clients/batch", "users/ana", "users/ana"]
    assert "czNjcmV0" not in repr((texts, damaged.dump("/zkadmin")))
    zkadmin(*ROLLBACK, "--only", "acls,quotas,users").expect(0, "nothing to roll back")


def test_what_was_granted_since_goes_only_with_allow_downtime(zkadmin, secured):
    secured.put(LITERAL, acl("bo"))
    secured.put("/kafka-acl/Group/new", acl("bo"))
    secured.set_config("users/ana", ANA | {"SCRAM-SHA-256": "changed"})
    zkadmin(*ROLLBACK, "--only", "acls,users").expect(1, "--allow-downtime")
    assert secured.get_json(LITERAL) == acl("ana", "bo")
    assert secured.exists("/kafka-acl/Group/new")
    assert secured.config("users/ana")["SCRAM-SHA-256"] == "changed"
    zkadmin(*ROLLBACK, "--only", "acls,users", "--allow-downtime").expect(0)
    assert zkadmin("diff", "old.json", "--json").json["access"] == []


@pytest.mark.parametrize(
    ("path", "only"), [("/kafka-acl", "acls"), ("/kafka-acl-extended", "acls"), ("/config/users", "quotas,users")]
)
def test_a_lost_folder_stays_critical_until_it_is_asked_for(zkadmin, secured, path, only):
    secured.delete(path)
    with untouched(secured):
        zkadmin(*ROLLBACK).expect(1, f"--only {only}")
    zkadmin("check").expect(2, "do not restart", f"--only {only}")
    zkadmin(*ROLLBACK, "--only", only).expect(0)
    assert "lost-znode" not in zkadmin("check").text
    assert zkadmin("diff", "old.json", "--json").json["access"] == []


def test_the_columns_of_a_diff_say_which_side_is_which(zkadmin, secured):
    secured.delete_topic("foo2")
    rows = [line.split("  ") for line in zkadmin("diff", "old.json").expect(0).out.splitlines()]
    cells = [[cell.strip() for cell in row if cell] for row in rows]
    assert cells[cells.index(["topic", "now", "in snapshot"]) + 1] == ["foo2", "(absent)", "3 partitions"]
