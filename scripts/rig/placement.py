"""Made-up placements of replicas, and what it costs to go from one to another."""

import itertools
import json
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping

Placement = dict[tuple[str, int], list[int]]
Racks = Mapping[int, str | None]


def in_racks(brokers: int, racks: int) -> dict[int, str | None]:
    """Brokers 1, 2, 3... dealt out to that many racks; none for 0."""
    return {broker: f"rack{broker % racks}" if racks else None for broker in range(1, brokers + 1)}


def even_placement(topics: int, partitions: int, factor: int, brokers: int, racks: int, seed: int = 0) -> Placement:
    """Round robin over `in_racks(brokers, racks)`, each topic going on where the last ended.

    Followers trail their leader at a distance that changes from lap to lap, as Kafka's do.
    """
    chance = random.Random(seed)
    placement: Placement = {}
    offsets: list[int] = []
    for serial, (topic, number) in enumerate(itertools.product(range(topics), range(partitions))):
        if serial % brokers == 0 and racks:
            offsets = [0] + [n + racks * chance.randrange(brokers // racks) for n in range(1, factor)]
        elif serial % brokers == 0:
            last_lap = topics * partitions - serial < brokers  # a short one, which random offsets would leave uneven
            spaced = [n * brokers // factor for n in range(factor)]
            offsets = spaced if last_lap else [0, *chance.sample(range(1, brokers), factor - 1)]
        placement[f"topic{topic}", number] = [(serial + offset) % brokers + 1 for offset in offsets]
    return placement


def by_topic(placement: Placement) -> dict[str, dict[int, list[int]]]:
    topics: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for (topic, number), replicas in placement.items():
        topics[topic][number] = replicas
    return topics


def read_reassignment(text: str) -> Placement:
    return {(row["topic"], row["partition"]): row["replicas"] for row in json.loads(text)["partitions"]}


def _squares(items: Iterable[Hashable]) -> int:
    return sum(count * count for count in Counter(items).values())


def scores(before: Placement, after: Placement) -> dict[str, int]:
    return {
        "squares": _squares(broker for replicas in after.values() for broker in replicas),
        "copies": sum(broker not in before[key] for key, replicas in after.items() for broker in replicas),
        "removed": sum(before[key][0] not in replicas for key, replicas in after.items()),
        "topic_squares": _squares((key[0], broker) for key, replicas in after.items() for broker in replicas),
        "leader_squares": _squares(replicas[0] for replicas in after.values()),
        "topic_leader_squares": _squares((key[0], replicas[0]) for key, replicas in after.items()),
        "leader_changes": sum(before[key][0] != replicas[0] for key, replicas in after.items()),
    }


def load_range(placement: Placement, brokers: Iterable[int], *, leaders: bool = False) -> tuple[int, int]:
    """The fewest and the most replicas, or leaders, on any of the brokers."""
    counts = Counter(broker for replicas in placement.values() for broker in (replicas[:1] if leaders else replicas))
    loads = [counts[broker] for broker in brokers]
    return min(loads), max(loads)
