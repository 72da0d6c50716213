"""Made-up sizes and traffic for a placement, as a sizes file; and how evenly a placement carries them."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from rig.placement import Placement, by_topic

MEASURES = {"bytes": 0.02, "bytes in": 0.05, "bytes out": 0.05, "replicas": 0.1, "leaders": 0.1}  # and their bands
OF_LEADERS = ("bytes out", "leaders")


class Load(NamedTuple):
    size: int
    bytes_in: int
    bytes_out: int


Loads = dict[tuple[str, int], Load]


def heavy_tailed(placement: Placement, seed: int, sigma: float = 1.5) -> Loads:
    """A topic's partition size is log-normal. Its produce rate is that size times a log-normal factor (sigma 1), and
    its consume rate 1, 1, 2 or 5 times that. Each partition varies all three by one log-normal factor (sigma 0.3)."""
    chance = random.Random(seed)
    loads = {}
    for topic, partitions in by_topic(placement).items():
        size = 1e9 * chance.lognormvariate(0, sigma)
        bytes_in = size / 1e4 * chance.lognormvariate(0, 1)
        bytes_out = bytes_in * chance.choice((1, 1, 2, 5))
        for number in partitions:
            factor = chance.lognormvariate(0, 0.3)
            loads[topic, number] = Load(round(size * factor), round(bytes_in * factor), round(bytes_out * factor))
    return loads


def write_sizes(path: str | os.PathLike[str], placement: Placement, loads: Loads) -> None:
    """Lists every replica, as `zkadmin sizes` does."""
    rows = defaultdict(list)
    for (topic, number), replicas in placement.items():
        load = loads[topic, number]
        row = {"partition": f"{topic}-{number}", "size": load.size, "offsetLag": 0, "isFuture": False}
        row |= {"bytesInPerSec": load.bytes_in, "bytesOutPerSec": load.bytes_out}
        for broker in replicas:
            rows[broker].append(row)
    brokers = [
        {"broker": broker, "logDirs": [{"logDir": "/data", "error": None, "partitions": partitions}]}
        for broker, partitions in sorted(rows.items())
    ]
    Path(path).write_text(json.dumps({"version": 1, "brokers": brokers}, separators=(",", ":")))


def weights(load: Load, replicas: int) -> dict[str, int]:
    """A leader sends to its consumers, and to each follower."""
    sent = load.bytes_out + (replicas - 1) * load.bytes_in
    return dict(zip(MEASURES, (load.size, load.bytes_in, sent, 1, 1), strict=True))


def carried(placement: Placement, loads: Loads, brokers: Iterable[int]) -> dict[str, dict[int, int]]:
    """{measure: {broker: amount}}"""
    ids = list(brokers)
    amounts = {measure: dict.fromkeys(ids, 0) for measure in MEASURES}
    for key, replicas in placement.items():
        for measure, weight in weights(loads[key], len(replicas)).items():
            for broker in replicas[:1] if measure in OF_LEADERS else replicas:
                amounts[measure][broker] += weight
    return amounts


def busiest(amounts: Mapping[int, int]) -> float:
    """Over the mean."""
    return max(amounts.values()) * len(amounts) / (sum(amounts.values()) or 1)


def shortfall(placement: Placement, loads: Loads, brokers: Iterable[int]) -> float:
    """What the brokers lack of the mean of bytes: no plan that makes the disks even copies less."""
    held = carried(placement, loads, brokers)["bytes"]
    mean = sum(held.values()) / len(held)
    return sum(max(0, mean - amount) for amount in held.values())


def bytes_copied(before: Placement, after: Placement, loads: Loads) -> int:
    return sum(loads[key].size * len(set(replicas) - set(before[key])) for key, replicas in after.items())
