"""Runs as a release has stored them."""

import json

from support.cluster import REQUEST


def install_run(cluster, sample, change=lambda text: text):
    """Writes the znodes of a sample, but for its request, and gives them all."""
    znodes = json.loads(change(sample.read_text()))
    for path, value in znodes.items():
        for move in (value or {}).get("moves", []):
            if "topic_zxid" in move:
                move["topic_zxid"] = cluster.zk.exists(f"/brokers/topics/{move['topic']}").czxid
        if path.startswith("/config/"):
            cluster.set_config(path.removeprefix("/config/"), value["config"])
        elif path != REQUEST:
            cluster.put(path, value)
    return znodes
