"""A Kafka cluster as ZooKeeper sees it: znodes under a chroot, with no broker behind them.

A partition is named by a pair, (topic, number). Every method has had its whole effect when it returns.
"""

import base64
import contextlib
import functools
import json
import socket
import threading
import time
import uuid
from collections import namedtuple

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError
from kazoo.retry import KazooRetry

from rig import LOOPBACK

OLD, NEW = "1.1", "3.9"  # the controller before Kafka 2.4, and from then on

REQUEST = "/admin/reassign_partitions"
ELECTION = "/admin/preferred_replica_election"
ISR_NOTICES = "/isr_change_notification"
LOG_DIR_EVENTS = "/log_dir_event_notification"
MIN_ISR = "min.insync.replicas"
PARENTS = (
    *("/admin", "/admin/delete_topics", "/brokers", "/brokers/ids", "/brokers/seqid", "/brokers/topics", "/cluster"),
    *("/config", "/config/brokers", "/config/changes", "/config/clients", "/config/topics", "/config/users"),
    *("/consumers", ISR_NOTICES, LOG_DIR_EVENTS),
)
# The znodes that came with or after each release that `pose_as` knows.
LATER_ZNODES = {
    "0.10.0": ("/cluster", "/config/users", "/config/brokers", "/latest_producer_id_block", LOG_DIR_EVENTS),
    "0.10.1": ("/config/users", "/config/brokers", "/latest_producer_id_block", LOG_DIR_EVENTS),
}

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
        self.failed = set()  # (partition, broker) on a failed disk
        self.edited_topics = set()  # for the controller to read again
        self.deleted_topics = set()
        self.leader_changes = []
        self._racks = {}
        self._endpoints = {}
        self._closed_ports = {}
        self.broker_port = self._closed_port(None)  # at which no broker is registered or listens
        self._registers_as_0_10 = False
        self._lagging_brokers = set()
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

    @_change
    def pose_as(self, release):
        """Gives the znodes the look of Kafka "0.10.0" or "0.10.1". The controller still acts as that of 1.1 does."""
        assert self.era == OLD
        self._registers_as_0_10 = True
        for path in LATER_ZNODES[release]:
            self.delete(path)
        for broker in sorted(self.brokers):
            self.delete(f"/brokers/ids/{broker}")
            self._register(broker)

    def close(self):
        self.zk.stop()
        self.zk.close()
        for port in self._closed_ports.values():
            port.close()

    def _closed_port(self, broker):
        """It is bound, so that nobody else can listen there."""
        if broker not in self._closed_ports:
            self._closed_ports[broker] = socket.socket()
            self._closed_ports[broker].bind((LOOPBACK, 0))
        return self._closed_ports[broker].getsockname()[1]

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

    @_change
    def set_endpoints(self, broker, *endpoints, protocols=None):
        """Registers it again with listeners such as "SSL://127.0.0.1:1234". `protocols` is {listener: protocol}."""
        self._endpoints[broker] = (endpoints, protocols or {})
        self.delete(f"/brokers/ids/{broker}")
        self._register(broker)

    def _register(self, broker):
        path = f"/brokers/ids/{broker}"
        endpoints, named = self._endpoints.get(broker, ([f"PLAINTEXT://{LOOPBACK}:{self._closed_port(broker)}"], {}))
        addresses = dict(endpoint.split("://") for endpoint in endpoints)
        protocols = {listener: named.get(listener, listener) for listener in addresses}
        plain = [address.rsplit(":", 1) for name, address in addresses.items() if protocols[name] == "PLAINTEXT"]
        host, port = plain[0] if plain else (None, -1)
        registration = {
            "listener_security_protocol_map": protocols,
            "endpoints": endpoints,
            **{"jmx_port": -1, "host": host, "port": int(port), "timestamp": _now(), "version": 4},
            **({"features": {}, "version": 5} if self.era == NEW else {}),
            **({"rack": self._racks[broker]} if self._racks[broker] else {}),
        }
        if self._registers_as_0_10:
            del registration["listener_security_protocol_map"]
            registration["version"] = 3
        transaction = self.zk.transaction()
        transaction.create(path, encode(registration), ephemeral=True)
        if self.era == NEW:
            transaction.set_data(path, encode(registration))
        _commit(transaction)
        self.brokers.add(broker)

    @_change
    def elect_controller(self):
        """Deposes the controller, if any, for the next live broker, with a higher epoch.

        No broker can take over while the znode of a topic is unreadable.
        """
        self.delete("/controller")
        if self.unreadable_topics():
            return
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
        for partition in self.assignment():
            self._take_offline(partition, broker)

    def _take_offline(self, partition, broker):
        state = self.state(partition)
        if state and broker in state["isr"]:
            isr = [member for member in state["isr"] if member != broker] or [broker]
            successor = self.first_in_sync(partition, self.replicas(partition), isr)
            self.write_state(partition, successor if state["leader"] == broker else state["leader"], isr, "broker")
            self._fell_out.add((partition, broker))

    @_change
    def revive_broker(self, broker):
        """It is back in sync at once where it was before, and leads only what had no leader."""
        self._register(broker)
        if not self.exists("/controller"):
            self.elect_controller()
        self._bring_back_replicas()

    def _bring_back_replicas(self):
        for partition, replicas in self.assignment().items():
            returning = [r for r in replicas if self.can_catch_up(partition, r) and (partition, r) in self._fell_out]
            state = self.state(partition)
            if returning and state:
                leader = state["leader"]
                if leader == -1:
                    leader = self.first_in_sync(partition, replicas, state["isr"])
                if leader != -1:
                    self.write_state(partition, leader, list(dict.fromkeys(state["isr"] + returning)), "broker")
                    self._fell_out -= {(partition, member) for member in returning}

    # Replicas that are offline or behind. A name is a topic or a partition; no name means all of them.

    @_change
    def fail_disk(self, broker, *names):
        """The broker stays registered, but its replicas go offline. The last member of an ISR stays listed."""
        for partition in self._held_by(broker, names):
            self.failed.add((partition, broker))
            self._take_offline(partition, broker)

    @_change
    def repair_disk(self, broker):
        self.failed = {replica for replica in self.failed if replica[1] != broker}
        self._bring_back_replicas()

    @_change
    def lag(self, broker, *names):
        """Its followers leave the ISR until `catch_up`. With no name, replicas that it gets later lag too."""
        if not names:
            self._lagging_brokers.add(broker)
        self.lagging |= {(name, broker) for name in names if isinstance(name, tuple)}
        for partition in self._held_by(broker, names):
            self.lagging.add((partition, broker))
            state = self.state(partition)
            if state and broker in state["isr"] and state["leader"] not in (broker, -1):
                self.write_state(partition, state["leader"], [r for r in state["isr"] if r != broker], "fetch")
                self._fell_out.add((partition, broker))

    @_change
    def catch_up(self, broker):
        """Ends `lag`. A new replica still waits for the controller's `release`."""
        self._lagging_brokers.discard(broker)
        self.lagging = {replica for replica in self.lagging if replica[1] != broker}
        self._bring_back_replicas()

    def _held_by(self, broker, names):
        held = [partition for partition, replicas in self.assignment().items() if broker in replicas]
        return [partition for partition in held if not names or partition in names or partition[0] in names]

    def is_online(self, partition, broker):
        return broker in self.brokers and (partition, broker) not in self.failed

    def can_catch_up(self, partition, broker):
        lags = broker in self._lagging_brokers or (partition, broker) in self.lagging
        return self.is_online(partition, broker) and not lags

    def first_in_sync(self, partition, replicas, isr):
        return next((replica for replica in replicas if replica in isr and self.is_online(partition, replica)), -1)

    def set_min_isr(self, topic, minimum):
        self.set_config(f"topics/{topic}", self.config(f"topics/{topic}") | {MIN_ISR: str(minimum)})

    def is_writable(self, partition):
        """Whether it has a leader and its minimum ISR. As before Kafka 3.7, few replicas do not lower the minimum."""
        state = self.known_state(partition)
        if not state or not self.is_online(partition, state["leader"]):
            return False
        for entity in (f"topics/{partition[0]}", f"brokers/{state['leader']}", "brokers/<default>"):
            with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
                return len(state["isr"]) >= int(self.config(entity)[MIN_ISR])
        return True

    # Topics

    @_change
    def add_topic(self, topic, partitions, config=None, *, states=True):
        """Takes {number: replicas}. Replicas on live brokers are in sync, and the first of them leads.

        With `states=False` the controller has not seen the topic yet, until `add_states`.
        """
        znode = {"version": 1, "partitions": {str(number): replicas for number, replicas in partitions.items()}}
        if self.era == NEW:
            znode |= {"version": 3, "topic_id": _kafka_uuid(), "adding_replicas": {}, "removing_replicas": {}}
        self.set_config(f"topics/{topic}", config or {})
        self._create_all(
            {f"/brokers/topics/{topic}": znode} | (self._first_states(topic, partitions) if states else {})
        )
        self.edited_topics.add(topic)

    @_change
    def add_states(self, topic):
        partitions = self.get_json(f"/brokers/topics/{topic}")["partitions"]
        self._create_all(self._first_states(topic, {int(number): row for number, row in partitions.items()}))

    def _first_states(self, topic, partitions):
        return {f"/brokers/topics/{topic}/partitions": None} | self._new_states(topic, partitions)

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
            leader = self.first_in_sync((topic, number), replicas, isr)
            state = {"controller_epoch": epoch, "leader": leader, "version": 1}
            znodes[f"/brokers/topics/{topic}/partitions/{number}"] = None
            znodes[state_path((topic, number))] = state | {"leader_epoch": 0, "isr": isr}
        return znodes

    @_change
    def begin_deleting(self, topic):
        """The moment before `delete_topic`: the topic is marked, and its partitions have lost their leaders."""
        self.put(f"/admin/delete_topics/{topic}")
        for partition in self.assignment():
            if partition[0] == topic and (state := self.state(partition)):
                self.write_state(partition, -1, state["isr"][-1:], "deletion")

    @_change
    def damage_topic(self, topic, data=b""):
        """Makes its znode unreadable. The controller in office works on, but no other can take over."""
        self.put(f"/brokers/topics/{topic}", data)

    def unreadable_topics(self):
        return [topic for topic in self.children("/brokers/topics") if self._partitions_of(topic) is None]

    def _partitions_of(self, topic):
        try:
            rows = self.get_json(f"/brokers/topics/{topic}")["partitions"]
            return {(topic, int(number)): replicas for number, replicas in rows.items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            return None

    @_change
    def delete_topic(self, topic):
        """Goes ahead even in mid-move, as Kafka does."""
        for path in ("/brokers/topics", "/config/topics", "/admin/delete_topics"):
            self.delete(f"{path}/{topic}")
        self.deleted_topics.add(topic)
        self.failed = {replica for replica in self.failed if replica[0][0] != topic}

    @_change
    def place(self, partition, replicas):
        """Puts a partition on other brokers, as a finished move and an election would have."""
        topic, number = partition
        znode = self.get_json(f"/brokers/topics/{topic}")
        znode["partitions"][str(number)] = replicas
        self.put(f"/brokers/topics/{topic}", znode)
        isr = [replica for replica in replicas if replica in self.brokers]
        self.write_state(partition, self.first_in_sync(partition, replicas, isr), isr, "test")
        self.edited_topics.add(topic)

    def assignment(self):
        """{partition: replicas} for every topic that can be read."""
        topics = [self._partitions_of(topic) or {} for topic in self.children("/brokers/topics")]
        return {partition: replicas for rows in topics for partition, replicas in rows.items()}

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
            self._fell_out |= {(partition, member) for member in state["isr"] if member not in isr}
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

    def readable_configs(self):
        configs = {}
        for entity in self._entities():
            with contextlib.suppress(ValueError, AttributeError):
                configs[entity] = self.config(entity)
        return {entity: config for entity, config in configs.items() if config}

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
