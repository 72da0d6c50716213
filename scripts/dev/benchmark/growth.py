"""How time and memory grow with the cluster. It needs no server."""

import random

from benchmark.measure import Command, memory_text, race, seconds_text, table, versus
from benchmark.stage import LARGE, Shape, Stage
from rig.placement import by_topic, in_racks
from rig.snapshot import write_snapshot

MILLION = Shape(20000, 50, 48, 60, 3)
WIDE = Shape(2000, 50, 480, 600, 3)
MILLION_WIDE = Shape(20000, 50, 480, 600, 3)
ONE_TOPIC = Shape(1, 20000, 48, 60, 3)
TINY_TOPICS = Shape(50000, 1, 48, 60, 3)
PLAN, READ, EVEN = "`plan --snapshot`", "`diff PLAN --snapshot`", "`plan --snapshot --even-topics`"
SCATTERED = (4000, 40000)


def _even_topics(stage: Stage, topics: int) -> Command:
    """The hard case: topics of one partition, with no regard for racks, and a third of the brokers crowded."""
    chance, crowding = random.Random(0), [*range(1, 31), *range(1, 11), *range(1, 11)]
    placement = {f"topic{n}": {0: list(dict.fromkeys(chance.sample(crowding, 9)))[:3]} for n in range(topics)}
    snapshot = stage.directory / f"scattered{topics}.json"
    write_snapshot(snapshot, in_racks(36, 3), placement)
    return Command(stage.zkadmin("plan", "--snapshot", snapshot, "--even-topics"))


def _commands(stage: Stage) -> dict[str, Command]:
    commands = {}
    for number, shape in enumerate([LARGE, MILLION, WIDE, MILLION_WIDE, ONE_TOPIC, TINY_TOPICS]):
        snapshot, placement = stage.directory / f"snapshot{number}.json", shape.placement()
        write_snapshot(snapshot, shape.live(), by_topic(placement))
        commands[f"{PLAN} | {shape}"] = Command(stage.zkadmin("plan", "--snapshot", snapshot))
        if shape in (LARGE, MILLION):
            plan = stage.plan_file(f"plan{number}.json", ((key, replicas[::-1]) for key, replicas in placement.items()))
            commands[f"{READ} | {shape}"] = Command(stage.zkadmin("diff", plan, "--snapshot", snapshot))
    return commands | {f"{EVEN} | {topics:,} x 1": _even_topics(stage, topics) for topics in SCATTERED}


def compare_growth(stage: Stage) -> str:
    results = race(_commands(stage), stage.directory, stage.rounds)
    rows = [[*name.split(" | "), seconds_text(result), memory_text(result)] for name, result in results.items()]
    base = results[f"{PLAN} | {LARGE}"]
    few, many = (results[f"{EVEN} | {topics:,} x 1"] for topics in SCATTERED)
    targets = [
        versus("planning, 10 x the partitions", base, results[f"{PLAN} | {MILLION}"], 15, 12),
        versus("reading a plan, 10 x the rows", results[f"{READ} | {LARGE}"], results[f"{READ} | {MILLION}"], 15, 12),
        versus("planning, 10 x the brokers", base, results[f"{PLAN} | {WIDE}"], 30),
        versus("planning one topic of 20,000 partitions", base, results[f"{PLAN} | {ONE_TOPIC}"], 3),
        versus("planning 50,000 topics of one partition", base, results[f"{PLAN} | {TINY_TOPICS}"], 3),
        versus("`--even-topics`, 40,000 topics against 4,000", few, many, 20),
    ]
    heads = ["against the first cluster", "time", "memory", "target: at most", ""]
    return table(["command", "topics x partitions", "time", "memory"], rows) + "\n" + table(heads, targets)
