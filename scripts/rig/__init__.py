"""Real servers on loopback, for the tests, the demo and the benchmarks."""

import random
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

LOOPBACK = "127.0.0.1"

T = TypeVar("T")

_ports_given: set[int] = set()

# However we end, the kernel then kills our servers. It watches the thread that started them, so one thread starts all.
_leash = ["setpriv", "--pdeathsig", "KILL"]
_launcher = ThreadPoolExecutor(1)


def let_servers_outlive_us() -> None:
    _leash.clear()


def on_launching_thread(function: Callable[[], T]) -> T:
    """For what a server inherits from the thread that starts it."""
    return _launcher.submit(function).result()


def launch_server(command: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    def launch() -> subprocess.Popen[bytes]:
        with log.open("ab") as output:
            return subprocess.Popen([*_leash, *command], stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    return on_launching_thread(launch)


def free_port() -> int:
    """A port below the kernel's ephemeral range, so that no outgoing connection takes it while a server restarts."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        if port in _ports_given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        _ports_given.add(port)
        return port


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 60, interval: float = 0.05) -> T:
    """Polls until `condition` gives a true value, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)
    return value
