"""Whole processes, timed; and tables of the results."""

import os
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    words: Sequence[object]
    stdin: Path = Path(os.devnull)
    exit_codes: Sequence[int] = (0,)


@dataclass(frozen=True)
class Served:
    """By ZooKeeper. A multi-read is one request."""

    requests: float = 0
    cpu_seconds: float = 0


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_mib: float
    out: Path
    cpu_seconds: float = 0
    served: Served = Served()


class TooSlowError(Exception):
    pass


def run(command: Command, out: Path, limit: float = 300, served: Callable[[], Served] = Served) -> Result:
    """GNU time reports the memory, since a child of this large process would start with this one's peak."""
    memory, errors = out.with_suffix(".memory"), out.with_suffix(".err")
    words = ["time", "--quiet", "--format=%M %U %S", f"--output={memory}", *map(str, command.words)]
    before = served()
    with command.stdin.open() as stdin, out.open("w") as stdout, errors.open("w") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
        alarm = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        alarm.start()
        try:
            code = process.wait()  # with a timeout this would poll, and round the time up
            seconds = time.perf_counter() - started
        finally:
            alarm.cancel()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if seconds >= limit:
        raise TooSlowError
    if code not in command.exit_codes:
        raise RuntimeError(f"{command.words[0]} exited with {code}:\n{errors.read_text()[-2000:]}")
    after = served()
    peak_kib, user, system = map(float, memory.read_text().split())
    caused = Served(
        max(after.requests - before.requests - 1, 0), after.cpu_seconds - before.cpu_seconds
    )  # less our own
    return Result(seconds, peak_kib / 1024, out, user + system, caused)


def race(
    commands: Mapping[str, Command], directory: Path, rounds: int, served: Callable[[], Served] = Served
) -> dict[str, Result]:
    """Medians. The commands take turns, so that a slow spell of the machine hits them all."""
    outs = {name: directory / f"output{number}" for number, name in enumerate(commands)}
    runs = [
        {name: run(command, outs[name], served=served) for name, command in commands.items()} for _ in range(rounds)
    ]
    return {
        name: Result(
            statistics.median(results[name].seconds for results in runs),
            statistics.median(results[name].peak_mib for results in runs),
            outs[name],
            statistics.median(results[name].cpu_seconds for results in runs),
            Served(
                statistics.median(results[name].served.requests for results in runs),
                statistics.median(results[name].served.cpu_seconds for results in runs),
            ),
        )
        for name in commands
    }


def seconds_text(result: Result) -> str:
    return f"{result.seconds:.3f} s" if result.seconds < 1 else f"{result.seconds:.2f} s"


def memory_text(result: Result) -> str:
    return f"{result.peak_mib:,.0f} MiB"


def verdict(holds: bool) -> str:
    return "holds" if holds else "**missed**"


def versus(name: str, small: Result, large: Result, most_time: float, most_memory: float | None = None) -> list[str]:
    time, memory = large.seconds / small.seconds, large.peak_mib / small.peak_mib
    limits = f"{most_time:g} x time" + (f", {most_memory:g} x memory" if most_memory else "")
    holds = time <= most_time and memory <= (most_memory or memory)
    return [name, f"{time:.1f} x", f"{memory:.1f} x", limits, verdict(holds)]


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (heads, *rows)]
    return lines[0] + "|" + "---|" * len(heads) + "\n" + "".join(lines[1:])
