"""Reading ZooKeeper's own files, beside ZooKeeper's start on them; and how that grows with the log."""

import os
import random
import shutil
import statistics
import time
from pathlib import Path
from unittest.mock import patch

from benchmark.measure import Command, memory_text, race, seconds_text, table, verdict, versus
from benchmark.stage import LARGE, Stage, state_path, znodes_of
from rig import wait_until
from rig.zookeeper import START_TIMEOUT, Server
from rig.zookeeper_files import History

SHORT_LOG = 100_000  # transactions: the most that a server logs between two snapshots, by default
LEAST_LEAD, MOST_GROWTH = 2, 15
PADDING = 1 << 20


def _write_files(stage: Stage) -> tuple[Path, Path]:
    """One snapshot and a log of changes of the ISR; and the same with ten such logs."""
    short, long = stage.directory / "short-log", stage.directory / "long-log"
    history, chance = History(long, epoch=0, step_ms=1), random.Random(0)
    for path, value in znodes_of(LARGE):
        history.put("/kafka" + path, value)
    history.save_log().unlink()
    history.save_snapshot()
    placement = list(LARGE.placement().items())
    for turn in range(10):
        for partition, replicas in chance.choices(placement, k=SHORT_LOG):
            state = {"controller_epoch": 1, "leader": replicas[0], "version": 1, "leader_epoch": turn, "isr": replicas}
            history.put("/kafka" + state_path(*partition), state)
        history.save_log(PADDING)
        if turn == 0:
            shutil.copytree(long, short)
    return short, long


def _zookeeper_start(stage: Stage, files: Path) -> float:
    """From its launch until it serves. Each start is on a fresh copy, since it writes a new snapshot."""
    server = Server(stage.directory / "starting")
    shutil.copytree(files, server.directory / "data")
    try:
        # As a production server runs: the tests' one has neither the heap nor the compiler.
        with patch.dict(os.environ, _JAVA_OPTIONS="-XX:TieredStopAtLevel=4 -Xms1g -Xmx1g"):
            started = time.perf_counter()
            server.launch()
        wait_until(server.mode, "ZooKeeper to start on the files", START_TIMEOUT, interval=0.02)
        return time.perf_counter() - started
    finally:
        server.stop()
        shutil.rmtree(server.directory)


def compare_files(stage: Stage) -> str:
    short, long = _write_files(stage)
    words: dict[str, list[object]] = {
        "`snapshot --data-dir`": ["snapshot", "-o", stage.directory / "past.json"],
        "`changes`": ["changes"],
    }
    commands = {
        f"{name} | {count:,}": Command(stage.zkadmin(*command, "--data-dir", files))
        for name, command in words.items()
        for count, files in [(SHORT_LOG, short), (10 * SHORT_LOG, long)]
    }
    results = race(commands, stage.directory, stage.rounds)
    start = statistics.median(_zookeeper_start(stage, short) for _ in range(stage.rounds))
    rows = [[*name.split(" | "), seconds_text(result), memory_text(result)] for name, result in results.items()]
    rows.append(["ZooKeeper's start", f"{SHORT_LOG:,}", f"{start:.2f} s", ""])
    targets = []
    for name in words:
        small, large = (results[f"{name} | {count:,}"] for count in (SHORT_LOG, 10 * SHORT_LOG))
        share, most = small.seconds / start, 1 / LEAST_LEAD
        targets.append(
            [f"{name}, to ZooKeeper's start", f"{share:.2f} x", "", f"{most} x time", verdict(share <= most)]
        )
        targets.append(versus(f"{name}, 10 x the log", small, large, MOST_GROWTH))
    heads = ["on 100,000 partitions", "transactions after the snapshot", "time", "memory"]
    return table(heads, rows) + "\n" + table(["ratio", "time", "memory", "target: at most", ""], targets)
