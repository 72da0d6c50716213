"""The bands of a plan by load, worked out apart from the program; and the optimum of small clusters."""

import math
from collections import Counter

from rig.loads import MEASURES, OF_LEADERS, carried, weights
from rig.placement import by_topic


def outside_bands(placement, loads, brokers, capacity=None, tolerance=0):
    """The names of the measures that some broker has outside its band. Racks must allow even shares."""
    missed = []
    size = {broker: capacity[broker] / sum(capacity.values()) if capacity else 1 / len(brokers) for broker in brokers}
    for measure, amounts in carried(placement, loads, brokers).items():
        total = sum(amounts.values())
        shares = {broker: total * (1 / len(brokers) if measure in OF_LEADERS else size[broker]) for broker in brokers}
        band = max(MEASURES[measure], tolerance)
        if any(abs(amounts[broker] - share) > max(1, band * share) * (1 + 1e-7) for broker, share in shares.items()):
            missed.append(measure)
    for partitions in by_topic(placement).values():
        replicas = Counter(broker for brokers in partitions.values() for broker in brokers)
        leaders = Counter(brokers[0] for brokers in partitions.values())
        if any(count > math.ceil(replicas.total() * size[broker] - 1e-9) + 1 for broker, count in replicas.items()):
            missed.append("replicas of a topic")
        if max(leaders.values()) > math.ceil(len(partitions) / len(brokers)) + 1:
            missed.append("leaders of a topic")
    return sorted(set(missed))


def has_giant(placement, loads, brokers):
    """Whether one partition carries over half of a broker's share of some measure."""
    amounts = carried(placement, loads, brokers)
    return any(
        weight > sum(amounts[measure].values()) / len(brokers) / 2
        for load in loads.values()
        for measure, weight in weights(load).items()
    )
