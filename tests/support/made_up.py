"""Small clusters as snapshot files, for tests of the commands that only read."""

import itertools
import json

from rig.snapshot import write_snapshot

REQUEST = "/admin/reassign_partitions"
EVEN = {0: [1, 2], 1: [2, 3], 2: [3, 1]}
_numbers = itertools.count()


def snapshot(directory, brokers=(1, 2, 3), topics=None, **more):
    """A healthy, even cluster, but for what is given."""
    path = directory / f"snapshot{next(_numbers)}.json"
    write_snapshot(path, brokers, {"t": EVEN} if topics is None else topics, **({"states": True} | more))
    return path


def ring(partitions, factor, brokers):
    brokers = list(brokers)
    return {p: [brokers[(p + i) % len(brokers)] for i in range(factor)] for p in range(partitions)}


def request(moves):
    rows = [{"topic": topic, "partition": number, "replicas": to} for (topic, number), to in moves.items()]
    return {REQUEST: {"version": 1, "partitions": rows}}


def moving(target, marked, requested=True, isr=(1, 2)):
    """Arguments for `snapshot`: t-0 on its way from [1,2] to `target`, as Kafka shows it from 2.4 or before."""
    union = target + [broker for broker in (1, 2) if broker not in target]
    topic = {"version": 1, "partitions": EVEN | {0: union}}
    if marked:
        topic |= {"version": 2, "adding_replicas": {0: [broker for broker in target if broker > 2]}}
        topic |= {"removing_replicas": {0: union[len(target) :]}}
    znodes = {"/brokers/topics/t": topic} | (request({("t", 0): target}) if requested else {})
    return {"znodes": znodes, "states": {("t", 0): {"leader": 1, "isr": list(isr)}}}


def sizes_file(directory, sizes):
    """What kafka-log-dirs.sh --describe prints, for {"t-0": bytes}."""
    rows = [{"partition": name, "size": size, "offsetLag": 0, "isFuture": False} for name, size in sizes.items()]
    brokers = [{"broker": 1, "logDirs": [{"logDir": "/data", "error": None, "partitions": rows}]}]
    path = directory / f"sizes{next(_numbers)}.txt"
    path.write_text(
        "Querying brokers for log directories information\n" + json.dumps({"version": 1, "brokers": brokers})
    )
    return path
