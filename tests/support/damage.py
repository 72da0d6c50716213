"""A scene for each finding that `check` reads from ZooKeeper. Each begins with brokers 1 to 4 and the topic t.

A scene may return the step that its remedy leaves to the operator's hands.
"""

import signal
from collections import namedtuple

from rig import LOOPBACK
from support import ROOT
from support.cluster import ELECTION, ISR_NOTICES, NEW, OLD, REQUEST, round_robin
from support.runs import LOCK, RATES, start_held

Scene = namedtuple("Scene", "finding fixes options era prepare")
T0 = ("t", 0)
EVEN = round_robin(4, 2, [1, 2, 3, 4])
OVERDUE = ("--stuck-after", "1s")
BASELINE = ("--baseline", "a baseline.json")
SCENES = []


def scene(finding, fixes, *options, era=NEW):
    """`fixes` is the number of commands that the remedy offers."""

    def register(prepare):
        SCENES.append(Scene(finding, fixes, options, era, prepare))
        return prepare

    return register


def take_baseline(s):
    s.zkadmin("snapshot", "-o", BASELINE[1]).expect(0)


def kill_a_run(s, *options):
    start_held(s.zkadmin, s.controller, "execute", s.zkadmin.plan({T0: [3, 4]}), *options).signal(signal.SIGKILL)
    s.cluster.delete(LOCK)
    s.controller.release()
    s.controller.wait_until_idle()


@scene("unreadable-znode", 1)
def empty_topic_znodes(s):
    s.cluster.put("/brokers/topics/it's junk", "")
    s.cluster.put("/brokers/topics/junk", "{")


@scene("unreadable-znode", 1)
def stray_broker_znode(s):
    s.cluster.put("/brokers/ids/backup", "{}")


@scene("unreadable-znode", 1)
def malformed_controller(s):
    s.cluster.put("/controller", "{}")


@scene("unreadable-znode", 1)
def malformed_election(s):
    s.controller.deaf = True
    s.cluster.put(ELECTION, "{}")


@scene("unreadable-znode", 0)
def malformed_registration_of_a_live_broker(s):
    s.cluster.put("/brokers/ids/2", "")


@scene("unreadable-znode", 0)
def malformed_state(s):
    s.cluster.put("/brokers/topics/t/partitions/0/state", "{")


@scene("no-controller", 0)
def no_controller(s):
    s.controller.electable = False
    s.cluster.delete("/controller")


@scene("kraft-controller", 0)
def migrated(s):
    s.cluster.put("/controller", {"version": 2, "brokerid": 3000, "timestamp": "17", "kraftControllerEpoch": 4})


@scene("garbled-request", 1)
def broken_request(s):
    s.cluster.put(REQUEST, '{"version":1,"parti')


@scene("ignored-request", 1)
def request_with_log_dirs(s):
    row = {"topic": "t", "partition": 0, "replicas": [3, 4], "log_dirs": ["any", "any"]}
    s.cluster.put(REQUEST, {"version": 1, "partitions": [row]})


@scene("ignored-request", 1, era=OLD)
def reorder_with_log_dirs(s):
    row = {"topic": "t", "partition": 0, "replicas": [2, 1], "log_dirs": ["any", "any"]}
    s.cluster.put(REQUEST, {"version": 1, "partitions": [row]})


@scene("offline-partition", 0)
def failed_disk(s):
    s.cluster.add_topic("single", {0: [3]})
    s.cluster.fail_disk(3, "single")


@scene("shared-address", 0)
def two_brokers_at_one_address(s):
    for broker in (2, 4):
        s.cluster.set_endpoints(broker, f"PLAINTEXT://{LOOPBACK}:{s.cluster.broker_port}")


@scene("notices-piling-up", 1, *OVERDUE)
def unread_isr_notice(s):
    s.cluster.put(f"{ISR_NOTICES}/isr_change_0000000000", {"version": 1, "partitions": []})


@scene("offsets-not-replicated", 1)
def offsets_topic_made_when_one_broker_ran(s):
    s.cluster.add_topic("__consumer_offsets", {0: [1], 1: [2]}, {"cleanup.policy": "compact"})


@scene("missing-rack", 0)
def one_broker_has_a_rack(s):
    s.cluster.add_brokers({5: "a"})


