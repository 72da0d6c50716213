"""Log directories as Kafka's brokers leave them, made by hand."""

import os
import struct
import time
from collections import namedtuple

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
BATCH_SIZE = 200

Batch = namedtuple("Batch", "count epoch at producer", defaults=(0, None, -1))


def now_ms():
    return int(time.time() * 1000)


def encode_batch(offset, batch, message_format=2, size=BATCH_SIZE):
    """Its header, then filler: nothing reads the messages or their checksum."""
    if message_format == 2:
        fields = batch.epoch, 2, 0, 0, batch.count - 1, batch.at, batch.at, batch.producer, 0, 0, batch.count
        header = struct.pack(">qiibIhiqqqhii", offset, size - 12, *fields)
    else:
        header = struct.pack(">qiIbb", offset + batch.count - 1, size - 12, 0, message_format, 1)
        header += struct.pack(">q", batch.at) if message_format == 1 else b""
    return header.ljust(size, b"m")


def set_time(path, ms):
    os.utime(path, (ms / 1000, ms / 1000))


class Host:
    """One broker, with two disks. `settings` go to its server.properties."""

    def __init__(self, directory, broker, cluster_id=None, **settings):
        self.broker = broker
        self.disks = [directory / f"host-{broker}" / name for name in ("disk-1", "disk-2")]
        self.properties = directory / f"host-{broker}" / "server.properties"
        for disk in self.disks:
            disk.mkdir(parents=True)
            identity = f"cluster.id={cluster_id}\n" if cluster_id else ""
            (disk / "meta.properties").write_text(f"#\n#Sat Jan 02\n{identity}version=0\nbroker.id={broker}\n")
        self.configure(**settings)

    def configure(self, **settings):
        lines = {"broker.id": self.broker, "log.dirs": ",".join(map(str, self.disks))}
        lines |= {key.replace("_", "."): value for key, value in settings.items()}
        self.properties.write_text("".join(f"{key}={value}\n" for key, value in lines.items()))

    def log(self, name, *segments, start=0, topic_id=None, disk=0, message_format=2, written=None):
        """Each segment is a list of batches. Its file's time is `written`, or else that of its last batch."""
        directory = self.disks[disk] / name
        directory.mkdir()
        offset = start
        for batches in segments or [[]]:
            base, content, index = offset, b"", b""
            for batch in batches:
                index += struct.pack(">ii", offset + batch.count - 1 - base, len(content)) if content else b""
                content += encode_batch(offset, batch, message_format)
                offset += batch.count
            (directory / f"{base:020}.log").write_bytes(content)
            (directory / f"{base:020}.index").write_bytes(index + bytes(8000))
            if written or batches:
                set_time(directory / f"{base:020}.log", written or batches[-1].at)
        if topic_id:
            (directory / "partition.metadata").write_text(f"version: 0\ntopic_id: {topic_id}")
        return directory

    def checkpoint(self, offsets, file="replication-offset-checkpoint", disk=0, written=None):
        """`offsets` is {"orders-0": offset}."""
        rows = [" ".join([*name.rsplit("-", 1), str(offset)]) for name, offset in offsets.items()]
        path = self.disks[disk] / file
        path.write_text("\n".join(["0", str(len(rows)), *rows, ""]))
        if written:
            set_time(path, written)


def take_inventories(zkadmin, hosts, *, by_properties=True):
    """Into the folder `inventories`."""
    (zkadmin.directory / "inventories").mkdir(exist_ok=True)
    for host in hosts:
        paths = [host.properties] if by_properties else host.disks
        zkadmin("inventory", *paths, "-o", f"inventories/{host.broker}.json").expect(0)
