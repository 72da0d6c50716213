"""A network between a client and a server on loopback, which delays and counts what passes."""

import contextlib
import socket
import threading
import time
from queue import SimpleQueue

from rig import LOOPBACK


class Relay:
    """`address` stands in for a connect string. The bandwidth has no limit."""

    def __init__(self, connect_string: str, round_trip_seconds: float = 0) -> None:
        server, slash, chroot = connect_string.partition("/")
        self.received = 0  # bytes, from the server
        self._delay = round_trip_seconds / 2
        self._listener = socket.create_server((LOOPBACK, 0))
        self.address = f"{LOOPBACK}:{self._listener.getsockname()[1]}{slash}{chroot}"
        threading.Thread(target=self._accept, args=(int(server.split(":")[1]),), daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, port: int) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection((LOOPBACK, port))
                for source, sink in ((client, server), (server, client)):
                    on_the_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
                    threading.Thread(target=self._take, args=(source, on_the_way, sink is client), daemon=True).start()
                    threading.Thread(target=self._give, args=(sink, on_the_way), daemon=True).start()

    def _take(self, source: socket.socket, on_the_way: SimpleQueue[tuple[float, bytes]], counted: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                if counted:
                    self.received += len(data)
                on_the_way.put((time.monotonic() + self._delay, data))
        on_the_way.put((0, b""))

    def _give(self, sink: socket.socket, on_the_way: SimpleQueue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError), sink:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for due, data in iter(on_the_way.get, (0, b"")):
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
