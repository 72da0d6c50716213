"""A Kafka cluster as ZooKeeper sees it: znodes under a chroot, with no broker behind them.

A partition is named by a pair, (topic, number). Every method has had its whole effect when it returns.
"""

import base64
import functools
import json
import threading
import time
import uuid
from collections import namedtuple

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError
from kazoo.retry import KazooRetry

OLD, NEW = "1.1", "3.9"  # the controller before Kafka 2.4, and from then on

REQUEST = "/admin/reassign_partitions"
ELECTION = "/admin/preferred_replica_election"
PARENTS = (
    *("/admin", "/admin/delete_topics", "/brokers", "/brokers/ids", "/brokers/seqid", "/brokers/topics", "/cluster"),
    *("/config", "/config/brokers", "/config/changes", "/config/clients", "/config/topics", "/config/users"),
    *("/consumers", "/isr_change_notification", "/log_dir_event_notification"),
)

Znode = namedtuple("Znode", "data version mzxid")
LeaderChange = namedtuple("LeaderChange", "partition old new cause")


def connect(address, **options):
    retry = {"max_tries": -1, "delay": 0.05, "max_delay": 0.2}
    client = KazooClient(address, timeout=60, connection_retry=retry, **options)
    client.start(timeout=60)
    return client


def round_robin(partitions, replication_factor, brokers):
    """An even placement, for add_topic."""
    brokers = list(brokers)
    return {p: [brokers[(p + r) % len(brokers)] for r in range(replication_factor)] for p in range(partitions)}


def encode(value):
    """None is a null znode, text and bytes stay as they are, and the rest becomes JSON."""
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))).encode()


def state_path(partition):
    return "/brokers/topics/{}/partitions/{}/state".format(*partition)


def _change(method):
    """Keeps the scripted controller out during a change, and wakes it afterwards."""

    @functools.wraps(method)
    def locked(self, *args, **options):
        with self.lock:
            result = method(self, *args, **options)
        self.changed.set()
        return result

    return locked


