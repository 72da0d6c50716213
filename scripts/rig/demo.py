"""Grows a real Kafka cluster from three brokers to five, rebalances it, and stops it."""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.kafka import Cluster, spread
from rig.kafka_clients import Ledger
from rig.kafka_release import NEWEST, SCRIPTS
from rig.zookeeper import Server

PROGRAM = SCRIPTS.parent / os.environ.get("ZKADMIN", "build/zkadmin")


def say(text: str) -> None:
    print(text, flush=True)


def show(kafka: Cluster, command: str) -> None:
    say(f"\n$ zkadmin {command}")
    env = {**os.environ, "ZKADMIN_ZOOKEEPER": kafka.zookeeper, "XDG_STATE_HOME": str(kafka.directory)}
    if code := subprocess.call([str(PROGRAM), *command.split()], env=env, stderr=subprocess.STDOUT):
        sys.exit(f"demo: zkadmin exited with {code}")


def demonstrate(kafka: Cluster) -> None:
    say(f"Starting three Kafka {kafka.release.version} brokers on loopback.")
    kafka.start_brokers(1, 2, 3)
    say("Filling the topic orders: 64 partitions, 3 replicas each.")
    kafka.create_topic("orders", spread(64, 3, [1, 2, 3]))
    ledger = Ledger(kafka)
    ledger.fill("orders", 500)
    say("Adding brokers 4 and 5.")
    kafka.start_brokers(4, 5)

    show(kafka, "describe")
    show(kafka, "rebalance --throttle 2M --yes")
    show(kafka, "describe")

    ledger.read_back()
    say(f"\nAll {len(ledger.acknowledged):,} messages were read back. Stopping the cluster.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/dev/demo", description=__doc__)
    parser.add_argument("--kafka", metavar="VERSION", default=NEWEST, help="default: %(default)s")
    version = parser.parse_args().kafka
    if not PROGRAM.exists():
        sys.exit(f"demo: there is no {PROGRAM}; run `make demo`")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("demo: interrupted"))  # unwinds, and so stops the servers

    with (
        TemporaryDirectory(prefix="zkadmin-demo-") as directory,
        Server(Path(directory, "zookeeper")) as zookeeper,
        Cluster(Path(directory), zookeeper.address, version) as kafka,
    ):
        demonstrate(kafka)


if __name__ == "__main__":
    main()
