"""A scene for each finding of `check --kraft`. Each begins with scripted brokers that are ready, and the topic t."""

from kazoo.security import make_acl, make_digest_acl

from support.runs import RATES

PROTOCOL = "inter.broker.protocol.version"
ENABLED = {"zookeeper.metadata.migration.enable": "true"}
SCRAM = "salt=c2FsdA==,stored_key=c3RvcmVk,server_key=c2VjcmV0IQ==,iterations=4096"
BLOCKS, WARNS = 2, 1
READY = {PROTOCOL: "3.9-IV0", "security.inter.broker.protocol": "PLAINTEXT"}


def everywhere(settings):
    return lambda s: [broker.settings.update(settings) for broker in s.brokers]


def on_broker_2(settings):
    return lambda s: s.brokers[2].settings.update(settings)


def config(entity, settings):
    return lambda s: s.cluster.set_config(entity, settings)


def znode(path, value=None):
    return lambda s: s.cluster.put(path, value)


def migration(offset):
    return znode("/migration", {"version": 0, "kraft_controller_id": 3000, "kraft_metadata_offset": offset})


def both(*steps):
    return lambda s: [step(s) for step in steps]


def lose_a_state(s):
    s.controller.stop()
    s.cluster.delete("/brokers/topics/t/partitions/0/state")
    s.cluster.elect_controller()


def add_topic_without_id(s):
    s.controller.stop()
    s.cluster.put("/brokers/topics/old", {"version": 1, "partitions": {"0": [1, 2]}})
    s.cluster.add_states("old")


def lock_topics(s):
    acl = [make_acl("world", "anyone", read=True, admin=True), make_digest_acl("kafka", "secret", all=True)]
    s.cluster.zk.set_acls("/brokers/topics", acl)
    s.undo.append(lambda: s.cluster.zk.set_acls("/brokers/topics", [make_acl("world", "anyone", all=True)]))


def other_listener(s):
    s.cluster.set_endpoints(2, f"INSIDE://127.0.0.1:{s.brokers[2].port}", protocols={"INSIDE": "PLAINTEXT"})


def hold_a_move(s):
    s.controller.hold()
    s.controller.submit({("t", 0): [1, 3]})


# The finding, its exit code, the number of commands that cure it, words of its message, and the scene.
SCENES = [
    ("unreadable-znode", BLOCKS, 0, "junk", znode("/brokers/topics/junk", "{")),
    ("no-controller", BLOCKS, 0, "no controller", lambda s: (s.controller.stop(), s.cluster.delete("/controller"))),
    ("missing-broker", BLOCKS, 1, "the highest broker id is 3", lambda s: s.cluster.kill_broker(3)),
    ("failed-log-dir", BLOCKS, 0, "/disk-2", lambda s: vars(s.brokers[2].disks["/disk-2"]).update(failed=True)),
    ("old-protocol", BLOCKS, 0, "1 (3.5-IV2)", everywhere({PROTOCOL: "3.5-IV2"})),
    ("old-protocol", BLOCKS, 0, "several log directories", everywhere({PROTOCOL: "3.7-IV1"})),
    ("old-protocol", WARNS, 0, "below 3.9", everywhere({PROTOCOL: "3.7"})),
    ("mixed-protocol", BLOCKS, 0, "3.8 on broker 2", on_broker_2({PROTOCOL: "3.8"})),
    ("no-topic-id", BLOCKS, 0, "topic_id: old", add_topic_without_id),
    ("no-partition-state", BLOCKS, 0, "t-0", lose_a_state),
    ("generated-broker-id", BLOCKS, 0, "broker 2 has", on_broker_2({"broker.id": "-1"})),
    ("controller-id-taken", BLOCKS, 0, "broker 3 has", everywhere({"controller.quorum.voters": "9@a:1, 3@b:1"})),
    ("no-cluster-id", BLOCKS, 0, "/cluster/id", lambda s: s.cluster.delete("/cluster/id")),
    ("missing-listener", BLOCKS, 0, "broker 2 has no listener PLAINTEXT", other_listener),
    ("migration-left", BLOCKS, 1, "earlier attempt", migration(77)),
    ("migration-left", BLOCKS, 0, "earlier attempt", znode("/migration", "junk")),
    ("bad-quota", BLOCKS, 0, "producer_byte_rate of clients/app", config("clients/app", {"producer_byte_rate": "1M"})),
    ("bad-quota", BLOCKS, 0, "users/ana/clients/app", config("users/ana/clients/app", {"request_percentage": ""})),
    ("bad-quota", BLOCKS, 0, "SCRAM-SHA-512 of users/ana", config("users/ana", {"SCRAM-SHA-512": SCRAM[:-16]})),
    ("bad-quota", BLOCKS, 0, "all of ips/10.0.0.1", znode("/config/ips/10.0.0.1", "{")),
    ("bad-broker-config", BLOCKS, 1, "/config/brokers/1,2", config("brokers/1,2", {"num.io.threads": "4"})),
    (
        "encrypted-password",
        BLOCKS,
        0,
        "ssl.key.password",
        config("brokers/1", {"ssl.key.password": "encryptedPassword:c2VjcmV0"}),
    ),
    ("not-in-migration-mode", BLOCKS, 0, "brokers 1,3 have", on_broker_2(ENABLED)),
    ("control-plane-listener", WARNS, 0, "broker 2 has", on_broker_2({"control.plane.listener.name": "CONTROL"})),
    (
        "zookeeper-authorizer",
        WARNS,
        0,
        "StandardAuthorizer",
        everywhere({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"}),
    ),
    ("zookeeper-authorizer", WARNS, 0, "its maker", everywhere({"authorizer.class.name": "com.example.Authorizer"})),
    (
        "controller-settings",
        WARNS,
        0,
        "num.partitions=4, default.replication.factor=2, delete.topic.enable=false",
        everywhere({"num.partitions": "4", "default.replication.factor": "2", "delete.topic.enable": "false"}),
    ),
    ("policy-class", WARNS, 0, "create.topic.policy", everywhere({"create.topic.policy.class.name": "a.Policy"})),
    ("dynamic-listeners", WARNS, 0, "broker 1 has", config("brokers/1", {"advertised.listeners": "A://b:1"})),
    ("pending-deletion", WARNS, 0, "gone", both(lambda s: s.controller.stop(), znode("/admin/delete_topics/gone"))),
    ("unfinished-move", WARNS, 0, "t-0", hold_a_move),
    ("throttle-left", WARNS, 1, "brokers/1", config("brokers/1", {RATES[0]: "1000"})),
    ("offline-partition", WARNS, 0, "t-0", lambda s: s.cluster.set_state(("t", 0), leader=-1)),
    ("under-replicated", WARNS, 0, "t-0", lambda s: s.cluster.set_state(("t", 0), isr=[1])),
    ("single-replica", WARNS, 1, "lone", lambda s: s.cluster.add_topic("lone", {0: [1]})),
    (
        "quota-name",
        WARNS,
        0,
        "users/a%40b",
        both(everywhere({PROTOCOL: "3.7"}), config("users/a%40b", {"producer_byte_rate": "1"})),
    ),
    ("locked-znodes", WARNS, 0, "locked", lock_topics),
    ("zookeeper-consumer", WARNS, 0, "billing", znode("/consumers/billing/ids/host-1", "{}")),
]
