"""The commands that read every partition's state, beside a bare read of the same znodes."""

from benchmark.measure import Command, memory_text, race, run, seconds_text, table, verdict
from benchmark.stage import LARGE, Stage

MOST = 1.3


def compare_reading(stage: Stage) -> str:
    at = ["--zookeeper", stage.cluster(LARGE)]
    commands = {
        "states": stage.bare_read(LARGE, states=True),
        "verify": Command(stage.zkadmin("verify", stage.plan_file("done.json", LARGE.placement().items()), *at)),
        "states and configs": stage.bare_read(LARGE, states=True, configs=True),
        "check": Command(stage.zkadmin("check", *at), exit_codes=[1]),  # it warns of the empty new brokers
        "snapshot": Command(stage.zkadmin("snapshot", "-o", stage.directory / "snapshot.json", *at)),
    }
    for _ in range(3):  # until the server's JIT compiler is done
        run(commands["states"], stage.directory / "warm-up")
    results = race(commands, stage.directory, stage.rounds)
    rows = []
    for name, floor in [("verify", "states"), ("check", "states and configs"), ("snapshot", "states and configs")]:
        ratio = results[name].seconds / results[floor].seconds
        figures = [seconds_text(results[name]), memory_text(results[name]), seconds_text(results[floor])]
        rows.append([f"`{name}`", *figures, f"{ratio:.2f} x", verdict(ratio <= MOST)])
    return table(["command", "time", "memory", "bare read", "ratio", f"target: at most {MOST} x"], rows)
