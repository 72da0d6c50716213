"""`--throttle LOW-HIGH`, against scripted brokers whose quota window is two seconds."""

import signal

import pytest

from support.brokers import ScriptedBrokers, growing
from support.cluster import OLD
from support.disks import DIR_RATE, TWO, copying, plan_with_dirs
from support.runs import FOO1_0, RATES, TARGET, assert_at_rest, edit_config, latest_run, rates, start_held, untouched

M = 1_000_000


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            broker.settings |= {"replication.quota.window.num": "2", "replication.quota.window.size.seconds": "1"}
        yield brokers


def throttle_of(run):
    return run["throttle_low"], run["throttle"], run["throttle_high"]


def finish(run, foo, controller):
    controller.release()
    result = run.wait().expect(0)
    assert_at_rest(foo, TARGET)
    return result


def test_it_rises_while_all_is_calm_and_falls_for_a_slow_broker(zkadmin, foo, plan, controller, brokers):
    run = start_held(zkadmin, controller, "execute", plan, "--throttle", "20M-40M")
    assert rates(foo, 5) == ["20000000"] * 2
    run.wait_for("raised the throttle to 40 MB/s, its high end: the cluster is calm")
    assert rates(foo, 5) == ["40000000"] * 2
    assert throttle_of(latest_run(zkadmin)) == (20 * M, 40 * M, 40 * M)

    brokers[3].delay = 0.08
    run.wait_for(r"lowered the throttle to 20 MB/s: broker 3 answers slowly, in \d+ms")
    assert rates(foo, 5) == ["20000000"] * 2
    run.wait_for("stays at its low end, 20 MB/s: broker 3")
    assert finish(run, foo, controller).text.count("stays at its low end") == 1


def test_it_falls_when_another_replica_lags_but_not_for_one_that_always_did(zkadmin, foo, plan, controller, brokers):
    foo.add_topic("busy", {0: [1, 2], 1: [1, 3]})
    for partition in range(2):
        brokers.sizes["busy", partition] = growing(M, start=M)
    brokers[3].sizes["busy", 1] = 0
    run = start_held(zkadmin, controller, "execute", plan, "--throttle", "20M-30M")
    run.wait_for("raised the throttle to 30 MB/s")

    brokers[2].sizes["busy", 0] = brokers.sizes["busy", 0]()
    run.wait_for(r"lowered the throttle to 2[01] MB/s: busy-0 lags behind its leader on broker 2")


@pytest.mark.soak
@pytest.mark.parametrize("era", [OLD])
def test_it_falls_for_a_frozen_broker_and_leaves_an_edited_rate_alone(zkadmin, foo, plan, controller, brokers):
    run = start_held(zkadmin, controller, "execute", plan, "--throttle", "20M-30M")
    edit_config(foo, "brokers/6", {RATES[0]: "5000"})
    run.wait_for("raised the throttle to 30 MB/s")
    assert (rates(foo, 5), rates(foo, 6)) == (["30000000"] * 2, ["5000", "30000000"])
    brokers[1].frozen = True
    run.wait_for(r"lowered the throttle to 2[01] MB/s: broker 1 does not answer")


@pytest.mark.soak
def test_it_steers_a_move_between_disks(zkadmin, foo, controller, brokers):
    brokers.sizes[FOO1_0] = 900 * M
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}})
    run = zkadmin.start("execute", plan, "--throttle", "20M-30M", "--yes")
    run.wait_for("raised the throttle to 30 MB/s", 30)
    assert foo.config("brokers/3") == {DIR_RATE: "30000000"}
    brokers[3].delay = 0.08
    run.wait_for("lowered the throttle to 2[01] MB/s: broker 3 answers slowly", 30)
    with copying(brokers) as ended:
        run.wait().expect(0)
    assert [rate for *_, rate in ended] in (["20000000"], ["21000000"])
    assert foo.configs() == {}


def test_the_range_and_its_rate_survive_a_crash(zkadmin, foo, plan, controller, brokers):
    config = zkadmin.write_config("throttle = 20MB/s - 45MB/s\n")
    run = start_held(zkadmin, controller, "execute", plan, "--config", config)
    run.wait_for("raised the throttle to 30 MB/s")
    run.kill()
    assert throttle_of(latest_run(zkadmin)) == (20 * M, 30 * M, 45 * M)
    zkadmin("resume", "--throttle", "20M-45M", "--dry-run").expect(0, "throttle 20 MB/s to 45 MB/s, now 30 MB/s;")
    zkadmin("resume", "--throttle", "10M-45M", "--dry-run").expect(0, "throttle 10 MB/s to 45 MB/s;")

    run = zkadmin.start("resume", "--yes")
    run.wait_for("raised the throttle to 45 MB/s")
    run.signal(signal.SIGINT)
    run.wait().expect(4)

    run = zkadmin.start("resume", "--throttle", "7M", "--yes")
    run.wait_until(lambda: rates(foo, 5) == ["7000000"] * 2, "the fixed rate")
    assert throttle_of(latest_run(zkadmin)) == (None, 7 * M, None)
    finish(run, foo, controller)


def test_the_throttle_command_gives_a_run_a_range_and_takes_it_away(zkadmin, foo, plan, controller, brokers):
    with untouched(foo):
        zkadmin("throttle", "20M-200M", "--yes").expect(1, "no run is open", "--throttle")
    run = start_held(zkadmin, controller, "execute", plan)

    zkadmin("throttle", "10M-15M", "--yes").expect(0, "throttle 10 MB/s to 15 MB/s")
    run.wait_for("raised the throttle to 15 MB/s")
    assert throttle_of(zkadmin("throttle", "--json").json) == (10 * M, 15 * M, 15 * M)

    assert throttle_of(zkadmin("throttle", "15M", "--yes", "--json").expect(0).json) == (None, 15 * M, None)
    finish(run, foo, controller)


def test_a_range_needs_the_brokers_unless_the_operator_says_otherwise(zkadmin, foo, plan, controller, brokers):
    brokers[2].close()
    with untouched(foo):
        zkadmin("execute", plan, "--throttle", "20M-200M", "--yes").expect(3, "broker 2")
    run = start_held(zkadmin, controller, "execute", plan, "--throttle", "20M-200M", "--ask-brokers", "no")
    assert rates(foo, 5) == ["20000000"] * 2
    finish(run, foo, controller).expect(0, "the brokers are not asked, so the throttle stays at 20 MB/s")


def test_estimates_use_the_low_end(zkadmin, plan, brokers):
    brokers.sizes |= dict.fromkeys(TARGET, 100 * M)
    previews = [zkadmin("execute", plan, "--throttle", rate, "--dry-run").out for rate in ("20M-200M", "20M", "200M")]
    times = [next(line for line in preview.splitlines() if "at least" in line) for preview in previews]
    assert times[0] == times[1] != times[2]


def test_a_bad_range_is_refused(zkadmin, foo, plan):
    with untouched(foo):
        for text in ("200M-20M", "20M-20M", "off-20M", "20M-off", "20M-", "1M-2M-3M", "0-20M"):
            zkadmin("execute", plan, "--throttle", text, "--yes").expect(2, "--throttle")
        zkadmin("throttle", "200M-20M", "--yes").expect(2, "a lower rate to a higher one")
