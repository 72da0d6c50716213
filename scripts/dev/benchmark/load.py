"""The plan by load beside the plan by counts: what it takes, and what it gives. It needs no server."""

from benchmark.measure import Command, Result, memory_text, race, seconds_text, table, versus
from benchmark.stage import LARGE, Shape, Stage
from rig.loads import MEASURES, Loads, busiest, bytes_copied, carried, heavy_tailed, shortfall, write_sizes
from rig.placement import Placement, by_topic, read_reassignment
from rig.snapshot import write_snapshot

SMALL = Shape(200, 30, 30, 36, 3)
TENTH = Shape(200, 50, 48, 60, 3)  # of LARGE
WAYS = ("counts", "load")


def _row(shape: Shape, way: str, result: Result, before: Placement, loads: Loads) -> list[str]:
    after = before | read_reassignment(result.out.read_text())
    copied = bytes_copied(before, after, loads) / shortfall(before, loads, shape.live())
    ratios = [busiest(amounts) for amounts in carried(after, loads, shape.live()).values()]
    head = [str(shape) if way == WAYS[0] else "", way, seconds_text(result), memory_text(result)]
    return [*head, *(f"{ratio:.2f}" for ratio in (*ratios, copied))]


def compare_load(stage: Stage) -> str:
    rows, results = [], {}
    for shape in (SMALL, TENTH, LARGE):
        snapshot, sizes, before = stage.directory / "loaded.json", stage.directory / "sizes.json", shape.placement()
        loads = heavy_tailed(before, seed=0)
        write_snapshot(snapshot, shape.live(), by_topic(before))
        write_sizes(sizes, before, loads)
        plan = stage.zkadmin("plan", "--snapshot", snapshot)
        commands = {"counts": Command(plan), "load": Command([*plan, "--sizes", sizes])}
        results[shape] = race(commands, stage.directory, stage.rounds)
        rows += [_row(shape, way, results[shape][way], before, loads) for way in WAYS]
    targets = [
        versus("against counts, at 6,000 partitions", results[SMALL]["counts"], results[SMALL]["load"], 10, 3),
        versus("against counts, at 100,000", results[LARGE]["counts"], results[LARGE]["load"], 10, 3),
        versus("100,000 partitions against 10,000", results[TENTH]["load"], results[LARGE]["load"], 15),
    ]
    heads = ["topics x partitions", "by", "time", "memory", *MEASURES, "copied"]
    return table(heads, rows) + "\n" + table(["the plan by load", "time", "memory", "target: at most", ""], targets)
