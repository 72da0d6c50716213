"""`check` compares what the brokers tell their clients with ZooKeeper, and `elect --controller` cures a difference."""

import time

import pytest

from support.brokers import CONFIGS, ScriptedBrokers
from support.cluster import ELECTION, OLD, REQUEST, round_robin, state_path
from support.monitoring import samples
from support.remedies import NO_SKEW, fixes_in, paste, remedies

T0 = ("t", 0)
AT_ONCE = ("--stuck-after", "1ms", *NO_SKEW)
ELECT = ("elect", "--controller", "--yes")


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", round_robin(4, 2, [1, 2, 3, 4]))
    with ScriptedBrokers(cluster) as brokers:
        yield brokers


def name_another_controller(cluster, brokers):
    cluster.put("/controller", cluster.get_json("/controller") | {"brokerid": 4})


def add_a_broker(cluster, brokers):
    cluster.add_brokers([5])
    brokers.add(5)


CHANGES = {
    "knows no topic u": lambda cluster, _: cluster.add_topic("u", {0: [1, 2]}),
    "knows no partition t-4": lambda cluster, _: cluster.add_partitions("t", {4: [1, 2]}),
    "gives broker 1 as the leader of t-0, where ZooKeeper has broker 2": lambda c, _: c.set_state(T0, leader=2),
    "gives 1,2 as the replicas of t-0, where ZooKeeper has 1,3": lambda cluster, _: cluster.place(T0, [1, 3]),
    "takes broker 1 for the controller, not broker 4": name_another_controller,
    "knows no broker 5": add_a_broker,
}


@pytest.mark.parametrize("difference", CHANGES)
def test_a_difference_is_a_note_at_first_and_critical_when_it_stays(zkadmin, cluster, brokers, difference):
    brokers[3].stop_hearing()
    CHANGES[difference](cluster, brokers)
    early = zkadmin("check", *NO_SKEW)
    assert f"note: broker 3 {difference}. That is critical unless" in early.out
    assert "CRITICAL" not in early.out
    zkadmin("check", *AT_ONCE).expect(2, "CRITICAL stale-metadata", f"broker 3 {difference}\n", "elect --controller")


def test_the_advised_election_ends_it(zkadmin, cluster, brokers, controller):
    login = "--command-config", zkadmin.write_config(brokers.require_login(), "admin.properties")
    for broker in brokers:
        broker.stop_hearing()
    cluster.add_topic("u", {0: [1, 2]})
    metrics = samples(zkadmin("check", "--prometheus", *AT_ONCE, *login).out)
    assert metrics["finding", 'id="stale-metadata",severity="critical"'] == 4
    (command,) = fixes_in(remedies(zkadmin, *AT_ONCE, *login)["stale-metadata"])
    paste(zkadmin, command).expect(0, "broker 2 is now the controller", "the metadata of 4 brokers agrees")
    zkadmin("check", *AT_ONCE, *login).expect(0)


def test_a_difference_that_passes_is_no_finding_and_only_it_is_asked_again(zkadmin, cluster, brokers):
    brokers[3].stop_hearing()
    cluster.add_topic("u", {0: [1, 2]})
    check = zkadmin.start("check", *AT_ONCE)
    check.wait_until(lambda: ["t", "u"] in brokers[3].metadata_asked, "the first look")
    brokers[3].hear_again()
    check.wait().expect(0)
    assert [[asked for asked in broker.metadata_asked if asked != []] for broker in brokers] == [
        [["t", "u"]],
        [["t", "u"]],
        [["t", "u"], ["u"]],
        [["t", "u"]],
    ]


def test_what_a_working_controller_does_not_pass_on_is_no_difference(zkadmin, cluster, brokers):
    cluster.add_topic("hidden", {0: [1, 2]})
    cluster.add_topic("doomed", {0: [1, 2]})
    for broker in brokers:
        broker.denied = {"hidden"}
        broker.stop_hearing()
    brokers[4].release = "0.10.1"  # it fails the test if a topic is named to it
    cluster.set_state(T0, isr=[1])
    cluster.begin_deleting("doomed")
    cluster.set_state(("doomed", 0), leader=-1)
    assert "stale-metadata" not in remedies(zkadmin, *AT_ONCE)


def test_only_one_broker_of_a_large_cluster_is_asked_about_many_partitions(zkadmin, cluster, brokers):
    for broker in brokers:
        broker.denied = {"wide", "wider"}  # only to keep the test quick
    cluster.add_topic("wide", round_robin(2001, 1, [1, 2, 3, 4]), states=False)
    cluster.add_topic("wider", round_robin(10001, 1, [1, 2, 3, 4]), states=False)
    assert "compared for the 2 of 3 topics that changed last" in zkadmin("check", *NO_SKEW).out
    assert [broker.metadata_asked[-1] for broker in brokers] == [["t", "wide"], ["t"], ["t"], ["t"]]


def test_a_topic_that_was_removed_and_made_again_has_lost_no_znode(zkadmin, cluster, brokers):
    brokers.remember()
    cluster.delete("/brokers/topics/t")
    cluster.put("/brokers/topics/t", {"version": 1, "partitions": round_robin(4, 2, [1, 2, 3, 4])})
    found = remedies(zkadmin, *AT_ONCE)
    assert "lost-znode" not in found
    assert fixes_in(found["stale-metadata"]) == ["zkadmin elect --controller"]


