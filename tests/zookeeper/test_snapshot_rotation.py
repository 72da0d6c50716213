"""Cron's snapshots after a collapse."""

import pytest

COLLAPSES = {
    "topics": lambda cluster: [cluster.delete_topic(topic) for topic in ("foo1", "foo2")],
    "configs": lambda cluster: cluster.delete("/config/topics"),
    "ACLs": lambda cluster: cluster.delete("/kafka-acl"),
}


@pytest.mark.parametrize("what", COLLAPSES)
def test_the_last_good_snapshot_is_never_pruned(zkadmin, foo, what):
    def cron():
        return zkadmin("snapshot", "--dir", "backups", "--keep", 2, "--quiet")

    def saved():
        return sorted(path.name for path in (zkadmin.directory / "backups").iterdir())

    foo.set_config("topics/foo1", {"retention.ms": "-1"})
    foo.put("/kafka-acl/Topic/foo1", {"version": 1, "acls": []})
    assert [cron().expect(0).text for _ in range(3)] == [""] * 3
    good = saved()[-1]

    COLLAPSES[what](foo)
    cron().expect(1, f"{what} fell from", good)
    for _ in range(3):
        cron().expect(0, good, "stays until you delete it")
    assert len(saved()) == 3 and saved()[0] == good
