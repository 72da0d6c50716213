"""A full disk, `--disks-of` and `--drain ID:DIR` on small file systems. What lies where is read from those."""

import os
import shutil
from collections import Counter

import pytest

from kafka.steps import ONE_IS_ENOUGH, in_production
from rig import wait_until
from rig.kafka import PATIENCE
from support.disks import plan_with_dirs

pytestmark = [pytest.mark.soak, pytest.mark.skipif(os.geteuid() != 0, reason="to mount a small disk needs root")]

MB = 1_000_000
SMALL, PARTITIONS = 21, 8


@in_production("1.1.1", "3.9.2")
def test_a_disk_is_evened_drained_and_relieved_first(zkadmin, kafka, kafka_version, topic, ledger, login):
    """Other files fill the disks. Kafka 1.1 cannot tell of those, so there a small --capacity does."""
    kafka.broker(SMALL).configure({"log.segment.delete.delay.ms": "500"})
    kafka.start_with_small_disks(SMALL, 100 * MB, 100 * MB)
    broker, tells_sizes = kafka.brokers[SMALL], kafka_version == "3.9.2"
    first, second = broker.log_dirs
    kafka.create_topic(topic, {p: [SMALL] for p in range(PARTITIONS)}, ONE_IS_ENOUGH)
    ledger.fill(topic, 5000, size=50_000)
    now = ("--yes", "--over", "0", *login)

    def capacity(megabytes):
        return () if tells_sizes else ("--capacity", f"1-3:10G,{SMALL}:{megabytes}M")

    def disks():
        return Counter(path.parent for path in broker.directories_of(topic).values())

    def await_deletions():
        wait_until(lambda: not [*first.glob("*-delete"), *second.glob("*-delete")], "old files to go", PATIENCE)

    def fill_first_disk():
        moves = {(topic, p): {SMALL: first} for p in range(PARTITIONS)}
        zkadmin("execute", plan_with_dirs(zkadmin, moves), *now).expect(0)
        await_deletions()
        (first / "dump").write_bytes(bytes(50 * MB))

    fill_first_disk()
    if tells_sizes:
        assert f"`zkadmin rebalance --disks-of {SMALL}" in zkadmin("check", *login).text
    zkadmin("rebalance", "--disks-of", SMALL, *now).expect(0)
    await_deletions()
    assert disks() == {first: 4, second: 4}
    assert "85% full" not in zkadmin("check", *login).text

    (first / "dump").unlink()
    (second / "dump").write_bytes(bytes(57 * MB))
    with ledger.traffic(topic):
        drain = zkadmin("rebalance", "--drain", f"{SMALL}:{first}/", *now, *capacity(72))
    drain.expect(0, f"{first} of broker {SMALL} is empty")
    await_deletions()
    assert [path for path in first.iterdir() if path.is_dir()] == []
    assert disks() == {second: 6}
    zkadmin("rollback", "--run", "last", *now).expect(0)
    assert disks() == {first: 4, second: 4}

    (second / "dump").unlink()
    fill_first_disk()
    run = zkadmin.start("rebalance", "--disks", "--topics", topic, "--throttle", "5M", *now, *capacity(90))
    run.wait_for(r"copying \d+ partition")
    assert disks()[second] > 0
    run.wait().expect(0, "is relieved first")
    await_deletions()
    assert shutil.disk_usage(first).used < 80 * MB
    assert "No space left" not in broker.log.read_text()
    ledger.read_back()
