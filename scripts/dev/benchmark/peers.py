"""Plans for the same clusters from zkadmin, Kafka's own tool and Yelp's kafka-utils."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmark.measure import Command, Result, TooSlowError, memory_text, race, run, seconds_text, table, verdict
from benchmark.stage import LARGE, Shape, Stage
from rig.kafka_release import LOGGING, release
from rig.placement import Placement, by_topic, load_range, read_reassignment, scores

SHAPES = [Shape(1, 64, 3, 5, 0), Shape(1, 64, 6, 8, 0), Shape(50, 24, 6, 9, 3), Shape(200, 30, 30, 36, 3), LARGE]
KAFKA_VERSION = "2.8.2"  # the last whose tool takes --zookeeper
KAFKA_UTILS_VERSION = "4.1.0"
PATIENCE_SECONDS = 60
LEAST_SPEED_UP, MOST_MIB = 20, 29  # for `plan` on the large cluster
OURS, KAFKA, YELP = "zkadmin", "Kafka", "kafka-utils"

# kafka-utils learns of racks only through a plug-in.
RACK_PLUGIN = """
from kafka_utils.kafka_cluster_manager.cluster_info.replication_group_parser import ReplicationGroupParser

class ByRack(ReplicationGroupParser):
    def get_replication_group(self, broker):
        return broker.metadata.get("rack")
"""


def kafka_command(stage: Stage, shape: Shape) -> Command:
    """With the heap and the collector that kafka-reassign-partitions.sh gives it."""
    kafka = release(KAFKA_VERSION)
    topics = {"version": 1, "topics": [{"topic": topic} for topic in by_topic(shape.placement())]}
    java = ["java", "-Xmx256M", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", LOGGING, "-Dlog.level=ERROR"]
    arguments = ["--zookeeper", stage.cluster(shape), "--generate", "--broker-list", ",".join(map(str, shape.live()))]
    arguments += ["--topics-to-move-json-file", str(stage.file("topics.json", json.dumps(topics)))]
    return Command([*java, "-cp", kafka.class_path, kafka.reassign_tool, *arguments])


def install_kafka_utils() -> Path | None:
    """Into a virtualenv of its own, since it pins old libraries."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zkadmin"
    venv = cache / f"kafka-utils-{KAFKA_UTILS_VERSION}"
    program = venv / "bin" / "kafka-cluster-manager"
    if not program.exists():
        print(f"installing kafka-utils {KAFKA_UTILS_VERSION} with pip into {venv}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", f"kafka-utils=={KAFKA_UTILS_VERSION}"]
        subprocess.run([venv / "bin" / "pip", *install], stdout=sys.stderr, check=False)
    return program if program.exists() else None


def run_kafka_utils(stage: Stage, shape: Shape, program: Path) -> tuple[Result, Placement]:
    clusters = {"bench": {"broker_list": [], "zookeeper": stage.cluster(shape)}}
    stage.file("bench.yaml", json.dumps({"clusters": clusters, "local_config": {"cluster": "bench"}}))
    stage.file("by_rack.py", RACK_PLUGIN)
    plan = stage.file("kafka-utils.json", '{"partitions":[]}')
    words = [program, "--cluster-type", "bench", "--discovery-base-path", stage.directory, "--write-to-file", plan]
    words += ["--group-parser", f"{stage.directory}:by_rack", "rebalance", "--replication-groups", "--brokers"]
    words += ["--leaders", "--max-partition-movements", "10000000", "--max-leader-changes", "10000000"]
    result = run(Command(words), stage.directory / "kafka-utils.out", PATIENCE_SECONDS)
    return result, read_reassignment(plan.read_text())


def _row(shape: Shape, tool: str, result: Result, moves: Placement) -> list[str]:
    before = shape.placement()
    score = scores(before, before | moves)
    ranges = [load_range(before | moves, shape.live(), leaders=leaders) for leaders in (False, True)]
    row = [str(shape) if tool == OURS else "", tool, seconds_text(result), memory_text(result)]
    row += [f"{score['copies']:,}", f"{score['leader_changes']:,}"]
    return row + [f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}" for fewest, most in ranges]


def _rows(stage: Stage, shape: Shape, kafka_utils: Path | None) -> Iterator[list[str]]:
    ours = Command(stage.zkadmin("plan", "--zookeeper", stage.cluster(shape)))
    results = race({OURS: ours, KAFKA: kafka_command(stage, shape)}, stage.directory, min(stage.rounds, 3))
    yield _row(shape, OURS, results[OURS], read_reassignment(results[OURS].out.read_text()))
    proposal = results[KAFKA].out.read_text().split("Proposed partition reassignment configuration")[1]
    yield _row(shape, KAFKA, results[KAFKA], read_reassignment(proposal))
    try:
        if kafka_utils:
            yield _row(shape, YELP, *run_kafka_utils(stage, shape, kafka_utils))
        else:
            yield ["", YELP, "could not be installed", *[""] * 5]
    except TooSlowError:
        yield ["", YELP, f"stopped after {PATIENCE_SECONDS} s", *[""] * 5]


def compare_plans(stage: Stage) -> str:
    kafka_utils = install_kafka_utils()
    heads = ["topics x partitions", "tool", "time", "memory", "copies", "leader changes"]
    heads += ["replicas a broker", "leaders a broker"]
    return table(heads, [row for shape in SHAPES for row in _rows(stage, shape, kafka_utils)])


def compare_speed(stage: Stage) -> str:
    commands = {
        "bare read": stage.bare_read(LARGE, configs=True),
        "`zkadmin plan`": Command(stage.zkadmin("plan", "--zookeeper", stage.cluster(LARGE))),
        "Kafka's `--generate`": kafka_command(stage, LARGE),
    }
    stage.warm_up()
    results = race(commands, stage.directory, stage.rounds)
    bare, ours, kafka = results.values()
    before = LARGE.placement()
    copies = scores(before, before | read_reassignment(ours.out.read_text()))["copies"]
    fewest = 3 * len(before) * (LARGE.brokers - LARGE.old_brokers) // LARGE.brokers
    faster, slower, smaller = kafka.seconds / ours.seconds, ours.seconds / bare.seconds, kafka.peak_mib / ours.peak_mib
    targets = [
        [f"copies the {fewest:,} replicas that the new brokers lack", f"{copies:,}", verdict(copies == fewest)],
        [
            f"{LEAST_SPEED_UP} x as fast as Kafka's",
            f"{faster:.1f} x as fast; {slower:.1f} x the bare read",
            verdict(faster >= LEAST_SPEED_UP),
        ],
        [f"at most {MOST_MIB} MiB", memory_text(ours), verdict(round(ours.peak_mib) <= MOST_MIB)],
        ["at most 1/5 of Kafka's memory", f"1/{smaller:.1f}", verdict(smaller >= 5)],
    ]
    rows = [[name, seconds_text(result), memory_text(result)] for name, result in results.items()]
    return table(["", "time", "memory"], rows) + "\n" + table(["target for `plan`", "measured", ""], targets)
