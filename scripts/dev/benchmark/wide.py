"""Every command on clusters of every form, near and far, with what ZooKeeper serves for it."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kazoo.client import KazooClient

from benchmark.measure import Command, Result, Served, TooSlowError, run, table, verdict
from benchmark.relay import Relay
from benchmark.stage import Shape, Stage
from rig.placement import by_topic

SIZES = (10_000, 100_000)
FORMS = {
    f"{name}, {brokers}": [
        Shape(size // partitions, partitions, brokers * 9 // 10, brokers, 3, stray_leaders=True) for size in SIZES
    ]
    for name, partitions in (("large topics", 1000), ("small topics", 2))
    for brokers in (20, 300)
}
ROUND_TRIP_SECONDS = 0.08
MOST_TIME, MOST_MEMORY = 15, 12
PATIENCE_SECONDS = 30
SUBMITTED_ONE_IN = 20  # of the plan's moves, so that the request fits into a znode


def _remove_requests(address: str) -> None:
    """There is no controller to do it."""
    client = KazooClient(address, timeout=60)
    client.start()
    for request in ("/admin/reassign_partitions", "/admin/preferred_replica_election"):
        client.delete(request, recursive=True)
    client.stop()
    client.close()


def _commands(stage: Stage, shape: Shape, address: str, folder: Path) -> Iterator[tuple[str, Command]]:
    """In an order in which each leaves what the next needs, and the last leaves the cluster as it was."""
    folder.mkdir(exist_ok=True)
    plan, snapshot, some = folder / "plan.json", folder / "snapshot.json", folder / "some.json"
    in_place, topics, elected = folder / "in-place.json", folder / "topics.json", folder / "elected.json"
    if not in_place.exists():
        placement = shape.placement()
        stage.plan_file(str(in_place), placement.items())
        topics.write_text(json.dumps({"version": 1, "topics": [{"topic": name} for name in by_topic(placement)]}))
    files = {"PLAN": plan, "SNAPSHOT": snapshot, "ALL": in_place}

    def ours(line: str, *more: object, code: int = 0, at: str = address) -> tuple[str, Command]:
        command, *words = (files.get(word, word) for word in line.split())
        return f"`{line}`", Command(stage.zkadmin(command, "--zookeeper", at, *words, *more), exit_codes=[code])

    def drop_in(script: str, *words: object) -> Command:
        return Command([stage.build / "zkadmin-compat", script, "--zookeeper", address, *words])

    yield ours("describe")
    yield ours("describe --json")
    yield ours("check", code=1)  # it warns of the empty new brokers
    yield ours("snapshot", "-o", snapshot)
    yield ours("plan", "-o", plan)
    yield ours("diff PLAN")
    yield ours("diff PLAN --markdown")
    yield ours("diff SNAPSHOT")
    yield ours("verify ALL")
    yield ours("execute PLAN --dry-run")
    yield ours("rebalance --dry-run")
    yield ours("elect --dry-run")
    yield ours("safe-to-stop", "--min-isr", 2)
    yield ours("roll --dry-run", "--min-isr", 2, "--", "true")
    yield ours("throttle")
    yield ours("runs")
    yield ours("rollback SNAPSHOT --dry-run")
    yield ours("restore SNAPSHOT --dry-run", "--allow-data-loss", at=f"{address}-lost")

    reassign, brokers = "kafka-reassign-partitions", ",".join(map(str, shape.live()))
    generate = "--generate", "--topics-to-move-json-file", topics, "--broker-list", brokers
    yield "drop-in `--generate`", drop_in(reassign, *generate)
    yield "drop-in `--verify`", drop_in(reassign, "--verify", "--reassignment-json-file", in_place)
    rows = json.loads(plan.read_text())["partitions"][::SUBMITTED_ONE_IN]
    some.write_text(json.dumps({"version": 1, "partitions": rows}))
    elected.write_text(json.dumps({"partitions": [{key: row[key] for key in ("topic", "partition")} for row in rows]}))
    yield "drop-in `--execute`", drop_in(reassign, "--execute", "--reassignment-json-file", some)
    yield ours("watch --max-wait 1s", code=4)
    yield ours("cancel --dry-run", "--original", snapshot)
    _remove_requests(stage.cluster(shape))
    yield "drop-in election", drop_in("kafka-preferred-replica-election", "--path-to-json-file", elected)
    _remove_requests(stage.cluster(shape))


def _folder(stage: Stage, shape: Shape) -> Path:
    return stage.directory / f"wide-{shape.topics}-{shape.partitions}-{shape.brokers}"


def _time(command: Command, out: Path, served: Callable[[], Served] = Served) -> Result | None:
    """None if it failed or was stopped, which must not cost the rest of the table."""
    try:
        return run(command, out, PATIENCE_SECONDS, served)
    except (TooSlowError, RuntimeError) as fault:
        print(f"no result for {' '.join(map(str, command.words))[:300]}: {fault!r}", file=sys.stderr)
        return None


def _near(stage: Stage, shape: Shape) -> dict[str, Result | None]:
    folder = _folder(stage, shape)
    commands = _commands(stage, shape, stage.cluster(shape), folder)
    return {name: _time(command, folder / "output", stage.served) for name, command in commands}


def _far(stage: Stage, shape: Shape) -> dict[str, Result | None]:
    folder = _folder(stage, shape)
    with contextlib.closing(Relay(stage.cluster(shape), ROUND_TRIP_SECONDS)) as relay:
        return {
            name: _time(command, folder / "output") for name, command in _commands(stage, shape, relay.address, folder)
        }


def _worst_form(near: list[list[Result | None]], far: list[Result | None]) -> list[str]:
    """`near` has the small and the large cluster of each form."""
    finished = [(small, large) for small, large in near if small and large]
    if len(finished) < len(near) or not all(far):
        return [*[""] * 6, verdict(False)]
    time = max(large.seconds / small.seconds for small, large in finished)
    memory = max(large.peak_mib / small.peak_mib for small, large in finished)
    return [
        f"{max(large.seconds for _, large in finished):.2f}",
        f"{max(result.seconds for result in far if result):.1f}",
        f"{max(large.peak_mib for _, large in finished):.0f}",
        f"{max(large.served.requests for _, large in finished):,.0f}",
        f"{time:.1f}",
        f"{memory:.1f}",
        verdict(time <= MOST_TIME and memory <= MOST_MEMORY),
    ]


def compare_wide(stage: Stage) -> str:
    shapes = [shape for pair in FORMS.values() for shape in pair]
    for shape in shapes:
        stage.cluster(shape)
    near = {shape: _near(stage, shape) for shape in shapes}
    with ThreadPoolExecutor(len(shapes)) as pool:  # they mostly wait
        far = dict(zip(shapes, pool.map(lambda shape: _far(stage, shape), shapes), strict=True))

    rows = [
        [
            name,
            *_worst_form(
                [[near[shape][name] for shape in pair] for pair in FORMS.values()],
                [far[shape][name] for shape in shapes],
            ),
        ]
        for name in near[shapes[0]]
    ]
    heads = [
        "at 100,000 partitions",
        "seconds",
        "at 80 ms",
        "MiB",
        "requests",
        "time, over 10,000's",
        "memory, likewise",
    ]
    return table([*heads, f"target: {MOST_TIME} x and {MOST_MEMORY} x"], rows)
