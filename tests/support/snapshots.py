"""Reading snapshot files, and losing a cluster, for the tests of `snapshot` and `restore`."""

import json


def saved_znodes(path):
    """{path: row} of a snapshot file."""
    return {row["path"]: row for row in json.loads(path.read_text())["znodes"]}


def contents(cluster, root="/"):
    return {path: znode.data for path, znode in cluster.dump(root).items()}


def stop_brokers(cluster):
    """All at once, so that no state changes."""
    for path in ["/controller", *(f"/brokers/ids/{broker}" for broker in cluster.children("/brokers/ids"))]:
        cluster.delete(path)
    cluster.brokers.clear()


def wipe(cluster):
    for child in cluster.children("/"):
        cluster.delete(f"/{child}")
    cluster.brokers.clear()
