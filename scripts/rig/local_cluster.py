"""A Kafka cluster on loopback to try zkadmin on. It runs in the background until you stop it."""

import argparse
import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from rig import let_servers_outlive_us, wait_until
from rig.kafka import Cluster, spread
from rig.kafka_clients import Ledger
from rig.kafka_release import NEWEST
from rig.zookeeper import Server

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "zkadmin" / "local-cluster"
RECORD = HOME / "cluster.json"


def start(version: str, count: int) -> None:
    if RECORD.exists():
        sys.exit(f"local-cluster: there already is a cluster in {HOME}; `scripts/local-cluster stop` removes it")
    shutil.rmtree(HOME, ignore_errors=True)  # what a failed start left
    ids = range(1, count + 1)
    with ExitStack() as on_failure:
        zookeeper = on_failure.enter_context(Server(HOME / "zookeeper"))
        settings = {"offsets.topic.replication.factor": str(min(count, 3))}
        kafka = on_failure.enter_context(Cluster(HOME, zookeeper.address, version, settings=settings))
        kafka.start_brokers(*ids)
        kafka.create_topic("orders", spread(64, min(count, 3), ids))
        Ledger(kafka).fill("orders", 500)
        pids = [process.pid for process in [zookeeper.process] if process] + broker_pids(kafka)
        RECORD.write_text(json.dumps({"zookeeper": zookeeper.address, "kafka": version, "pids": pids}))
        on_failure.pop_all()
    print(f"# Kafka {kafka.release.version} is at {kafka.bootstrap}, with the topic orders. Logs: {HOME}")
    print(f"export ZKADMIN_ZOOKEEPER={zookeeper.address}")


def add(count: int) -> None:
    if not RECORD.exists():
        sys.exit("local-cluster: there is no cluster; `scripts/local-cluster start` starts one")
    record = json.loads(RECORD.read_text())
    if not is_ours(record["pids"][0]):
        sys.exit("local-cluster: its ZooKeeper is no longer running; `stop` the cluster and `start` a new one")
    first = len(list(HOME.glob("broker-*"))) + 1
    with ExitStack() as on_failure:
        kafka = on_failure.enter_context(Cluster(HOME, record["zookeeper"], record["kafka"]))
        kafka.start_brokers(*range(first, first + count))
        RECORD.write_text(json.dumps({**record, "pids": record["pids"] + broker_pids(kafka)}))
        on_failure.pop_all()
    print(f"# Live brokers: {', '.join(map(str, sorted(kafka.live_brokers())))}")


def stop() -> None:
    if not RECORD.exists():
        return
    pids = json.loads(RECORD.read_text())["pids"]
    for pid in filter(is_ours, pids):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_ours, pids)), "the servers to end")
    shutil.rmtree(HOME)


def broker_pids(kafka: Cluster) -> list[int]:
    return [broker.process.pid for broker in kafka.brokers.values() if broker.process]


def is_ours(pid: int) -> bool:
    """After a reboot, a recorded process id may belong to something else."""
    with suppress(OSError):
        return bytes(HOME) in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/local-cluster", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("start", help="start ZooKeeper and brokers, and fill a topic of 64 partitions")
    starting.add_argument("--kafka", metavar="VERSION", default=NEWEST, help="default: %(default)s")
    starting.add_argument("count", nargs="?", type=int, choices=range(1, 10), default=3, help="brokers (default: 3)")
    adding = commands.add_parser("add", help="add empty brokers")
    adding.add_argument("count", nargs="?", type=int, choices=range(1, 10), default=1, help="brokers (default: 1)")
    commands.add_parser("stop", help="stop everything and delete its data")

    arguments = parser.parse_args()
    let_servers_outlive_us()
    if arguments.command == "start":
        start(arguments.kafka, arguments.count)
    elif arguments.command == "add":
        add(arguments.count)
    else:
        stop()


if __name__ == "__main__":
    main()