def test_two_brokers_at_one_address(zkadmin, cluster):
    cluster.add_brokers([1, 2, 3])
    for broker in (1, 2, 3):
        cluster.set_endpoints(broker, f"PLAINTEXT://kafka{broker}.invalid:9092", "SSL://localhost:9093")
    unasked = ("--ask-brokers", "no")
    zkadmin("check", *unasked).expect(0)
    cluster.set_endpoints(3, "PLAINTEXT://KAFKA1.invalid:9092")
    zkadmin("check", *unasked).expect(1, "WARNING shared-address", "kafka1.invalid:9092 (brokers 1,3)")
    zkadmin("check", *unasked, *AT_ONCE).expect(2, "CRITICAL shared-address", "advertised.listeners")


def test_an_election_keeps_the_request_and_is_proved_by_an_empty_one(zkadmin, cluster, brokers, controller):
    controller.hold()
    controller.submit({T0: [3, 4]})
    before = cluster.dump()
    zkadmin("elect", "--controller", "--dry-run").expect(0, "the move of t-0", "delete /controller")
    zkadmin("elect", "--controller").expect(2, "--yes")
    assert cluster.dump() == before
    result = zkadmin(*ELECT, "--json").expect(0).json
    assert (result["old_controller"], result["controller"], result["acts"]) == (1, 2, True)
    assert (controller.elections, list(controller.moving)) == ([[]], [T0])
    assert cluster.exists(REQUEST) and not cluster.exists(ELECTION)


def test_a_controller_that_only_takes_office_is_no_success(zkadmin, cluster, brokers):
    election = zkadmin.start(*ELECT, "--max-wait", "3s")
    election.wait_until(lambda: not cluster.exists("/controller"), "the controller to be deposed")
    cluster.elect_controller()
    election.wait().expect(4, "broker 2 is the controller, but is not yet seen to work")


def test_no_success_while_nobody_takes_office_or_a_broker_does_not_hear(zkadmin, cluster, brokers, controller):
    brokers[3].stop_hearing(for_good=True)
    zkadmin(*ELECT, "--max-wait", "2s").expect(4, "has yet to reach broker 3")
    controller.electable = False
    zkadmin(*ELECT, "--max-wait", "1s").expect(4, "no broker has become the controller")


def lose_a_state(cluster, brokers):
    cluster.delete(state_path(T0))
    cluster.elect_controller()
    brokers[2].sizes[T0] = 1000


def lose_a_topic(cluster, brokers):
    brokers.remember()
    cluster.delete("/brokers/topics/t")


def lose_an_id(cluster, brokers):
    cluster.add_topic("u", {0: [1]})
    brokers.remember()
    cluster.put("/brokers/topics/u", {"version": 1, "partitions": {"0": [1]}})


HAZARDS = {
    "beside the malformed znode /brokers/topics/t": lambda cluster, _: cluster.damage_topic("t"),
    "can fail on the malformed znode /admin/preferred": lambda cluster, _: cluster.put(ELECTION, "{"),
    "which deletes copies: t-0": lambda c, _: c.put(
        REQUEST, {"version": 1, "partitions": [{"topic": "t", "partition": 0, "replicas": []}]}
    ),
    "would hold less than another replica: t-0": lose_a_state,
    "has lost the znodes of topic t": lose_a_topic,
    "whose znode has lost its id": lose_an_id,
}


@pytest.mark.parametrize("hazard", HAZARDS)
def test_no_election_is_forced_where_the_next_controller_would_do_harm(zkadmin, cluster, brokers, hazard):
    HAZARDS[hazard](cluster, brokers)
    before = cluster.dump()
    zkadmin(*ELECT).expect(1, hazard, "nothing was written")
    assert cluster.dump() == before


def test_a_first_leader_of_unknown_worth_needs_the_flag(zkadmin, cluster, brokers):
    lose_a_state(cluster, brokers)
    zkadmin(*ELECT, "--ask-brokers", "no").expect(3, "t-0", "--allow-data-loss")
    zkadmin(*ELECT, "--ask-brokers", "no", "--allow-data-loss", "--dry-run").expect(0, "delete /controller")


@pytest.mark.parametrize("era", [OLD])
def test_a_write_of_the_deposed_controller_brings_another_election(zkadmin, cluster, brokers, controller):
    election = zkadmin.start(*ELECT)
    election.wait_until(lambda: controller.elections, "the first new controller")
    cluster.put("/brokers/topics/t", cluster.get("/brokers/topics/t"))
    election.wait().expect(0, "a topic changed after the new controller had read it", "in epoch 3")


def test_an_election_and_a_broker_that_has_yet_to_open_its_port_pass_by_themselves(zkadmin, cluster, brokers):
    cluster.delete("/controller")
    brokers[2].crash()
    check = zkadmin.start("check", *NO_SKEW)
    check.wait_until(lambda: CONFIGS in brokers[1].requests, "the first question")
    time.sleep(0.5)
    brokers[2].recover()
    check.wait_until(lambda: brokers[2].requests, "another probe")
    time.sleep(0.5)
    cluster.elect_controller()
    check.wait().expect(0)


def test_a_topic_that_was_just_made_again_over_old_logs_is_guarded_too(zkadmin, cluster, brokers):
    cluster.add_topic("again", {0: [1, 2]}, states=False)
    zkadmin(*ELECT, "--dry-run").expect(0)
    brokers[2].sizes["again", 0] = 1000
    zkadmin(*ELECT, "--dry-run").expect(1, "(again-0: broker 2)")
