"""Plans that name log directories, and scripted brokers that carry out moves between disks."""

import contextlib
import json
import threading

DIR_RATE = "replica.alter.log.dirs.io.max.bytes.per.second"
ONE, TWO = "/disk-1", "/disk-2"


def plan_with_dirs(zkadmin, moves, name="disks.json"):
    """`moves` is {(topic, partition): {broker: directory or "any"}}, with the brokers in their order."""
    rows = [
        {"topic": topic, "partition": number, "replicas": list(dirs), "log_dirs": list(map(str, dirs.values()))}
        for (topic, number), dirs in moves.items()
    ]
    (zkadmin.directory / name).write_text(json.dumps({"version": 1, "partitions": rows}))
    return name


def places(brokers):
    """{(partition, broker): directory} for every replica."""
    assignment = brokers.cluster.assignment()
    return {(name, n): brokers[n].placed.get(name, ONE) for name, replicas in assignment.items() for n in replicas}


@contextlib.contextmanager
def copying(brokers):
    """Ends each move between disks at once. Gives a list of (partition, broker, directory, the broker's rate)."""
    ended, stop = [], threading.Event()

    def finish():
        while not stop.wait(0.03):
            for broker in brokers:
                for partition, (path, _) in list(broker.futures.items()):
                    rate = brokers.cluster.config(f"brokers/{broker.id}").get(DIR_RATE)
                    ended.append((partition, broker.id, path, rate))
                    broker.placed[partition] = path
                    del broker.futures[partition]

    thread = threading.Thread(target=finish, daemon=True)
    thread.start()
    try:
        yield ended
    finally:
        stop.set()
        thread.join()
