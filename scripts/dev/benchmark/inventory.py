"""How much of a broker's logs an inventory reads, and how long the restore from it takes."""

import os
import struct
import subprocess
from pathlib import Path

from benchmark.measure import Command, memory_text, race, run, seconds_text, table, verdict
from benchmark.stage import Shape, Stage

REPLICAS, PARTITIONS = 10_000, 50
BATCH, BATCHES = 16_384, 4096  # a producer's default batch; segments of 64 MiB, a sixteenth of Kafka's default
INDEX_SIZE = 10 << 20  # as a crash leaves the index of the last segment
MOST = 0.01


def _write_segment(path: Path, base: int) -> None:
    with path.open("wb") as log:
        for number in range(BATCHES):
            log.seek(number * BATCH)
            log.write(struct.pack(">qiibIhiqqq", base + number, BATCH - 12, 1, 2, 0, 0, 0, 1, 1, -1))
        log.truncate(BATCHES * BATCH)
    with path.with_suffix(".index").open("wb") as index:
        index.write(b"".join(struct.pack(">ii", number, number * BATCH) for number in range(1, BATCHES)))
        index.truncate(INDEX_SIZE)


def _write_disk(directory: Path) -> Path:
    """Every replica is hard links to the same two sparse segments."""
    model, disk = directory / "model", directory / "disk"
    model.mkdir()
    for base in (0, BATCHES):
        _write_segment(model / f"{base:020}.log", base)
    (model / "leader-epoch-checkpoint").write_text("0\n1\n1 0\n")
    (model / "partition.metadata").write_text("version: 0\ntopic_id: Zm9vZm9vZm9vZm9vZm9vZg")
    names = [(f"topic{number // PARTITIONS}", number % PARTITIONS) for number in range(REPLICAS)]
    for topic, partition in names:
        (replica := disk / f"{topic}-{partition}").mkdir(parents=True)
        for file in model.iterdir():
            os.link(file, replica / file.name)
    (disk / "meta.properties").write_text("version=0\nbroker.id=1\n")
    rows = "".join(f"{topic} {partition} {2 * BATCHES}\n" for topic, partition in names)
    (disk / "replication-offset-checkpoint").write_text(f"0\n{REPLICAS}\n{rows}")
    return disk


def _reads_of(command: Command) -> tuple[int, int]:
    """Bytes and calls, by the kernel's count: a shell takes over that of the children that it has waited for."""
    script = '"$@" >/dev/null 2>&1 && cat /proc/$$/io'
    words = ["sh", "-c", script, "sh", *map(str, command.words)]
    counts = dict(line.split(": ") for line in subprocess.check_output(words, text=True).splitlines())
    return int(counts["rchar"]), int(counts["syscr"])


def compare_inventory(stage: Stage) -> str:
    properties = stage.directory / "server.properties"
    properties.write_text(f"broker.id=1\nlog.dirs={_write_disk(stage.directory)}\n")
    command = Command(stage.zkadmin("inventory", properties))
    result = race({"inventory": command}, stage.directory, stage.rounds)["inventory"]
    read, calls = _reads_of(command)
    held, paged = REPLICAS * 2 * BATCHES * BATCH, read + calls * os.sysconf("SC_PAGE_SIZE")
    row = [f"{REPLICAS:,}", f"{held / 1e9:,.0f} GB", seconds_text(result), memory_text(result)]
    row += [f"{read / 1e6:.1f} MB", f"{paged / held:.2%}", verdict(paged / held < MOST)]
    heads = ["replicas", "logs", "time", "memory", "read", "with a page for each read", f"target: under {MOST:.0%}"]
    inventory = result.out.rename(stage.directory / "inventory.json")
    empty = stage.cluster(Shape(1, 1, 3, 3, 0)) + "-restored"
    words = stage.zkadmin("restore", "--inventory", inventory, "--brokers", 1, "--zookeeper", empty, "--yes")
    restored = run(Command(words), stage.directory / "restored")
    return table(heads, [row]) + f"\nThe restore from it took {seconds_text(restored)} and {memory_text(restored)}.\n"
