"""A small Kafka cluster in made-up files of ZooKeeper."""

from rig.zookeeper_files import History

ROOT = "/kafka"


def config(**entries):
    return {"version": 1, "config": {key.replace("_", "."): value for key, value in entries.items()}}


def add_topic(history, name, partitions=2, root=ROOT):
    history.put(f"{root}/config/topics/{name}", config(retention_ms="1000"))
    history.put(f"{root}/brokers/topics/{name}", {"version": 1, "partitions": dict.fromkeys(range(partitions), (1,))})
    state = {"controller_epoch": 1, "leader": 1, "version": 1, "leader_epoch": 0, "isr": [1]}
    for number in range(partitions):
        history.put(f"{root}/brokers/topics/{name}/partitions/{number}/state", state)


def add_cluster(history, root=ROOT):
    for parent in ("/admin/delete_topics", "/brokers/ids", "/brokers/topics", "/config/topics"):
        history.put(root + parent)
    history.put(f"{root}/cluster/id", {"version": "1", "id": f"id-of-{root[1:]}"})
    history.put(f"{root}/controller_epoch", 1)
    for name in ("foo", "bar"):
        add_topic(history, name, root=root)


def begin_history(directory):
    """The topics foo and bar are in a snapshot, and the log that made them is purged."""
    history = History(directory)
    add_cluster(history)
    history.save_log().unlink()
    history.save_snapshot()
    return history
