"""Before a run the brokers are asked once, and a dry run of a large plan stays short."""

import pytest

from support.brokers import LOG_DIRS, ScriptedBrokers
from support.runs import FOO1_0


@pytest.mark.parametrize("command", ["execute", "rebalance"])
def test_the_log_directories_are_asked_once_before_a_run(zkadmin, foo, command):
    plan = [zkadmin.plan({FOO1_0: [3, 5]})] if command == "execute" else []
    with ScriptedBrokers(foo) as brokers:
        zkadmin(command, *plan, "--dry-run", "--over", "0").expect(0)
        # The second is the dry run's own, which books each batch on the disks.
        assert [broker.requests.count(LOG_DIRS) for broker in brokers] == [2] * 6


def test_a_long_dry_run_is_summed_up(zkadmin, foo):
    partitions = 250
    foo.add_topic("wide", {number: [1, 2] for number in range(partitions)})
    words = ("execute", zkadmin.plan({("wide", number): [5, 6] for number in range(partitions)}), "--batch", "1")
    shown = zkadmin(*words, "--dry-run").expect(0, "more transactions", f"batches in all: {partitions} to copy")
    assert 1000 <= len(shown.out.splitlines()) < 1050
    assert zkadmin(*words, "--dry-run", "--json").expect(0).out.count("/admin/reassign_partitions") >= partitions