@scene("missing-broker", 1)
def dead_broker(s):
    s.cluster.kill_broker(4)


@scene("missing-broker", 1)
def dead_target(s):
    s.controller.submit({T0: [1, 9]})


@scene("missing-broker", 0)
def dead_broker_that_no_other_can_replace(s):
    s.cluster.add_topic("everywhere", {0: [1, 2, 3, 4]})
    s.cluster.kill_broker(4)


@scene("missing-broker", 0)
def dead_broker_with_only_a_deleted_topic(s):
    s.cluster.add_topic("old", {0: [1, 9]})
    s.cluster.begin_deleting("old")


@scene("under-min-isr", 0)
def follower_behind_the_minimum(s):
    s.cluster.set_min_isr("t", 2)
    s.cluster.lag(2)


@scene("under-min-isr", 1, era=OLD)
def factor_below_the_minimum(s):
    s.cluster.add_topic("single", {0: [3], 1: [4]}, {"min.insync.replicas": "2"})
    s.cluster.set_min_isr("t", 3)


@scene("too-few-replicas", 1)
def factor_below_a_minimum_that_may_be_capped(s):
    factor_below_the_minimum(s)
    return lambda: (s.cluster.set_min_isr("single", 1), s.cluster.set_min_isr("t", 2))


@scene("topic-id-lost", 1, *BASELINE)
def topic_id_dropped(s):
    take_baseline(s)
    whole = s.cluster.get("/brokers/topics/t")
    s.cluster.put("/brokers/topics/t", {"version": 1, "partitions": EVEN})
    return lambda: s.cluster.put("/brokers/topics/t", whole)


@scene("retention-left", 2)
def killed_with_short_retention(s):
    s.cluster.set_config("topics/t", {"retention.ms": "604800000", "cleanup.policy": "delete"})
    kill_a_run(s, "--retention", "1h", "--topics", "t", "--allow-data-loss")


@scene("under-replicated", 0)
def follower_behind(s):
    s.cluster.lag(2)


@scene("repeated-replica", 1, era=OLD)
@scene("repeated-replica", 1)
def one_broker_three_times(s):
    s.cluster.add_topic("thrice", {0: [1, 1, 1], 1: [2, 3, 2]})

    def correct_the_znode():
        s.cluster.place(("thrice", 0), [1])
        s.cluster.place(("thrice", 1), [2, 3])

    return correct_the_znode


@scene("isr-not-replica", 1)
def stranger_in_sync(s):
    s.cluster.set_state(T0, isr=[1, 2, 4])


@scene("mixed-replication-factor", 1)
def mixed_factors(s):
    s.cluster.place(T0, [1, 2, 3])
    s.cluster.add_topic("u", {0: [1, 2, 3], 1: [2, 3, 4], 2: [4]})
    s.cluster.add_topic("mostly-below-its-minimum", {0: [1], 1: [2], 2: [3, 4]}, {"min.insync.replicas": "2"})
    return lambda: s.cluster.set_min_isr("mostly-below-its-minimum", 1)  # as too-few-replicas says, further up


@scene("stuck-reassignment", 1, *OVERDUE)
def slow_move(s):
    s.controller.hold()
    s.controller.submit({T0: [3, 4]})


@scene("stuck-reassignment", 1)
def move_to_a_dead_broker(s):
    s.controller.submit({T0: [1, 9]})


@scene("stuck-reassignment", 0, era=OLD)
def move_whose_originals_are_unknown(s):
    s.controller.submit({T0: [1, 9]})


@scene("stuck-election", 1, "--stuck-after", "5s")  # `cancel` leaves a younger election alone
def unheard_election(s):
    s.controller.deaf = True
    s.cluster.put(ELECTION, {"version": 1, "partitions": [{"topic": "t", "partition": 0}]})


@scene("stuck-deletion", 0, *OVERDUE)
def deletion_that_waits(s):
    s.cluster.begin_deleting("t")


@scene("stuck-deletion", 1, *OVERDUE, era=OLD)
def deletion_is_disabled(s):
    s.cluster.pose_as("0.10.1")
    s.cluster.put("/admin/delete_topics/t")


@scene("interrupted-run", 2)
@scene("throttle-left", 1)
def killed_run(s):
    kill_a_run(s)


