"""Grows a real Kafka cluster from three brokers to five, evens its load while producers write, and stops it."""

import argparse
import os
import random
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
# Partitions; and for a usual one its kilobytes, and the bytes produced in a second.
TOPICS = {"orders": (24, 800, 2000), "clicks": (20, 150, 10000), "audit": (16, 40, 0)}
CAPACITY = "--capacity 100M"  # or each broker would count all of this machine's disk as its own


def say(text: str) -> None:
    print(text, flush=True)


def show(kafka: Cluster, command: str) -> None:
    say(f"\n$ zkadmin {command}")
    env = {**os.environ, "ZKADMIN_ZOOKEEPER": kafka.zookeeper, "XDG_STATE_HOME": str(kafka.directory)}
    if code := subprocess.call([str(PROGRAM), *command.split()], env=env, stderr=subprocess.STDOUT):
        sys.exit(f"demo: zkadmin exited with {code}")


def fill(kafka: Cluster, ledger: Ledger) -> dict[tuple[str, int], float]:
    """Gives the produce rate of each partition. Those of one topic differ, as real keys make them."""
    chance = random.Random(1)
    rates: dict[tuple[str, int], float] = {}
    for topic, (partitions, kilobytes, rate) in TOPICS.items():
        kafka.create_topic(topic, spread(partitions, 3, [1, 2, 3]))
        factors = [chance.choice([0.5, 1, 1.5]) for _ in range(partitions)]
        for factor in set(factors):
            ledger.fill(topic, int(kilobytes * factor), [p for p in range(partitions) if factors[p] == factor])
        rates |= {(topic, partition): rate * factor for partition, factor in enumerate(factors)}
    return rates


def demonstrate(kafka: Cluster) -> None:
    say(f"Starting three Kafka {kafka.release.version} brokers on loopback.")
    kafka.start_brokers(1, 2, 3)
    say("Filling three topics: orders is large, clicks is busy, and audit is small and idle.")
    ledger = Ledger(kafka)
    rates = fill(kafka, ledger)
    say("Adding brokers 4 and 5, and starting the producers.")
    kafka.start_brokers(4, 5)

    with ledger.producing(rates):
        show(kafka, f"describe {CAPACITY} --over 5s")
        show(kafka, f"rebalance --balance load {CAPACITY} --throttle 1M --yes")
        show(kafka, f"describe {CAPACITY} --over 5s")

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
