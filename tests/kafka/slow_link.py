"""A loopback proxy in front of a broker, which holds back each answer."""

import contextlib
import socket
import socketserver
import threading
import time

from rig import LOOPBACK, free_port


class SlowLink(socketserver.ThreadingTCPServer):
    """Clients connect to `port`. `delay` is in seconds, and may change at any time."""

    daemon_threads = True

    def __init__(self, broker_port):
        self.port, self.delay = free_port(), 0
        self._broker = (LOOPBACK, broker_port)
        super().__init__((LOOPBACK, self.port), None)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _address):
        with contextlib.suppress(OSError), socket.create_connection(self._broker) as broker:
            threading.Thread(target=_forward, args=(client, broker), daemon=True).start()
            with broker.makefile("rb") as answers:
                while size := answers.read(4):
                    answer = answers.read(int.from_bytes(size))
                    time.sleep(self.delay)
                    client.sendall(size + answer)


def _forward(client, broker):
    with contextlib.suppress(OSError):
        while requests := client.recv(65536):
            broker.sendall(requests)
        broker.shutdown(socket.SHUT_RDWR)
