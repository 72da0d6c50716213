"""Kafka 0.10.0 has no cluster id, no /config/brokers and no throttles."""

from support.runs import TARGET


def test_a_move_works_and_warns_that_the_throttle_may_not(zkadmin, foo, controller, plan):
    for path in ("/cluster/id", "/cluster", "/config/brokers"):
        foo.delete(path)
    zkadmin("execute", plan, "--yes").expect(0, "older than 0.10.1")
    assert foo.assignment() == TARGET