class Cluster:
    def __init__(self, servers, era=NEW, *, chroot=None, **client_options):
        """`servers` is a connect string with no chroot. `client_options` go to kazoo: auth_data, default_acl..."""
        self.era = era
        self.chroot = chroot or f"/kafka-{uuid.uuid4().hex[:8]}"
        self.address = servers + self.chroot
        self.id = _kafka_uuid()
        self.lock = threading.RLock()
        self.changed = threading.Event()
        self.brokers = set()  # the live ones
        self.lagging = set()  # (partition, broker) that will not catch up
        self.edited_topics = set()  # for the controller to read again
        self.deleted_topics = set()
        self.leader_changes = []
        self._racks = {}
        self._fell_out = set()  # (partition, broker) that left the ISR when the broker died
        self._own_writes = {}
        self._states = {}  # path: state, to spare the controller most of its round trips
        self._epoch = 0
        self.zk = connect(servers, **client_options)
        self.zk.ensure_path(self.chroot)
        self.zk.chroot = self.chroot
        self._create_all(dict.fromkeys(PARENTS) | self._first_znodes())

    def _first_znodes(self):
        block = {"version": 1, "broker": 1, "block_start": "0", "block_end": "999"}
        znodes = {"/cluster/id": {"version": "1", "id": self.id}, "/latest_producer_id_block": block}
        if self.era == NEW:
            znodes |= {"/config/ips": None, "/feature": {"features": {}, "version": 2, "status": 1}}
        return znodes | {"/controller_epoch": "0"}

    def close(self):
        self.zk.stop()
        self.zk.close()

    # Plain znodes. Each call outlasts a lost connection.

    def retry(self, function, *args, **options):
        return KazooRetry(max_tries=-1, delay=0.05, max_delay=0.2, deadline=60)(function, *args, **options)

    def exists(self, path):
        return self.retry(self.zk.exists, path)

    def children(self, path):
        return sorted(self.retry(self.zk.get_children, path)) if self.exists(path) else []

    def get(self, path):
        """The bytes; None if they are null or the znode is missing."""
        try:
            return self.retry(self.zk.get, path)[0]
        except NoNodeError:
            return None

    def get_json(self, path):
        data = self.get(path)
        return json.loads(data) if data else None

    def put(self, path, value=None):
        """Sets a znode, or creates it and its parents."""

        def attempt():
            try:
                self.zk.set(path, encode(value))
            except NoNodeError:
                self.zk.create(path, encode(value), makepath=True)

        self._states.pop(path, None)
        self.retry(attempt)

    def delete(self, path):
        """Deletes a znode and all below it, if it is there."""
        self.retry(self.zk.delete, path, recursive=True)
        if not path.startswith("/admin"):
            self._states.clear()

    def dump(self, root="/"):
        """{path: Znode} for a whole tree. Two dumps are equal only if nothing was written between them."""
        znodes, level = {}, [root] if self.exists(root) else []
        while level:
            replies = [(path, self.zk.get_async(path), self.zk.get_children_async(path)) for path in level]
            level = []
            for path, content, children in replies:
                data, stat = content.get()
                znodes[path] = Znode(data, stat.version, stat.mzxid)
                level += [f"{path.rstrip('/')}/{child}" for child in children.get()]
        return znodes

    def _create_all(self, znodes):
        items = list(znodes.items())
        for start in range(0, len(items), 1000):
            transaction = self.zk.transaction()
            for path, value in items[start : start + 1000]:
                if value is None:
                    transaction.create(path)
                    transaction.operations[-1] = transaction.operations[-1]._replace(data=None)  # kazoo refuses null
                else:
                    transaction.create(path, encode(value))
            _commit(transaction)

    # Brokers and the controller

    @_change
    def add_brokers(self, brokers):
        """Takes ids, or {id: rack}. The first brokers bring a controller with them."""
        for broker in brokers:
            self._racks[broker] = brokers[broker] if isinstance(brokers, dict) else None
            self._register(broker)
        if not self.exists("/controller"):
            self.elect_controller()

    def _register(self, broker):
        host, path = f"kafka{broker}.example", f"/brokers/ids/{broker}"
        registration = {
            "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"},
            "endpoints": [f"PLAINTEXT://{host}:9092"],
            **{"jmx_port": -1, "host": host, "port": 9092, "timestamp": _now(), "version": 4},
            **({"features": {}, "version": 5} if self.era == NEW else {}),
            **({"rack": self._racks[broker]} if self._racks[broker] else {}),
        }
        transaction = self.zk.transaction()
        transaction.create(path, encode(registration), ephemeral=True)
        if self.era == NEW:
            transaction.set_data(path, encode(registration))
        _commit(transaction)
        self.brokers.add(broker)

    @_change
    def elect_controller(self):
        """Deposes the controller, if any, for the next live broker, with a higher epoch."""
        self.delete("/controller")
        epoch = self._epoch = self.controller_epoch() + 1
        broker = sorted(self.brokers)[(epoch - 1) % len(self.brokers)]
        znode = {"version": 1, "brokerid": broker, "timestamp": _now()}
        if self.era == NEW:
            transaction = self.zk.transaction()
            transaction.create("/controller", encode(znode | {"version": 2, "kraftControllerEpoch": -1}), None, True)
            transaction.set_data("/controller_epoch", encode(epoch))
            _commit(transaction)
        else:
            self.zk.create("/controller", encode(znode), ephemeral=True)
            self.put("/controller_epoch", epoch)

    def controller_epoch(self):
        return int(self.get("/controller_epoch") or 0)

    @_change
    def kill_broker(self, broker):
        """Its leaders move and it leaves each ISR, but for those where it is the last."""
        self.delete(f"/brokers/ids/{broker}")
        self.brokers.remove(broker)
        if (self.get_json("/controller") or {}).get("brokerid") == broker:
            self.delete("/controller")
            if self.brokers:
                self.elect_controller()
        for partition, replicas in self.assignment().items():
            state = self.state(partition)
            if state and broker in state["isr"]:
                isr = [member for member in state["isr"] if member != broker] or [broker]
                leader = state["leader"] if state["leader"] != broker else self.first_in_sync(replicas, isr)
                self.write_state(partition, leader, isr, "broker")
                self._fell_out.add((partition, broker))

    @_change
    def revive_broker(self, broker):
        """It is back in sync at once where it was before, and leads only what had no leader."""
        self._register(broker)
        if not self.exists("/controller"):
            self.elect_controller()
        for partition, replicas in self.assignment().items():
            returning = [r for r in replicas if r in self.brokers and (partition, r) in self._fell_out]
            state = self.state(partition)
            if returning and state:
                leader = state["leader"] if state["leader"] != -1 else self.first_in_sync(replicas, state["isr"])
                if leader != -1:
                    self.write_state(partition, leader, list(dict.fromkeys(state["isr"] + returning)), "broker")
                    self._fell_out -= {(partition, member) for member in returning}

    def first_in_sync(self, replicas, isr):
        return next((replica for replica in replicas if replica in isr and replica in self.brokers), -1)

    # Topics

    @_change
    def add_topic(self, topic, partitions, config=None):
        """Takes {number: replicas}. Replicas on live brokers are in sync, and the first of them leads."""
        znode = {"version": 1, "partitions": {str(number): replicas for number, replicas in partitions.items()}}
        if self.era == NEW:
            znode |= {"version": 3, "topic_id": _kafka_uuid(), "adding_replicas": {}, "removing_replicas": {}}
        self.set_config(f"topics/{topic}", config or {})
        path = f"/brokers/topics/{topic}"
        self._create_all({path: znode, f"{path}/partitions": None} | self._new_states(topic, partitions))
        self.edited_topics.add(topic)

    @_change
    def add_partitions(self, topic, partitions):
        znode = self.get_json(f"/brokers/topics/{topic}")
        znode["partitions"] |= {str(number): replicas for number, replicas in partitions.items()}
        self.put(f"/brokers/topics/{topic}", znode)
        self._create_all(self._new_states(topic, partitions))
        self.edited_topics.add(topic)

    def _new_states(self, topic, partitions):
        znodes, epoch = {}, self.controller_epoch()
        for number, replicas in partitions.items():
            isr = [replica for replica in replicas if replica in self.brokers] or replicas[:1]
            state = {"controller_epoch": epoch, "leader": self.first_in_sync(replicas, isr), "version": 1}
            znodes[f"/brokers/topics/{topic}/partitions/{number}"] = None
            znodes[state_path((topic, number))] = state | {"leader_epoch": 0, "isr": isr}
        return znodes

    @_change
    def delete_topic(self, topic):
        """Goes ahead even in mid-move, as Kafka does."""
        for path in ("/brokers/topics", "/config/topics", "/admin/delete_topics"):
            self.delete(f"{path}/{topic}")
        self.deleted_topics.add(topic)

    @_change
    def place(self, partition, replicas):
        """Puts a partition on other brokers, as a finished move and an election would have."""
        topic, number = partition
        znode = self.get_json(f"/brokers/topics/{topic}")
        znode["partitions"][str(number)] = replicas
        self.put(f"/brokers/topics/{topic}", znode)
        isr = [replica for replica in replicas if replica in self.brokers]
        self.write_state(partition, self.first_in_sync(replicas, isr), isr, "test")
        self.edited_topics.add(topic)

    def assignment(self):
        """{partition: replicas} for the whole cluster."""
        topics = {topic: self.get_json(f"/brokers/topics/{topic}") for topic in self.children("/brokers/topics")}
        return {
            (topic, int(number)): replicas
            for topic, znode in topics.items()
            for number, replicas in (znode or {}).get("partitions", {}).items()
        }

    def replicas(self, partition):
        return self.get_json(f"/brokers/topics/{partition[0]}")["partitions"][str(partition[1])]

    def state(self, partition):
        return self.get_json(state_path(partition))

    def known_state(self, partition):
        """The state as we last read or wrote it."""
        path = state_path(partition)
        if not self._states.get(path):
            self._states[path] = self.get_json(path)
        return self._states.get(path)

    def leaders(self):
        return {partition: self.state(partition)["leader"] for partition in self.assignment()}

    @_change
    def set_state(self, partition, *, leader=None, isr=None):
        """Replicas left out of `isr` lag until another call puts them back."""
        state = self.state(partition)
        if isr is not None:
            self.lagging -= {(partition, member) for member in isr}
            self.lagging |= {(partition, replica) for replica in self.replicas(partition) if replica not in isr}
        self.write_state(partition, state["leader"] if leader is None else leader, isr or state["isr"], "test")

    def write_state(self, partition, leader, isr, cause):
        old = self.known_state(partition)
        epochs = {"controller_epoch": self._epoch, "leader_epoch": old["leader_epoch"] + 1}
        new = old | {"leader": leader, "isr": isr} | ({} if cause == "fetch" else epochs)
        self.put(state_path(partition), new)
        self._states[state_path(partition)] = new
        if leader != old["leader"]:
            self.leader_changes.append(LeaderChange(partition, old["leader"], leader, cause))

    # Configs. An entity is "topics/NAME" or "brokers/ID".

    def config(self, entity):
        return (self.get_json(f"/config/{entity}") or {}).get("config", {})

    def set_config(self, entity, config):
        self.put(f"/config/{entity}", {"version": 1, "config": config})
        self._own_writes[entity] = self.exists(f"/config/{entity}").mzxid

    def _entities(self):
        return [f"{kind}/{name}" for kind in ("topics", "brokers") for name in self.children(f"/config/{kind}")]

    def configs(self):
        """{entity: config}, without the empty ones: to Kafka those are the same as none."""
        return {entity: config for entity in self._entities() if (config := self.config(entity))}

    def unannounced_configs(self):
        """Entities whose last change no notification followed, so that running brokers would never see it."""
        known = dict(self._own_writes)
        for path, znode in self.dump("/config/changes").items():
            if path != "/config/changes":
                notice = json.loads(znode.data)
                entity = notice.get("entity_path") or f"{notice['entity_type']}/{notice['entity_name']}"
                known[entity] = max(known.get(entity, 0), znode.mzxid)
        return [entity for entity in self._entities() if self.exists(f"/config/{entity}").mzxid > known.get(entity, 0)]


def _commit(transaction):
    results = transaction.commit()
    assert not any(isinstance(result, Exception) for result in results), results


def _kafka_uuid():
    return "A" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]


def _now():
    return str(int(time.time() * 1000))
