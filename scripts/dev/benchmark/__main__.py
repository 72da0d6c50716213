"""Measures zkadmin beside its peers, and prints the tables of docs/performance.md. Exits 1 if a target is missed."""

import argparse
import os
import re
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmark.files import compare_files
from benchmark.growth import compare_growth
from benchmark.inventory import compare_inventory
from benchmark.load import compare_load
from benchmark.measure import verdict
from benchmark.moving import compare_moving, compare_moving_leaders
from benchmark.peers import compare_plans, compare_speed
from benchmark.reading import compare_reading
from benchmark.running import compare_running
from benchmark.small_moves import compare_asking, compare_small_moves
from benchmark.stage import Stage
from benchmark.time_left import compare_time_left
from benchmark.wide import compare_wide

PARTS = {
    "plans": compare_plans,
    "speed": compare_speed,
    "reading": compare_reading,
    "wide": compare_wide,
    "growth": compare_growth,
    "load": compare_load,
    "running": compare_running,
    "moving": compare_moving,
    "moving-leaders": compare_moving_leaders,
    "small-moves": compare_small_moves,
    "asking": compare_asking,
    "time-left": compare_time_left,
    "files": compare_files,
    "inventory": compare_inventory,
}


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"Measured on {cores} cores of {model[1] if model else os.uname().machine} with {memory:.0f} GiB.\n"


def show(name: str, text: str, page: Path | None) -> None:
    """A page keeps each part between two comments, which are printed along with it."""
    opening, closing = f"<!-- bench: {name} -->\n", "<!-- end -->\n"
    print(f"{opening}{text}\n{closing}", flush=True)
    if page:
        before, rest = page.read_text().split(opening)
        page.write_text(f"{before}{opening}{text}\n{closing}{rest.split(closing, 1)[1]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/dev/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where zkadmin and bare-read are")
    parser.add_argument("--rounds", type=int, default=5, help="runs to take each median from (default: 5)")
    parser.add_argument("--update", type=Path, metavar="PAGE", help="also replace the tables in this page")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the server and the files go too
    missed = []
    show("machine", describe_machine(), options.update)
    with ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="zkadmin-bench-")))
        stage = Stage(options.build.resolve(), directory, cleanup, options.rounds)
        for name in options.parts or PARTS:
            tables = PARTS[name](stage)
            show(name, tables, options.update)
            missed += [name] if verdict(False) in tables else []
    print(f"targets were missed in: {', '.join(missed)}" if missed else "every target holds", file=sys.stderr)
    return 1 if missed else 0


sys.exit(main())
