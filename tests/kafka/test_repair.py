"""`rebalance --repair` after one of a broker's two disks has failed."""

import pytest

from kafka.history import History
from rig.kafka import spread
from support.program import parse_reassignment


def findings(zkadmin):
    result = zkadmin("check", "--ask-brokers", "yes", "--json")
    return {finding["id"]: finding for finding in result.json["findings"]}


@pytest.mark.soak
@pytest.mark.kafka("1.1.1", "3.9.2", brokers=4)
def test_a_repair_copies_exactly_the_replicas_of_the_failed_disk(zkadmin, kafka, topic, ledger):
    before = spread(16, 3, [1, 2, 3, 4])
    kafka.create_topic(topic, before, {"min.insync.replicas": "2"})
    ledger.fill(topic, 100)
    disk_of = {partition: path.parent for partition, path in kafka.brokers[4].directories_of(topic).items()}
    led_there = 3
    lost = {partition for partition, disk in disk_of.items() if disk == disk_of[led_there]}
    assert 0 < len(lost) < len(disk_of)
    assert "failed-log-dir" not in findings(zkadmin)

    with ledger.traffic(topic):
        kafka.fail_disk(4, topic, led_there)
        finding = findings(zkadmin)["failed-log-dir"]
        assert "broker 4" in finding["message"]
        assert str(disk_of[led_there]) in finding["message"]
        assert "rebalance --repair" in finding["remedy"]
        assert parse_reassignment(zkadmin("plan", "--repair").expect(0).out).keys() == {(topic, p) for p in lost}
        with History(kafka, topic) as history:
            print(zkadmin("rebalance", "--repair", "--yes").expect(0, "on a dead broker or a failed disk").text)

    after = kafka.assignment(topic)
    kafka.wait_for_placement(topic, after)
    assert len(history.replicas_added) == len(lost)
    assert all(sorted(after[p]) == [1, 2, 3] if p in lost else after[p] == before[p] for p in before)
    assert "under-replicated" not in findings(zkadmin)
    zkadmin("rebalance", "--repair", "--yes").expect(0, "nothing to repair")
    ledger.read_back()