@scene("throttle-left", 1)
def throttles_of_another_tool(s):
    s.cluster.set_config("brokers/1", {RATES[0]: "1000"})
    s.cluster.set_config("brokers/9", {RATES[0]: "1000"})
    s.cluster.set_config("brokers/<default>", {RATES[1]: "1000"})
    s.cluster.set_config("topics/t", {"leader.replication.throttled.replicas": "*"})


@scene("retention-held", 0)
def held_by_a_restore(s):
    s.cluster.set_config("topics/t", {"retention.ms": "-1"})
    keys = [{"entity": "topics/t", "key": "retention.ms", "before": "1000", "after": "-1"}]
    s.cluster.put("/zkadmin/holds/t", {"version": 1, "entity": "topics/t", "created_znode": False, "keys": keys})


@scene("drained-in-use", 2)
def new_topic_on_a_drained_broker(s):
    s.cluster.add_brokers([5])
    s.zkadmin("rebalance", "--drain", 5, "--yes").expect(0)
    s.cluster.add_topic("u", {0: [1, 5]})


@scene("demoted-leader", 2)
def new_topic_led_by_a_demoted_broker(s):
    s.cluster.add_brokers([5])
    s.zkadmin("rebalance", "--demote", 5, "--yes").expect(0)
    s.cluster.add_topic("u", {0: [5, 1]})


@scene("interrupted-roll", 1)
def roll_whose_process_is_gone(s):
    s.cluster.put("/zkadmin/roll", (ROOT / "tests/samples/roll-v2.json").read_text())


@scene("rack-violation", 1)
def racks_added_later(s):
    for broker, rack in {1: "a", 2: "a", 3: "b", 4: "b"}.items():
        s.cluster.put(f"/brokers/ids/{broker}", s.cluster.get_json(f"/brokers/ids/{broker}") | {"rack": rack})


@scene("replica-skew", 1)
def two_brokers_hold_a_topic(s):
    s.cluster.add_topic("u", round_robin(8, 2, [1, 2]))


@scene("leader-skew", 1)
def one_broker_leads_a_topic(s):
    s.cluster.add_topic("u", {p: [1, 2, 3, 4] for p in range(8)})


@scene("non-preferred-leader", 1)
def leader_moved(s):
    s.cluster.set_state(T0, leader=2)


@scene("plan-drift", 1, "a plan.json")
def plan_not_carried_out(s):
    s.zkadmin.plan({T0: [3, 4]}, "a plan.json")


@scene("placement-drift", 2, *BASELINE)
def moved_and_retention_raised(s):
    s.cluster.set_config("topics/t", {"retention.ms": "20000"})
    take_baseline(s)
    s.cluster.place(T0, [3, 4])
    s.cluster.set_config("topics/t", {"retention.ms": "-1"})


@scene("config-drift", 2, *BASELINE)
def harmless_setting_changed(s):
    take_baseline(s)
    s.cluster.set_config("topics/t", {"index.interval.bytes": "8192"})


@scene("config-drift", 1, *BASELINE)
def retention_raised(s):
    s.cluster.set_config("topics/t", {"retention.ms": "20000"})
    take_baseline(s)
    s.cluster.set_config("topics/t", {"retention.ms": "-1"})


@scene("config-drift", 1, *BASELINE)
def password_changed(s):
    s.cluster.set_config("brokers/1", {"my.reporter.password": "old"})
    take_baseline(s)
    s.cluster.set_config("brokers/1", {"my.reporter.password": "new"})


@scene("access-drift", 2, *BASELINE)
def quota_cut(s):
    s.cluster.set_config("clients/batch", {"producer_byte_rate": "1000000"})
    take_baseline(s)
    s.cluster.set_config("clients/batch", {"producer_byte_rate": "1"})


@scene("lost-znode", 1, *BASELINE)
def configs_lost(s):
    take_baseline(s)
    s.cluster.delete("/config/topics")


@scene("config-changes-ignored", 0)
def notices_made_anew(s):
    s.cluster.delete("/config/changes")
    s.cluster.put("/config/changes")


@scene("topic-drift", 1, *BASELINE)
def topic_added(s):
    take_baseline(s)
    s.cluster.add_topic("u", EVEN)


@scene("broker-drift", 1, *BASELINE)
def broker_added(s):
    take_baseline(s)
    s.cluster.add_brokers([5])
