"""What a whole run reads from ZooKeeper, as the cluster and the job grow together."""

import contextlib
import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

from kazoo.client import KazooClient

from benchmark.measure import table, verdict
from benchmark.stage import Shape, Stage, state_path

SMALL, TEN_TIMES, HUGE = Shape(40, 20, 9, 12, 3), Shape(400, 20, 9, 12, 3), Shape(2200, 20, 9, 12, 3)
MOST = 15
REQUEST, ELECTION = "/admin/reassign_partitions", "/admin/preferred_replica_election"
HOLD_AFTER_BATCHES, HOLD_SECONDS = 5, 3


class CountingRelay:
    """Passes connections on to a server on loopback, and counts the bytes that come back."""

    def __init__(self, port: int) -> None:
        self.received = 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port: int) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in ((client, server, False), (server, client, True)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket, counted: bool) -> None:
        with contextlib.suppress(OSError), sink:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if counted:
                    self.received += len(data)
                sink.sendall(data)


def _edit(zk: Any, transaction: Any, path: str, change: Callable[[Any], object]) -> None:
    value = json.loads(zk.get(path)[0])
    change(value)
    transaction.set_data(path, json.dumps(value, separators=(",", ":")).encode())


def _obey(zk: Any, path: str) -> None:
    """A controller whose replicas catch up at once."""
    rows = json.loads(zk.get(path)[0])["partitions"]
    topics = {name: json.loads(zk.get(f"/brokers/topics/{name}")[0]) for name in {row["topic"] for row in rows}}
    transaction = zk.transaction()
    for row in rows:
        partitions, number = topics[row["topic"]]["partitions"], str(row["partition"])
        replicas = partitions[number] = row.get("replicas", partitions[number])

        def settle(state: Any, replicas: list[int] = replicas) -> None:
            stays = path == REQUEST and state["leader"] in replicas
            state.update(isr=replicas, leader=state["leader"] if stays else replicas[0])
            state["leader_epoch"] += 1

        _edit(zk, transaction, state_path(row["topic"], row["partition"]), settle)
    for name, topic in topics.items() if path == REQUEST else ():
        transaction.set_data(f"/brokers/topics/{name}", json.dumps(topic, separators=(",", ":")).encode())
    transaction.delete(path)
    transaction.commit()


def _holds_for(zk: Any, topic: str) -> bool:
    """Takes the followers of one topic out of sync for a while, as the batch in flight ends."""

    def set_isrs(isr_of: Callable[[Any, list[int]], list[int]]) -> None:
        transaction = zk.transaction()
        for number, replicas in json.loads(zk.get(f"/brokers/topics/{topic}")[0])["partitions"].items():
            _edit(zk, transaction, state_path(topic, number), lambda s, r=replicas: s.update(isr=isr_of(s, r)))  # type: ignore[misc]
        transaction.commit()

    set_isrs(lambda state, _: [state["leader"]])
    _obey(zk, REQUEST)
    time.sleep(HOLD_SECONDS)
    held = not zk.exists(REQUEST)
    set_isrs(lambda _, replicas: replicas)
    return held


def _rebalance(stage: Stage, shape: Shape) -> tuple[int, int, bool]:
    """The partitions that changed, the bytes that were read, and whether a batch was held."""
    server, chroot = stage.cluster(shape).split("/")
    relay = CountingRelay(int(server.split(":")[1]))
    address = f"127.0.0.1:{relay.listener.getsockname()[1]}/{chroot}"
    words = stage.zkadmin("rebalance", "-qy", "--json", "--zookeeper", address, "--state-dir", stage.directory)
    zk = KazooClient(stage.cluster(shape), timeout=60)
    zk.start()
    zk.ensure_path("/config/changes")
    batches, held, result = 0, False, stage.directory / "run.json"
    with relay.listener, result.open("w") as out, subprocess.Popen(list(map(str, words)), stdout=out) as run:
        try:
            while run.poll() is None:
                for path in filter(zk.exists, (REQUEST, ELECTION)):
                    batches += 1
                    if batches == HOLD_AFTER_BATCHES:
                        held = _holds_for(zk, min(zk.get_children("/brokers/topics")))
                    else:
                        _obey(zk, path)
                time.sleep(0.02)
        finally:
            run.kill()
            zk.stop()
            zk.close()
    if run.returncode != 0:
        raise RuntimeError(f"the run exited with {run.returncode}")
    return json.loads(result.read_text())["partitions"], relay.received, held


def compare_running(stage: Stage) -> str:
    """BENCH_HUGE=1 adds a cluster of 44,000 partitions, which takes a quarter of an hour."""
    shapes = [SMALL, TEN_TIMES, *([HUGE] if os.environ.get("BENCH_HUGE") else [])]
    results = [_rebalance(stage, shape) for shape in shapes]
    rows = []
    for shape, (moves, read, held) in zip(shapes, results, strict=True):
        ratio, most = read / results[0][1], MOST * shape.topics / TEN_TIMES.topics
        figures = [f"{moves:,}", f"{read / 1e6:.1f} MB", f"{ratio:.1f} x", f"{most:g} x", "yes" if held else "no"]
        rows.append([str(shape), *figures, verdict(held and ratio <= most)])
    return table(["cluster", "moves", "read", "against the first", "target: at most", "held a batch", ""], rows)
