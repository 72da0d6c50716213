"""Writes snapshot files of made-up clusters, for tests and benchmarks that need no server."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence

Partition = tuple[str, int]
Topics = Mapping[str, Mapping[int, Sequence[int]]]

_encode = json.JSONEncoder(separators=(",", ":")).encode


def write_snapshot(
    path: str | os.PathLike[str],
    brokers: Iterable[int] | Mapping[int, str | None],
    topics: Topics,
    *,
    states: bool | Mapping[Partition, Mapping[str, object]] = False,
    configs: Mapping[str, Mapping[str, str]] | None = None,
    znodes: Mapping[str, object] | None = None,
    without: Iterable[str] = (),
    denied: Iterable[str] = (),
    cluster_id: str = "made-up-cluster",
    taken_ms: int | None = None,
) -> None:
    """
    brokers  the live ones: ids, or {id: rack}. The lowest is the controller
    topics   {name: {number: replicas}}
    states   True: live replicas are in sync and the first leads. {(topic, 0): {"isr": [1]}}: the same, but for those
    configs  {"topics/foo": {"retention.ms": "1"}, "brokers/1": {...}}
    znodes   more znodes, or other contents: {path: None, text, or a value for JSON}
    without  paths to leave out, such as "/controller"
    denied   paths that could not be read
    """
    racks = dict(brokers) if isinstance(brokers, Mapping) else dict.fromkeys(brokers)
    taken_ms = int(time.time() * 1000) if taken_ms is None else taken_ms
    tree = _control_znodes(racks, cluster_id, taken_ms)
    for name, partitions in topics.items():
        tree[f"/brokers/topics/{name}"] = _encode({"version": 1, "partitions": partitions})
    if states is not False:
        tree |= _states(topics, racks, {} if states is True else states)
    for entity, config in (configs or {}).items():
        tree[f"/config/{entity}"] = _encode({"version": 1, "config": config})
    for znode, value in (znodes or {}).items():
        tree[znode] = value if value is None or isinstance(value, str) else _encode(value)
    for znode in without:
        del tree[znode]
    _write(path, tree, set(denied), cluster_id, taken_ms)


def _control_znodes(racks: Mapping[int, str | None], cluster_id: str, now_ms: int) -> dict[str, str | None]:
    tree: dict[str, str | None] = dict.fromkeys(
        ("/admin/delete_topics", "/brokers/ids", "/brokers/topics", "/config/brokers", "/config/topics")
    )
    tree["/cluster/id"] = _encode({"version": "1", "id": cluster_id})
    tree["/controller_epoch"] = "1"
    if racks:
        tree["/controller"] = _encode({"version": 1, "brokerid": min(racks), "timestamp": str(now_ms)})
    for broker, rack in racks.items():
        host = f"kafka{broker}.example"
        registration = {"version": 4, "host": host, "port": 9092, "endpoints": [f"PLAINTEXT://{host}:9092"]}
        tree[f"/brokers/ids/{broker}"] = _encode(registration | ({"rack": rack} if rack else {}))
    return tree


def _states(
    topics: Topics, live: Mapping[int, object], special: Mapping[Partition, Mapping[str, object]]
) -> dict[str, str | None]:
    tree: dict[str, str | None] = {}
    for name, partitions in topics.items():
        for number, replicas in partitions.items():
            isr = [replica for replica in replicas if replica in live]
            state: dict[str, object] = {"controller_epoch": 1, "version": 1, "leader_epoch": 0}
            state |= {"leader": isr[0] if isr else -1, "isr": isr or list(replicas[:1])}
            state.update(special.get((name, number), {}))
            tree[f"/brokers/topics/{name}/partitions/{number}/state"] = _encode(state)
    return tree


def _write(
    path: str | os.PathLike[str], tree: Mapping[str, str | None], denied: set[str], cluster_id: str, taken_ms: int
) -> None:
    head = {"zkadmin_snapshot": 1, "taken_ms": taken_ms, "cluster_id": cluster_id}
    checksum = zlib.crc32(f"{taken_ms}\n{cluster_id}\n0\n0\n0\n".encode())
    stat = f"0,1,1,{taken_ms},{taken_ms}"
    with open(path, "w", encoding="utf-8") as file:
        file.write(_encode(head)[:-1] + ',"unsettled":false,"moving":[],"left_out":[],"znodes":[')
        for index, znode in enumerate(sorted(tree.keys() | denied, key=lambda znode: znode.replace("/", "\0"))):
            if znode in denied:
                members, summed = '"denied":true', "denied\n"
            else:
                data = tree[znode]
                ephemeral = znode == "/controller" or znode.startswith("/brokers/ids/")
                members = f'"data":{_encode(data)},"stat":[{stat}]' + (',"ephemeral":true' if ephemeral else "")
                length = -1 if data is None else len(data.encode())
                summed = f"{stat},{int(ephemeral)},0,{length}\n{data or ''}\n"
            file.write(f'{"," if index else ""}\n{{"path":{_encode(znode)},{members}}}')
            checksum = zlib.crc32(f"{znode}\n{summed}".encode(), checksum)
        file.write(f'\n],"checksum":"{checksum:08x}"}}\n')
