"""Writes ZooKeeper's own snapshots and logs, for histories that a real server cannot be made to have on demand."""

import copy
import json
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

CREATE, DELETE, SET_DATA, SET_ACL, MULTI, CLOSE_SESSION, ERROR = 1, 2, 5, 7, 14, -11, -1
FIRST_MS = 1_798_876_800_000  # 2027-01-02T08:00:00Z
OPEN_ACL_ID = -1


def _buffer(data: bytes | None) -> bytes:
    return struct.pack(">i", -1) if data is None else struct.pack(">i", len(data)) + data


def _acl(scheme: str = "world", name: str = "anyone") -> bytes:
    return struct.pack(">ii", 1, 31) + _buffer(scheme.encode()) + _buffer(name.encode())


def _encode(value: object) -> bytes | None:
    return value if value is None or isinstance(value, bytes) else json.dumps(value, separators=(",", ":")).encode()


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


@dataclass
class Znode:
    data: bytes | None
    created: tuple[int, int]  # zxid and time
    changed: tuple[int, int]
    children_zxid: int
    owner: int = 0
    version: int = 0
    children_version: int = 0
    acl_version: int = 0


class History:
    """Each write is one transaction, `step_ms` after the last. `save_log` writes those since it was last called."""

    def __init__(self, directory: Path, *, epoch: int = 1, step_ms: int = 1000) -> None:
        self.directory = directory / "version-2"
        self.directory.mkdir(parents=True)
        self.zxid = epoch << 32
        self.ms = FIRST_MS
        self.step_ms = step_ms
        self.session = 1
        self.znodes = {"": Znode(b"", (0, 0), (0, 0), 0)}
        self._records: list[bytes] = []
        self._first = 0

    def log(self, kind: int, body: bytes) -> int:
        self.zxid += 1
        self.ms += self.step_ms
        self._first = self._first if self._records else self.zxid
        txn = struct.pack(">qiqqi", self.session, 0, self.zxid, self.ms, kind) + body
        self._records.append(struct.pack(">q", zlib.adler32(txn)) + _buffer(txn) + b"B")
        return self.zxid

    def new_epoch(self) -> None:
        self.zxid = ((self.zxid >> 32) + 1) << 32

    def put(self, path: str, value: object = None, *, ephemeral: bool = False) -> int:
        """Sets a znode, or creates it and its parents."""
        data = _encode(value)
        if node := self.znodes.get(path):
            node.version += 1
            self.log(SET_DATA, _buffer(path.encode()) + _buffer(data) + struct.pack(">i", node.version))
            node.data, node.changed = data, (self.zxid, self.ms)
            return self.zxid
        if _parent(path) not in self.znodes:
            self.put(_parent(path))
        parent = self.znodes[_parent(path)]
        parent.children_version += 1
        ending = struct.pack(">?i", ephemeral, parent.children_version)
        parent.children_zxid = self.log(CREATE, _buffer(path.encode()) + _buffer(data) + _acl() + ending)
        now = (self.zxid, self.ms)
        self.znodes[path] = Znode(data, now, now, self.zxid, self.session if ephemeral else 0)
        return self.zxid

    def delete(self, root: str) -> int:
        """As zkCli's deleteall does, the deepest znodes first. Gives the zxid before."""
        before = self.zxid
        doomed = [path for path in self.znodes if path == root or path.startswith(root + "/")]
        for path in sorted(doomed, key=lambda path: -path.count("/")):
            del self.znodes[path]
            self.znodes[_parent(path)].children_zxid = self.log(DELETE, _buffer(path.encode()))
        return before

    def set_acl(self, path: str, scheme: str, name: str) -> int:
        """Only the version reaches a snapshot."""
        node = self.znodes[path]
        node.acl_version += 1
        return self.log(SET_ACL, _buffer(path.encode()) + _acl(scheme, name) + struct.pack(">i", node.acl_version))

    def close_session(self) -> int:
        self.znodes = {path: node for path, node in self.znodes.items() if node.owner != self.session}
        return self.log(CLOSE_SESSION, b"")

    def failed_multi(self, deleting: str) -> int:
        parts = [(DELETE, _buffer(deleting.encode())), (ERROR, struct.pack(">i", -101))]
        return self.log(MULTI, struct.pack(">i", 2) + b"".join(struct.pack(">i", k) + _buffer(b) for k, b in parts))

    def copy(self) -> dict[str, Znode]:
        return copy.deepcopy(self.znodes)

    def save_log(self, padding: int = 0) -> Path:
        path = self.directory / f"log.{self._first:x}"
        path.write_bytes(b"ZKLG" + struct.pack(">iq", 2, 0) + b"".join(self._records) + bytes(padding))
        self._records = []
        return path

    def save_snapshot(self, zxid: int | None = None, znodes: Mapping[str, Znode] | None = None) -> Path:
        """A fuzzy one has an earlier `zxid`, and `znodes` from several moments."""
        parts = [b"ZKSN", struct.pack(">iqii", 2, -1, 0, 0)]
        for name, node in sorted((znodes or self.znodes).items(), key=lambda item: item[0].split("/")):
            ages = (node.created[0], node.changed[0], node.created[1], node.changed[1])
            versions = (node.version, node.children_version, node.acl_version)
            stat = struct.pack(">5q3i2q", OPEN_ACL_ID, *ages, *versions, node.owner, node.children_zxid)
            parts += [_buffer(name.encode()), _buffer(node.data), stat]
        content = b"".join([*parts, _buffer(b"/")])
        path = self.directory / f"snapshot.{self.zxid if zxid is None else zxid:x}"
        path.write_bytes(content + struct.pack(">q", zlib.adler32(content)) + _buffer(b"/"))
        return path
