"""A network of our own whose only link, loopback, has a limited speed. The machine's own network is not touched.

with capped_network() as link:    # needs root, and iproute2
    ...                           # start servers and clients here
    link.cap(4_000_000)
"""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from rig import on_launching_thread

CLONE_NEWNET = 0x40000000
OUR_NAMESPACE = "/proc/thread-self/ns/net"

_libc = ctypes.CDLL(None, use_errno=True)


class Link:
    def __init__(self) -> None:
        self._namespace = os.readlink(OUR_NAMESPACE)
        self._run("ip", "link", "set", "lo", "up")

    def cap(self, bytes_per_second: int) -> None:
        """All packets, in both directions, wait in one queue. The bucket holds the largest packet of loopback."""
        shape = ["rate", f"{8 * bytes_per_second}bit", "burst", "72kb", "latency", "1s"]
        self._run("tc", "qdisc", "replace", "dev", "lo", "root", "handle", "1:", "tbf", *shape)

    def _run(self, *command: str) -> None:
        if os.readlink(OUR_NAMESPACE) != self._namespace:
            raise RuntimeError("this thread is outside the link's network")
        subprocess.run(command, check=True)


@contextmanager
def capped_network() -> Iterator[Link]:
    """A namespace belongs to a thread. This moves the calling one, and the one that starts the servers."""
    with open(OUR_NAMESPACE) as outside:
        _require(_libc.unshare(CLONE_NEWNET))
        try:
            with open(OUR_NAMESPACE) as inside:
                on_launching_thread(lambda: _enter(inside.fileno()))
            yield Link()
        finally:
            _enter(outside.fileno())
            on_launching_thread(lambda: _enter(outside.fileno()))


def _enter(namespace: int) -> None:
    _require(_libc.setns(namespace, CLONE_NEWNET))


def _require(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), f"a network namespace: {os.strerror(ctypes.get_errno())}")
