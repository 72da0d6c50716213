"""What `check` advises for the extra replicas that a cancelled run leaves."""

import pytest

from support.cluster import round_robin
from support.remedies import NO_SKEW, fixes_in, paste, remedies

BEFORE = round_robin(5, 3, [1, 2, 3])
TARGET = {("t", number): [4, *BEFORE[number][1:]] for number in range(4)}


@pytest.fixture
def remedy(zkadmin, cluster, controller):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", BEFORE)
    zkadmin("execute", zkadmin.plan(TARGET), "--phase", "data", "--yes").expect(0)
    zkadmin("cancel", "--yes")
    assert sorted(map(len, cluster.assignment().values())) == [3, 4, 4, 4, 4]
    return lambda: remedies(zkadmin, *NO_SKEW).get("mixed-replication-factor")


@pytest.mark.parametrize(("way", "words"), [(0, "rollback --run"), (1, "--topics t --rf 3")])
def test_each_way_ends_at_the_factor_that_the_topic_had(zkadmin, cluster, remedy, way, words):
    command = fixes_in(remedy())[way]
    assert words in command
    paste(zkadmin, command).expect(0)
    assert set(map(len, cluster.assignment().values())) == {3}


def test_the_record_still_counts_after_another_run(zkadmin, cluster, remedy):
    cluster.add_topic("u", {0: [1]})
    zkadmin("execute", zkadmin.plan({("u", 0): [2]}, "other.json"), "--yes").expect(0)
    assert "--topics t --rf 3" in remedy()


def test_a_run_is_not_blamed_for_what_was_changed_since(cluster, remedy):
    cluster.place(("t", 4), [1, 2])
    assert "rollback" not in remedy()
