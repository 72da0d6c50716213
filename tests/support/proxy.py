"""A loopback proxy that reads ZooKeeper's framing, to break a connection at a chosen write."""

import contextlib
import io
import socket
import struct
import threading
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass

from rig import LOOPBACK

GET_ACL, MULTI, MULTI_READ, CLOSE_SESSION = 6, 14, 22, -11
OPERATIONS = {1: "create", 15: "create", 2: "delete", 5: "set", 13: "check"}

Operation = namedtuple("Operation", "kind path data version")


@dataclass
class Write:
    """A multi, or a single create, set or delete. Paths include the chroot."""

    number: int  # from 1
    operations: list
    size: int
    applied: bool | None = None  # None until the server has answered

    def does(self, kind, path_end):
        return any(operation.kind == kind and operation.path.endswith(path_end) for operation in self.operations)


@dataclass
class Trap:
    when: Callable
    after: bool
    action: Callable | None
    cut: bool
    sprung: bool = False


class Proxy:
    def __init__(self, server_port, chroot=""):
        self.writes = []
        self.requests = 0  # each znode of a multi-read counts as one
        self.packets = 0  # here the whole of it does
        self.multi_reads = []  # the paths of each
        self._server = (LOOPBACK, server_port)
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.port}{chroot}"
        self._traps = []
        self._outages = {}  # {the end of a path: seconds}
        self._sockets = []
        self.sessions = set()
        self._flowing = threading.Event()
        self._flowing.set()
        self._discarding = self._refusing = False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self.cut()
        self._flowing.set()

    def before(self, when, action=None, *, cut=False):
        """Holds back the write with this number, or the first for which `when(write)` holds, and calls `action`.

        With `cut`, the connection then drops and the server never sees the write.
        """
        return self._set_trap(when, False, action, cut)

    def after(self, when, action=None, *, cut=False):
        """Like `before`, but holds back the answer: with `cut`, the client never learns what became of its write."""
        return self._set_trap(when, True, action, cut)

    def before_reading_acl(self, path_end, *, outage):
        """ZooKeeper is away for that many seconds when the ACL of this path is first asked for."""
        self._outages[path_end] = outage

    def _set_trap(self, when, after, action, cut):
        self._traps.append(Trap(when if callable(when) else lambda write: write.number == when, after, action, cut))
        return self._traps[-1]

    def cut(self):
        """Drops the open connections. Clients can come back."""
        while self._sockets:
            _hang_up(self._sockets.pop())

    def refuse(self):
        """Drops every connection, new ones too, until `restore`."""
        self._refusing = True
        self.cut()

    def freeze(self):
        """Delays everything until `restore`."""
        self._flowing.clear()

    def black_hole(self):
        """Swallows everything until `restore`."""
        self._discarding = True

    def restore(self):
        if self._discarding:
            self.cut()
        self._discarding = self._refusing = False
        self._flowing.set()

    def expire_sessions(self):
        """Ends the clients' sessions now, as their time-out would: ephemerals go, and a client that returns is told."""
        was_refusing = self._refusing
        self.refuse()
        while self.sessions:
            session, password = self.sessions.pop()
            with socket.create_connection(self._server) as server, server.makefile("rb") as answers:
                _send(server, struct.pack(">iqiqi", 0, 0, 10000, session, len(password)) + password)
                _receive(answers)
                with contextlib.suppress(OSError):  # it had ended already
                    _send(server, struct.pack(">ii", 1, CLOSE_SESSION))
                    _receive(answers)
        self._refusing = was_refusing

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._refusing:
                    _hang_up(client)
                    continue
                server = socket.create_connection(self._server)
                unanswered = {}
                self._sockets += [client, server]  # from here on, `cut` may close them at any moment
                for ends in ((client, server, self._on_request), (server, client, self._on_answer)):
                    threading.Thread(target=self._pump, args=(*ends, unanswered), daemon=True).start()

    def _pump(self, source, sink, inspect, unanswered):
        with contextlib.suppress(OSError), source.makefile("rb") as frames:
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            handshake = True
            while frame := _receive(frames):
                self._flowing.wait()
                if self._discarding:
                    continue
                if not inspect(io.BytesIO(frame), handshake, unanswered):
                    break
                self._flowing.wait()
                if not self._discarding:
                    _send(sink, frame)
                handshake = False
        _hang_up(source)
        _hang_up(sink)

    def _on_request(self, frame, handshake, unanswered):
        if handshake:
            return True
        xid, code = _unpack(frame, ">ii")
        if code == MULTI_READ:
            self.multi_reads.append(list(_read_paths(frame)))
        self.requests += len(self.multi_reads[-1]) if code == MULTI_READ else 1
        self.packets += 1
        if code == GET_ACL and (outage := self._outages.pop("/" + _read_bytes(frame).decode().split("/")[-1], None)):
            self.refuse()
            threading.Timer(outage, self.restore).start()
            return False
        if code != MULTI and code not in OPERATIONS:
            return True
        operations = list(_read_multi(frame)) if code == MULTI else [_read_operation(frame, code)]
        write = Write(len(self.writes) + 1, operations, frame.tell())
        self.writes.append(write)
        unanswered[xid] = write, code
        return self._spring_traps(write, after=False)

    def _on_answer(self, frame, handshake, unanswered):
        if handshake:
            _, _, session = _unpack(frame, ">iiq")
            if session:
                self.sessions.add((session, _read_bytes(frame)))
            return True
        xid, _, error = _unpack(frame, ">iqi")
        if xid not in unanswered:
            return True
        write, code = unanswered.pop(xid)
        write.applied = error == 0 and (code != MULTI or _unpack(frame, ">i") != (-1,))
        return self._spring_traps(write, after=True)

    def _spring_traps(self, write, after):
        """False if the connection is to be cut."""
        traps = [trap for trap in self._traps if trap.after == after and not trap.sprung and trap.when(write)]
        for trap in traps:
            if trap.action:
                trap.action()
            trap.sprung = True
        return not any(trap.cut for trap in traps)


def _read_multi(frame):
    while not (header := _unpack(frame, ">i?i"))[1]:
        yield _read_operation(frame, header[0])


def _read_paths(frame):
    while not _unpack(frame, ">i?i")[1]:
        yield _read_bytes(frame).decode()
        _unpack(frame, ">?")  # whether to watch it


def _read_operation(frame, code):
    kind, path = OPERATIONS[code], _read_bytes(frame).decode()
    data = _read_bytes(frame) if kind in ("create", "set") else None
    if kind == "create":
        for _ in range(_unpack(frame, ">i")[0]):  # the ACL: permissions, scheme and id
            _unpack(frame, ">i")
            _read_bytes(frame)
            _read_bytes(frame)
    (version_or_flags,) = _unpack(frame, ">i")
    return Operation(kind, path, data, None if kind == "create" else version_or_flags)


def _unpack(frame, layout):
    return struct.unpack(layout, frame.read(struct.calcsize(layout)))


def _read_bytes(frame):
    (length,) = _unpack(frame, ">i")
    return frame.read(length) if length >= 0 else None


def _receive(stream):
    """The next frame, or None once the connection has ended."""
    prefix = stream.read(4)
    length = int.from_bytes(prefix, "big")
    frame = stream.read(length)
    return frame if len(prefix) == 4 and len(frame) == length else None


def _send(connection, frame):
    connection.sendall(len(frame).to_bytes(4, "big") + frame)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
