"""Small, lumpy clusters, and a plain annealer's plans for them: the yardstick for the bytes that a plan copies."""

import math
import random
import subprocess
from pathlib import Path

from rig.loads import MEASURES, Load, carried, weights
from rig.placement import by_topic, in_racks

RUNS, STEPS = 8, 2_500_000
ORDER = ("bytes", "bytes in", "replicas", "bytes out", "leaders")  # as annealer.c has them
DAY = 86400


def lumpy_cluster(seed):
    """A few topics hold most bytes, and Kafka has placed each by itself. Every third cluster has just grown."""
    chance = random.Random(seed)
    brokers, racks, factor = chance.choice((6, 6, 9)), chance.choice((0, 3)), chance.choice((2, 3, 3))
    old = brokers - (racks or 1) if seed % 3 == 0 else brokers
    placement, loads = {}, {}
    for topic in range(chance.randint(9, 18)):
        size, spread = 1e10 * chance.lognormvariate(0, 1.8), chance.choice((0.05, 0.3, 0.8))
        retention, readers = chance.choice((0.25, 1, 3, 7, 7)) * DAY, chance.choice((0, 1, 1, 2, 5, 10))
        start, shift = chance.randrange(old), chance.randrange(old)
        for number in range(chance.choice((1, 3, 6, 6, 12, 24))):
            lap = shift + number // old
            offsets = [n + racks * (lap % (old // racks)) if racks else 1 + (lap + n) % (old - 1) for n in (1, 2)]
            key = f"t{topic}", number
            placement[key] = [(start + number + offset) % old + 1 for offset in [0, *offsets][:factor]]
            held = size * chance.lognormvariate(0, spread)
            loads[key] = Load(round(held), round(held / retention), round(held / retention) * readers)
    return in_racks(brokers, racks), placement, loads


def build_annealer(directory):
    program = directory / "annealer"
    subprocess.run(["cc", "-O2", Path(__file__).with_suffix(".c"), "-o", program, "-lm"], check=True)
    return program


def annealed(program, live, placement, loads):
    """The cheapest placement that it finds inside all bands, or None. No rack may need two replicas of a partition."""
    ids, topics, racks = list(live), by_topic(placement), sorted({rack for rack in live.values() if rack})
    numbers = [RUNS, STEPS, len(ids), len(racks), len(topics), len(placement)]
    numbers += [racks.index(rack) if rack else 0 for rack in live.values()]
    amounts = carried(placement, loads, live)
    for measure in ORDER:
        share = sum(amounts[measure].values()) / len(ids)
        numbers += [share, max(1, MEASURES[measure] * share) * (1 + 1e-9)]
    for rows in topics.values():
        numbers += [math.ceil(count / len(ids)) + 1 for count in (sum(map(len, rows.values())), len(rows))]
    for key, replicas in placement.items():
        numbers += [list(topics).index(key[0]), len(replicas), *map(ids.index, replicas)]
        numbers += [weights(loads[key], len(replicas))[measure] for measure in ORDER]
    text = " ".join(map(str, numbers))
    lines = subprocess.run([program], input=text, capture_output=True, text=True, check=True).stdout.splitlines()
    rows = [[ids[int(word)] for word in line.split()] for line in lines]
    return dict(zip(placement, rows, strict=True)) if rows else None
