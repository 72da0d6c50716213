"""The commands that read every partition's state, beside bare reads of the same znodes."""

import contextlib
import statistics
import threading
import time
from collections.abc import Iterator

from kazoo.client import KazooClient

from benchmark.measure import Command, memory_text, race, run, seconds_text, table, verdict
from benchmark.stage import LARGE, Stage

LEAST_GAIN = 10  # in time and in the server's CPU, over one request a znode
SINGLE, MULTI = "bare read, one request a znode", "bare multi-read"
NEIGHBOUR_SECONDS, NEIGHBOUR_PAUSE = 2, 0.002


@contextlib.contextmanager
def _neighbour(address: str) -> Iterator[list[float]]:
    """Another client, which reads one znode again and again. Gives the seconds that each read took."""
    client, waits, done = KazooClient(address, timeout=60), [], threading.Event()

    def read_on() -> None:
        while not done.wait(NEIGHBOUR_PAUSE):
            started = time.perf_counter()
            client.get("/controller")
            waits.append(time.perf_counter() - started)

    client.start()
    reader = threading.Thread(target=read_on)
    reader.start()
    try:
        yield waits
    finally:
        done.set()
        reader.join()
        client.stop()
        client.close()


def _disturbance(stage: Stage, name: str, command: Command) -> list[str]:
    with _neighbour(stage.cluster(LARGE)) as waits:
        until = time.monotonic() + NEIGHBOUR_SECONDS
        while time.monotonic() < until:
            run(command, stage.directory / "disturbing")
    percentiles = statistics.quantiles(waits, n=100, method="inclusive")
    return [name, *(f"{seconds * 1000:.1f} ms" for seconds in (percentiles[49], percentiles[98], max(waits)))]


def compare_reading(stage: Stage) -> str:
    at = ["--zookeeper", stage.cluster(LARGE)]
    commands = {
        SINGLE: stage.bare_read(LARGE, states=True),
        MULTI: stage.bare_read(LARGE, states=True, multi=True),
        "`check`": Command(stage.zkadmin("check", *at), exit_codes=[1]),  # it warns of the empty new brokers
        "`verify`": Command(stage.zkadmin("verify", stage.plan_file("done.json", LARGE.placement().items()), *at)),
        "`snapshot`": Command(stage.zkadmin("snapshot", "-o", stage.directory / "snapshot.json", *at)),
        "`describe`": Command(stage.zkadmin("describe", *at)),
    }
    stage.warm_up()
    results = race(commands, stage.directory, min(stage.rounds, 3), stage.served)
    rows = []
    for name, result in results.items():
        row = [name, seconds_text(result), memory_text(result), f"{result.served.requests:,.0f}"]
        row.append(f"{result.served.cpu_seconds:.2f} s")
        faster = results[SINGLE].seconds / result.seconds
        lighter = results[SINGLE].served.cpu_seconds / result.served.cpu_seconds
        row += [f"{faster:.1f} x", f"1/{lighter:.0f}", f"{result.seconds / results[MULTI].seconds:.1f} x"]
        rows.append([*row, "" if name in (SINGLE, MULTI) else verdict(min(faster, lighter) >= LEAST_GAIN)])
    heads = ["", "time", "memory", "requests", "server's CPU", "as fast as single reads", "of their CPU"]
    heads += ["time of a multi-read", f"target: {LEAST_GAIN} x and 1/{LEAST_GAIN}"]
    disturbers = {"nothing": Command(["sleep", NEIGHBOUR_SECONDS]), SINGLE: commands[SINGLE]}
    disturbers["`check`, again and again"] = commands["`check`"]
    waits = [_disturbance(stage, name, command) for name, command in disturbers.items()]
    return table(heads, rows) + "\n" + table(["another client's read, beside", "median", "99%", "longest"], waits)
