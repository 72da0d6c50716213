"""The bands of a plan by load, worked out apart from the program; and the optimum of small clusters."""

import itertools
import math
import random
from collections import Counter

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from rig.loads import MEASURES, OF_LEADERS, Load, busiest, carried, heavy_tailed, weights
from rig.placement import by_topic, even_placement, in_racks

WEIGHED = ("bytes", "bytes in", "bytes out")
HARDSHIPS = ("sigma 2.5", "zipf", "mostly empty", "mixed factors", "uneven racks", "unequal disks")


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
        for key, replicas in placement.items()
        for measure, weight in weights(loads[key], len(replicas)).items()
    )


def hard_cluster(seed, hardships):
    """60 topics of 20 partitions on 9 brokers, and new brokers: {id: rack}, placement, loads and capacities."""
    chance = random.Random(seed)
    live, placement, capacity = in_racks(12, 3), even_placement(60, 20, 3, 9, 3, seed), None
    loads = heavy_tailed(placement, seed, 2.5 if "sigma 2.5" in hardships else 1.5)
    if "zipf" in hardships:
        for rank, key in enumerate(chance.sample(list(loads), len(loads)), 1):
            loads[key] = Load(*(round(part * 1e12 / rank / loads[key].size) for part in loads[key]))
    if "mostly empty" in hardships:
        loads |= dict.fromkeys(chance.sample(list(loads), len(loads) * 4 // 5), Load(0, 0, 0))
    if "mixed factors" in hardships:
        factors = {topic: chance.choice((1, 2, 3)) for topic in by_topic(placement)}
        placement = {key: replicas[: factors[key[0]]] for key, replicas in placement.items()}
    if "uneven racks" in hardships:
        live |= {10: "rack0", 11: "rack0", 12: "rack1"}
    if "unequal disks" in hardships:
        held = max(carried(placement, loads, live)["bytes"].values())
        capacity = {broker: held * (3 if broker <= 9 else 6) for broker in live}
    return live, placement, loads, capacity


def small_cluster(seed):
    """Two replicas of 12 to 18 partitions, on 3 or 4 brokers and a new one."""
    chance = random.Random(seed)
    old = chance.choice((3, 4))
    placement = even_placement(chance.choice((4, 5, 6)), 3, 2, old, 0, seed)
    return in_racks(old + 1, 0), placement, heavy_tailed(placement, seed, 0.7)


def worst_measure(placement, loads, brokers):
    amounts = carried(placement, loads, brokers)
    return max(busiest(amounts[measure]) for measure in WEIGHED)


def least_worst_measure(placement, loads, brokers, even_bytes):
    """The bound that the solver proves for worst_measure, with counts left free. With `even_bytes` the band of bytes
    held must be met, as it outranks the others."""
    amounts = carried(placement, loads, brokers)
    keys, count = list(placement), len(brokers)
    shape = (2, len(keys), count)  # holds and leads, of each partition on each broker; then the worst ratio
    constraints = []

    def require(terms, least, most, ratio=0):
        row = np.zeros(shape)
        for place, factor in terms:
            row[place] = factor
        constraints.append(LinearConstraint(np.append(row, ratio), least, most))

    for p, key in enumerate(keys):
        require([((0, p), 1)], len(placement[key]), len(placement[key]))
        require([((1, p), 1)], 1, 1)
        for b in range(count):
            require([((0, p, b), 1), ((1, p, b), -1)], 0, 1)
    heaviest = max(range(len(keys)), key=lambda p: loads[keys[p]].bytes_in)  # brokers are alike, so it may be anywhere
    for place in [(1, heaviest, 0), *((0, heaviest, b) for b in range(len(placement[keys[heaviest]])))]:
        require([(place, 1)], 1, 1)
    for measure, b in itertools.product(WEIGHED, range(count)):
        mean = sum(amounts[measure].values()) / count
        kind = int(measure in OF_LEADERS)
        terms = [((kind, p, b), weights(loads[key], len(placement[key]))[measure] / mean) for p, key in enumerate(keys)]
        require(terms, -np.inf, 0, -1)
        if even_bytes and measure == "bytes":
            require(terms, 1 - MEASURES[measure], 1 + MEASURES[measure])
    binary = np.ones(math.prod(shape))
    result = milp(
        np.append(0 * binary, 1),
        constraints=constraints,
        integrality=np.append(binary, 0),
        bounds=Bounds(0, np.append(binary, np.inf)),
        options={"mip_rel_gap": 0.01, "node_limit": 30000},
    )
    return result.mip_dual_bound
