"""What `cancel` and `rollback` have to leave, and in which state they leave it."""

import time

import pytest

from kafka.steps import MIN_ISR, ONE_IS_ENOUGH, REQUEST, copied, in_production, wait_for_isr, write_plan
from rig import wait_until
from support.remedies import commands_in, paste

pytestmark = pytest.mark.soak

MB = 1_000_000


@in_production("3.9.2")
def test_a_copy_that_cancel_leaves_keeps_its_throttle(zkadmin, kafka, topic, ledger, login):
    """Broker 2 has caught up and broker 3 still copies, when the only original is lost. Partition 1 can go back."""
    kafka.make_controller(2)
    kafka.create_topic(topic, {0: [1], 1: [2]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 60_000, size=50_000)
    plan = write_plan(zkadmin, topic, {0: [2, 3], 1: [2, 3]})
    run = zkadmin.start("execute", plan, "--throttle", "200K", "--yes", *login)
    run.wait_until(lambda: copied(kafka, topic, 3), "the copy to begin")
    run.kill()
    for n, side in ((1, "leader"), (2, "follower")):
        rates = kafka.configs()[f"brokers/{n}"]
        kafka.set_config(f"brokers/{n}", rates | {f"{side}.replication.throttled.rate": str(100 * MB)})
    wait_until(lambda: kafka.states(topic)[0].isr == {1, 2}, "broker 2 to catch up")
    kafka.take_down(1)
    wait_for_isr(kafka, topic, {2})

    zkadmin("cancel", "--yes", *login).expect(1, f"{topic}-0")
    assert kafka.assignment(topic)[1] == [2]
    before = kafka.brokers[3].bytes_of(topic)[0]
    time.sleep(12)  # a whole quota window
    assert before < kafka.brokers[3].bytes_of(topic)[0] < 30 * MB
    ledger.fill(topic, 10)
    ledger.read_back()


@in_production("3.9.2")
def test_cancel_does_not_wait_for_an_original_that_has_stopped(zkadmin, kafka, topic, ledger, login):
    """The partition has just arrived, and a large one keeps their batch open."""
    large, other = f"{topic}-large", f"{topic}-other"
    kafka.start_brokers(7)
    kafka.create_topic(topic, {0: [1, 7, 3]})
    kafka.create_topic(large, {0: [1, 3]})
    kafka.create_topic(other, {0: [7, 1]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 10)
    ledger.fill(large, 30_000, size=50_000)
    plan = zkadmin.plan({(topic, 0): [2, 7, 3], (large, 0): [2, 3]})
    run = zkadmin.start("execute", plan, "--throttle", "200K", "--yes", *login)
    run.wait_until(lambda: [row["topic"] for row in kafka.read(REQUEST).get("partitions", [])] == [large], "an arrival")
    kafka.brokers[7].shut_down()

    result = zkadmin("cancel", "--yes", "--max-wait", "40s", *login).expect(1, f"{topic}-0")
    assert run.wait().code != 0
    assert (kafka.assignment(large), kafka.zk.exists(REQUEST)) == ({0: [1, 3]}, None)
    ledger.fill(topic, 10)

    cure = next(command for command in commands_in(result.text) if "--topics" in command)
    paste(zkadmin, cure).expect(0)
    assert (set(kafka.assignment(topic)[0]), kafka.assignment(other)) == ({1, 2, 3}, {0: [7, 1]})
    ledger.read_back()


@in_production("1.1.1")
def test_rollback_brings_back_a_weaker_guarantee_or_a_lower_limit_only_with_leave(zkadmin, kafka, topic, ledger, login):
    entity, limit, large = f"topics/{topic}", "max.message.bytes", 200_000
    old, raised = {MIN_ISR: "1", limit: "100000"}, {MIN_ISR: "2", limit: "900000"}
    kafka.create_topic(topic, {0: [1, 2, 3]}, old)
    zkadmin("snapshot", "-o", "before.json").expect(0)
    kafka.set_config(entity, raised)
    wait_until(lambda: ledger.refusal(topic, large) is None, "the new limit to hold")
    rollback = ("rollback", "before.json", "--yes", *login)

    zkadmin(*rollback).expect(1, "--allow-data-loss", "--allow-downtime")
    assert kafka.configs()[entity] == raised
    zkadmin(*rollback, "--allow-data-loss").expect(1, "--allow-downtime")
    assert kafka.configs()[entity] == raised | {MIN_ISR: "1"}
    assert ledger.refusal(topic, large) is None
    zkadmin(*rollback, "--allow-downtime").expect(0)
    assert kafka.configs()[entity] == old
    ledger.read_back()
