"""Scripted brokers on loopback, which answer from a `Cluster` of znodes and from what the test sets.

    with ScriptedBrokers(cluster) as brokers:        # registers each live broker anew, at a port of its own
        brokers.sizes["foo", 0] = 5_000_000          # of each replica in the ISR; the others hold 0
        brokers[5].sizes["foo", 0] = growing(1e6)    # of one replica; any size may be a function
        brokers.produce(("foo", 1), 200_000)         # bytes a second from now on
        brokers.groups["billing"] = Group({("foo", 1): 7})   # committed offsets; see Group
        brokers[2].disks["/disk-1"].failed = True
        brokers[3].frozen = True
        brokers[4].crash()                           # it stays registered; `recover` brings it back
        brokers.remember()                           # they serve the topics of now also when those znodes are gone
        login = brokers.require_login()              # SASL only; the text of a --command-config that works

All of it may be changed while the program runs.
"""

import base64
import contextlib
import itertools
import math
import socket
import threading
import time
from dataclasses import dataclass, field

from kazoo.exceptions import NoAuthError

from rig import LOOPBACK
from support.cluster import NEW, state_path
from support.kafka_wire import Reader, Writer, number

MESSAGE_BYTES = 100  # which turns sizes into offsets
OFFSETS, METADATA, HANDSHAKE, VERSIONS, CONFIGS, MOVE_DIRS, LOG_DIRS, AUTHENTICATE = 2, 3, 17, 18, 32, 34, 35, 36
OFFSET_FETCH, DESCRIBE_GROUPS, LIST_GROUPS = 9, 15, 16
PRODUCE, FETCH, LEADER_AND_ISR, ADD_TO_TRANSACTION = 0, 1, 4, 24  # never sent, but they tell the release
# The newest version of each request, as far as the program can tell them apart.
RELEASES = {"0.10.0": {OFFSETS: 0, METADATA: 1, HANDSHAKE: 0, VERSIONS: 0}}
RELEASES["0.10.0"] |= {OFFSET_FETCH: 1, DESCRIBE_GROUPS: 0, LIST_GROUPS: 0}
RELEASES["0.10.1"] = RELEASES["0.10.0"] | {OFFSETS: 1, METADATA: 2}
RELEASES["0.10.2"] = RELEASES["0.10.1"] | {OFFSET_FETCH: 2}
RELEASES["0.11"] = RELEASES["0.10.2"] | {METADATA: 4, CONFIGS: 0, OFFSET_FETCH: 3, DESCRIBE_GROUPS: 1, LIST_GROUPS: 1}
RELEASES["1.1"] = RELEASES["0.11"] | {FETCH: 7, METADATA: 5, HANDSHAKE: 1, AUTHENTICATE: 0, LOG_DIRS: 0, MOVE_DIRS: 0}
RELEASES["2.3"] = RELEASES["1.1"] | {PRODUCE: 7, FETCH: 11, OFFSETS: 5, METADATA: 8, AUTHENTICATE: 1, LOG_DIRS: 1}
RELEASES["2.4"] = RELEASES["2.3"] | {PRODUCE: 8, METADATA: 9}
RELEASES["2.5"] = RELEASES["2.4"] | {AUTHENTICATE: 2}
RELEASES["2.7.0"] = RELEASES["2.5"] | {FETCH: 12, LOG_DIRS: 2}  # with KAFKA-12235
RELEASES["2.8"] = RELEASES["2.7.0"] | {PRODUCE: 9, OFFSETS: 6, METADATA: 11}
RELEASES["3.3"] = RELEASES["2.8"] | {FETCH: 13, OFFSETS: 7, METADATA: 12, LEADER_AND_ISR: 6, LOG_DIRS: 4}
RELEASES["3.4"] = RELEASES["3.3"] | {LEADER_AND_ISR: 7}
RELEASES["3.6"] = RELEASES["3.4"] | {FETCH: 15, OFFSETS: 8, ADD_TO_TRANSACTION: 4}
RELEASES["3.7"] = RELEASES["3.6"] | {PRODUCE: 10, FETCH: 16}
RELEASES["3.8"] = RELEASES["3.7"] | {PRODUCE: 11, ADD_TO_TRANSACTION: 5}
RELEASES["3.9"] = RELEASES["3.8"] | {FETCH: 17, OFFSETS: 9}

SETTINGS = {"min.insync.replicas": "1", "log.retention.ms": "604800000", "log.cleanup.policy": "delete"}
SETTINGS |= {"log.retention.bytes": "-1", "unclean.leader.election.enable": "false"}
TOPIC_KEYS = {key.removeprefix("log."): key for key in SETTINGS}
SETTINGS |= {"auto.leader.rebalance.enable": "false", "delete.topic.enable": "true"}

PLAIN = Writer()


def growing(bytes_per_second, start=0, limit=float("inf")):
    """A size that grows from now on."""
    began = time.monotonic()
    return lambda: min(start + bytes_per_second * (time.monotonic() - began), limit)


def plain_login(user, password):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    jaas = f'{module} required username="{user}" password="{password}";'
    return f"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config={jaas}\n"


def _now(size):
    return int(size() if callable(size) else size)


@dataclass
class Disk:
    total: int = 10**12
    other_bytes: int = 0  # taken by anything but replicas; may be a function
    failed: bool = False  # its replicas are offline. Cluster.fail_disk takes them out of the ISR too


@dataclass
class Group:
    offsets: dict = field(default_factory=dict)  # {partition: committed offset, or a function}
    members: int = 1  # 0: it has stopped, or its consumers pick their partitions themselves
    assigned: list | None = None  # the partitions of its members; by default those of `offsets`
    coordinator: int | None = None  # by default the broker with the lowest id
    denied: bool = False
    protocol: str = "consumer"


@dataclass
class Remembered:
    topic_id: str | None
    replicas: list
    state: dict
    version: int  # of the state's znode


@dataclass
class Heard:
    epoch: int | None  # of the controller that says no more
    controller: int
    live: list
    topics: dict
    states: dict


class ScriptedBrokers(contextlib.ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster
        self.sizes = {}  # {partition: bytes}
        self.deleted = {}  # {partition: bytes that retention has removed}, which moves its start offset
        self.purged = {}  # {partition: offsets that DeleteRecords took from the start, and not from the disk}
        self.holes = {}  # {partition: offsets whose messages compaction or tiering took from the disk}
        self.first_message_ms = {}  # {topic: timestamp}; the others were written just now
        self.written = {}  # {partition: [(offset, timestamp)]}, both rising; see `backdate`. [] for no timestamps
        self.groups = {}  # {name: Group}
        self.remembered = {}  # {partition: Remembered}
        self._brokers = {}
        for broker in sorted(cluster.brokers):
            self.add(broker)

    def add(self, broker):
        """For one that the cluster got later."""
        self._brokers[broker] = self.enter_context(contextlib.closing(ScriptedBroker(self, broker)))
        self.cluster.set_endpoints(broker, f"PLAINTEXT://{LOOPBACK}:{self[broker].port}")

    def __getitem__(self, broker):
        return self._brokers[broker]

    def __iter__(self):
        return iter(list(self._brokers.values()))

    def remember(self):
        for partition, replicas in self.cluster.assignment().items():
            topic_id = self.cluster.get_json(f"/brokers/topics/{partition[0]}").get("topic_id")
            version = self.cluster.exists(state_path(partition)).version
            self.remembered[partition] = Remembered(topic_id, replicas, self.cluster.state(partition), version)

    def assignment(self):
        return {partition: old.replicas for partition, old in self.remembered.items()} | self.cluster.assignment()

    def require_login(self, user="admin", password="right-s3cret"):
        """Each broker registers anew, with only a SASL listener. Gives client properties that log in."""
        for broker in self:
            broker.users = {user: password}
            broker.hang_up()
            if broker.id in self.cluster.brokers:
                self.cluster.set_endpoints(broker.id, f"SASL_PLAINTEXT://{LOOPBACK}:{broker.port}")
        return plain_login(user, password)

    def backdate(self, partition, *stretches, ending=0):
        """Fills it from (seconds, bytes a second) in turn, up to `ending` seconds ago. What comes later has the
        timestamps of that moment."""
        at, size = time.time() - ending - sum(seconds for seconds, _ in stretches), 0
        self.written[partition] = [(0, at * 1000)]
        for seconds, rate in stretches:
            at, size = at + seconds, size + seconds * rate
            self.written[partition].append((size // MESSAGE_BYTES, at * 1000))
        self.sizes[partition] = size

    def first_since(self, partition, wanted, start, end):
        """The timestamp and the offset of the first message that is at least that new, or -1 and -1."""
        if partition not in self.written:
            first_ms = self.first_message_ms.get(partition[0], time.time() * 1000)
            return (first_ms, start) if first_ms >= wanted else (-1, -1)
        for (first, first_ms), (last, last_ms) in itertools.pairwise(self.written[partition]):
            if first < last and last_ms > wanted:
                step_ms = (last_ms - first_ms) / (last - first)
                offset = max(first + math.ceil((wanted - first_ms) / step_ms), first, start)
                if offset < min(last, end):
                    return math.ceil(first_ms + (offset - first) * step_ms), offset
        return -1, -1

    def end_offset(self, partition):
        """A function, as for the commits of a group that keeps up."""
        return lambda: (_now(self.deleted.get(partition, 0)) + _now(self.sizes.get(partition, 0))) // MESSAGE_BYTES

    def produce(self, partition, bytes_per_second, *, retention=False):
        """With `retention` the size stays as it is, and only the offsets move."""
        amounts = self.deleted if retention else self.sizes
        amounts[partition] = growing(bytes_per_second, _now(amounts.get(partition, 0)))


class ScriptedBroker:
    """It hangs up while the cluster has it killed."""

    def __init__(self, brokers, broker):
        self.id = broker  # another id makes it the wrong broker for its address
        self.cluster_id = brokers.cluster.id
        self.release = "3.9" if brokers.cluster.era == NEW else "1.1"  # of RELEASES; `hang_up` after a change
        self.disks = {"/disk-1": Disk(), "/disk-2": Disk()}
        self.placed = {}  # {partition: path}; the others are on the first disk
        self.sizes = {}  # {partition: bytes}; one that is not assigned here is a stray
        self.epochs = {}  # {partition: the leader epoch of its messages}; 0 for the others
        self.futures = {}  # {partition: (path, bytes)} in a move between disks; see finish_disk_move
        self.settings = dict(SETTINGS)  # its server.properties
        self.frozen = False  # it takes connections and requests, and answers once it is thawed
        self.delay = 0  # seconds before each answer
        self.knows_topics = True  # False: no controller has spoken to it, so it serves nothing and lists no topic
        self.throttle_ms = 0  # a request quota: each answer tells of it, and the next request waits that long
        self.tls = None  # an ssl.SSLContext; register an SSL or SASL_SSL endpoint for it
        self.denied = set()  # of "cluster", "alter", "topics" and topic names
        self.garble = {}  # {request key: function from the whole frame to what is sent before it hangs up}
        self.users = None  # {name: password} requires SASL/PLAIN; register a SASL_PLAINTEXT endpoint for it
        self.mechanism = "PLAIN"  # the one that it offers; with another it refuses every login
        self.login_lifetime_ms = 0
        self.lists_one_key_only = False  # KAFKA-12235, which the release "2.7.0" has anyway
        self.lists_no_key = False
        self.loads_groups = False  # as a coordinator does for a while after it has taken over
        self.offsets_told = 0  # answers
        self.searched = []  # each partition in which a message was looked up by time
        self.requests = []  # the key of each
        self.metadata_asked = []  # the topics that each Metadata request named; None for all
        self.connections = 0
        self._heard = None
        self._brokers, self._cluster, self._registered_id = brokers, brokers.cluster, broker
        self._closing = threading.Event()
        self._open, self._threads, self._faults = set(), [], []
        self._forgotten = set()
        self._reserved = socket.socket()  # so that nobody else gets its port while it is down
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reserved.bind((LOOPBACK, 0))
        self.port = self._reserved.getsockname()[1]
        self._listener = None
        self.recover()

    def crash(self):
        """It refuses connections, and ZooKeeper does not know yet. Cluster.kill_broker ends its session."""
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._accepting.join()
            self._listener.close()
            self._listener = None
            self.hang_up()

    def recover(self):
        """It listens again, at the same port."""
        if not self._listener:
            self._listener = socket.create_server((LOOPBACK, self.port), reuse_port=True)
            self._accepting = threading.Thread(target=self._accept, daemon=True)
            self._accepting.start()

    def forget_connections(self):
        """As a firewall does: the open ones get no more answers, and are not told."""
        self._forgotten |= self._open

    def stop_hearing(self, *, for_good=False):
        """Its metadata stays as it is now, until another controller is elected."""
        topics, assignment = {}, self._brokers.assignment()
        for partition, replicas in assignment.items():
            topics.setdefault(partition[0], {})[partition] = replicas
        live = [broker for broker in self._brokers if broker._registered_id in self._cluster.brokers]
        epoch = None if for_good else self._cluster.controller_epoch()
        self._heard = Heard(epoch, self._controller(), live, topics, {p: self._state(p) for p in assignment})

    def hear_again(self):
        self._heard = None

    def finish_disk_move(self, partition):
        self.placed[partition] = self.futures.pop(partition)[0]

    def hang_up(self):
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        """From then on connections are refused. Fails the test if a request was malformed."""
        if not self._closing.is_set():
            self._closing.set()
            self.crash()
            self._reserved.close()
            for thread in self._threads:
                thread.join()
        if self._faults:
            raise self._faults.pop()

    # Connections

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                self.connections += 1
                self._open.add(connection)
                self._threads.append(threading.Thread(target=self._serve, args=[connection], daemon=True))
                self._threads[-1].start()

    def _serve(self, connection):
        try:
            with (
                contextlib.suppress(OSError),
                connection,
                self._secured(connection) as secured,
                secured.makefile("rb") as stream,
            ):
                self._converse(secured, stream, lambda: connection in self._forgotten)
        except Exception as fault:
            self._faults.append(fault)
        self._open.discard(connection)

    def _secured(self, connection):
        if not self.tls:
            return connection
        self._wait_while_frozen()
        return self.tls.wrap_socket(connection.dup(), server_side=True)

    def _wait_while_frozen(self):
        while self.frozen and not self._closing.wait(0.02):
            pass

    def _converse(self, connection, stream, is_forgotten):
        told_versions = False
        valid_until, bare_token_next = (float("inf") if self.users is None else 0), False
        while (size := int.from_bytes(stream.read(4))) and len(frame := stream.read(size)) == size:
            if is_forgotten():
                continue
            self._closing.wait(self.delay)
            self._wait_while_frozen()
            if self._closing.is_set() or self._registered_id not in self._cluster.brokers:
                return
            if bare_token_next:
                if not self._knows(frame):
                    return
                valid_until, bare_token_next = float("inf"), False
                connection.sendall(number(0))
                continue
            request = Reader(frame)
            key, version, correlation, _client = request.int(2), request.int(2), request.int(), request.string()
            self.requests.append(key)
            assert version <= RELEASES[self.release].get(key, -1), f"{self.release} lacks request {key} v{version}"
            request.flexible = (key == LOG_DIRS and version >= 2) or (key == METADATA and version >= 9)
            request.tags()
            if key == HANDSHAKE:
                offered = PLAIN.array([PLAIN.string(self.mechanism)])
                body = number(0 if request.string() == self.mechanism else 33, 2) + offered
                bare_token_next = version == 0
            elif key == AUTHENTICATE:
                known, lifetime = self._knows(request.bytes()), self.login_lifetime_ms
                valid_until = time.monotonic() + (lifetime / 1000 or float("inf")) if known else 0
                body = number(0 if known else 58, 2) + PLAIN.string(None) + number(0) + number(lifetime, 8) * version
            elif (key == VERSIONS and not told_versions) or time.monotonic() < valid_until:
                told_versions = True
                body = self._HANDLERS[key](self, request, version)
            else:
                return
            request.end()
            answer = number(correlation) + Writer(request.flexible).tags + body
            answer = number(len(answer)) + answer
            if garble := self.garble.get(key):
                connection.sendall(garble(answer))
                return
            connection.sendall(answer)
            if key in {METADATA, LOG_DIRS, CONFIGS, MOVE_DIRS}:
                self._closing.wait(self.throttle_ms / 1000)

    def _knows(self, token):
        if self.mechanism != "PLAIN":
            return False
        _, user, password = token.decode().split("\0")
        return self.users.get(user) == password

    # What it holds

    def _may_see(self, topic):
        return not self.denied & {"topics", topic}

    def _path_of(self, partition):
        return self.placed.get(partition, next(iter(self.disks)))

    def _is_offline(self, partition):
        return self.disks[self._path_of(partition)].failed or (partition, self.id) in self._cluster.failed

    def _held(self):
        assigned = {partition for partition, replicas in self._brokers.assignment().items() if self.id in replicas}
        return sorted(partition for partition in assigned | set(self.sizes) if not self._is_offline(partition))

    def _state(self, partition):
        old = self._brokers.remembered.get(partition)
        state = None
        with contextlib.suppress(ValueError):  # a malformed znode
            state = self._cluster.state(partition)
        return state or (old.state if old else {"leader": -1, "isr": []})

    def _leader_epoch(self, partition):
        """From Kafka 3.3 a broker ignores a state with a lower version than the one it has."""
        old, znode = self._brokers.remembered.get(partition), self._cluster.exists(state_path(partition))
        ignores = old and znode and znode.version < old.version and self.release >= "3.3"
        return (old.state if ignores else self._state(partition)).get("leader_epoch", 0)

    def _topic_id(self, topic):
        old = self._brokers.remembered.get((topic, 0))
        text = old.topic_id if old else None
        if not old and self._cluster.exists(f"/brokers/topics/{topic}"):
            text = self._cluster.get_json(f"/brokers/topics/{topic}").get("topic_id")
        return base64.urlsafe_b64decode(f"{text}==") if text and len(text) == 22 else bytes(16)

    def _size(self, partition):
        if partition in self.sizes:
            return _now(self.sizes[partition])
        size = _now(self._brokers.sizes.get(partition, 0))
        return size if size and self.id in self._state(partition)["isr"] else 0

    def _own_config(self):
        dynamic = self._cluster.config("brokers/<default>") | self._cluster.config(f"brokers/{self.id}")
        return {"broker.id": str(self.id), "log.dirs": ",".join(self.disks)} | self.settings | dynamic

    # Answers

    def _throttle(self):
        return number(self.throttle_ms)

    def _versions(self, request, version):
        offered = RELEASES[self.release].items()
        return number(0, 2) + PLAIN.array(number(key, 2) + number(0, 2) + number(newest, 2) for key, newest in offered)

    def _controller(self):
        try:
            return int(self._cluster.get_json("/controller")["brokerid"])
        except (NoAuthError, ValueError, KeyError, TypeError):
            return -1

    def _metadata(self, request, version):
        def named_topic():
            assert version < 10 or (request.int(8), request.int(8)) == (0, 0)
            name = request.string()
            request.tags()
            return name

        asked = request.array(named_topic)
        assert not (request.int(1) if version >= 4 else asked), "this would create topics"
        if version == 10:
            assert (request.int(1), request.int(1)) == (0, 0)
        request.tags()
        out, topics, rights = Writer(request.flexible), {}, number(0) * (version == 10)
        for partition, replicas in (self._brokers.assignment() if asked != [] and self.knows_topics else {}).items():
            topics.setdefault(partition[0], {})[partition] = replicas
        live = [broker for broker in self._brokers if broker._registered_id in self._cluster.brokers]
        peers = {broker._registered_id: broker for broker in live}
        controller, heard = self._controller() if asked != [] else -1, self._heard
        if heard and heard.epoch not in (None, self._cluster.controller_epoch()):
            heard = None
        if heard:
            topics, live, controller = heard.topics, heard.live, heard.controller
        self.metadata_asked.append(asked)  # only now: a test that waits for this goes on to change what we know

        def describe(partition, replicas):
            state = heard.states[partition] if heard else self._state(partition)
            offline = [r for r in replicas if r not in peers or peers[r]._is_offline(partition)]
            lists = [replicas, state["isr"], *([offline] if version >= 5 else [])]
            leader = number(state["leader"]) + number(state.get("leader_epoch", 0)) * (version >= 7)
            return number(0, 2) + number(partition[1]) + leader + b"".join(map(out.numbers, lists)) + out.tags

        def describe_topic(topic):
            error = 29 if not self._may_see(topic) else 0 if topic in topics else 3
            rows = [] if error else [describe(*each) for each in topics[topic].items()]
            name = out.string(topic) + (self._topic_id(topic) if version == 10 else b"")
            return number(error, 2) + name + b"\0" + out.array(rows) + rights + out.tags

        return (
            (self._throttle() if version >= 3 else b"")
            + out.array(
                number(b.id) + out.string(LOOPBACK) + number(b.port) + out.string(None) + out.tags for b in live
            )
            + (out.string(self.cluster_id) if version >= 2 else b"")
            + number(controller)
            + out.array(map(describe_topic, filter(self._may_see, topics) if asked is None else asked))
            + rights
            + out.tags
        )

    def _log_dirs(self, request, version):
        asked, out = request.partitions(), Writer(request.flexible)
        request.tags()
        logs = [(partition, self._path_of(partition), self._size(partition), False) for partition in self._held()]
        logs += [(partition, path, _now(size), True) for partition, (path, size) in list(self.futures.items())]

        def describe(path, disk):
            here = [log for log in logs if log[1] == path and not disk.failed]
            rows = [(name, number(size, 8) + number(0, 8) + number(future, 1)) for name, _, size, future in here]
            usable = max(disk.total - _now(disk.other_bytes) - sum(log[2] for log in here), 0)
            capacity = number(-1, 8) * 2 if disk.failed else number(disk.total, 8) + number(usable, 8)
            listed = out.partitions(row for row in rows if asked is None or row[0] in asked)
            return number(56 * disk.failed, 2) + out.string(path) + listed + capacity * (version >= 4) + out.tags

        denied = "cluster" in self.denied
        dirs = [] if denied else [describe(*each) for each in list(self.disks.items())]
        return self._throttle() + number(31 * denied, 2) * (version >= 3) + out.array(dirs) + out.tags

    def _offsets_by_time(self, request):
        """Messages are a second apart, and each leader epoch begins a day after the one before."""
        assert (request.int(), request.int(1)) == (-2, 0)
        asked, held = request.partitions(lambda: (request.int(), request.int(8))[1]), set(self._held())

        def first_from(partition, wanted):
            epoch = self.epochs.get(partition, 0)
            start, first_ms = _now(self._brokers.deleted.get(partition, 0)), 1_600_000_000_000 + epoch * 86_400_000
            offset = max(start // MESSAGE_BYTES, -((first_ms - wanted) // 1000))
            error = 29 if not self._may_see(partition[0]) else 0 if partition in held else 6
            if wanted == -1 and not error:
                end = (start + self._size(partition)) // MESSAGE_BYTES
                return number(0, 2) + number(-1, 8) + number(end, 8) + number(self._leader_epoch(partition))
            if error or offset >= (start + self._size(partition)) // MESSAGE_BYTES:
                return number(error, 2) + number(-1, 8) * 2 + number(-1)
            return number(0, 2) + number(first_ms + 1000 * offset, 8) + number(offset, 8) + number(epoch)

        return self._throttle() + PLAIN.partitions((name, first_from(name, wanted)) for name, wanted in asked.items())

    def _offsets(self, request, version):
        if version == 4:
            return self._offsets_by_time(request)
        asker, asked, held = request.int(), request.partitions(lambda: request.int(8)), set(self._held())

        def offset(partition, wanted):
            leads = self._state(partition)["leader"] == self.id
            serves = self.knows_topics and partition in held and (asker == -2 or leads)
            error = 29 if not self._may_see(partition[0]) else 0 if serves else 6
            deleted = _now(self._brokers.deleted.get(partition, 0))
            start, end = deleted // MESSAGE_BYTES, (deleted + self._size(partition)) // MESSAGE_BYTES
            end += _now(self._brokers.holes.get(partition, 0))
            start += self._brokers.purged.get(partition, 0)
            found = (-1, -1) if error else (-1, end if wanted == -1 else start)
            if wanted > 0 and not error:
                self.searched.append(partition)
                found = self._brokers.first_since(partition, wanted, start, end)
            return number(error, 2) + number(found[0], 8) + number(found[1], 8)

        answer = PLAIN.partitions((partition, offset(partition, wanted)) for partition, wanted in asked.items())
        self.offsets_told += 1
        return answer

    def _configs(self, request, version):
        own = self._own_config()

        def values(is_topic, name):
            if not is_topic:
                return (31, {}) if "cluster" in self.denied else (0, own) if name == str(self.id) else (42, {})
            if not self._may_see(name) or not self._cluster.exists(f"/brokers/topics/{name}"):
                return (3 if self._may_see(name) else 29), {}
            return 0, {key: own[source] for key, source in TOPIC_KEYS.items()} | self._cluster.config(f"topics/{name}")

        def describe():
            kind, name, keys = request.int(1), request.string(), request.array(request.string)
            error, config = values(kind == 2, name)
            if self.lists_no_key or ((self.lists_one_key_only or self.release == "2.7.0") and len(keys or []) > 1):
                config = {}
            rows = [PLAIN.string(k) + PLAIN.string(v) + b"\0\0\0" for k, v in config.items() if not keys or k in keys]
            return number(error, 2) + PLAIN.string(None) + number(kind, 1) + PLAIN.string(name) + PLAIN.array(rows)

        return self._throttle() + PLAIN.array(request.array(describe))

    def _move_dirs(self, request, version):
        asked, held = request.array(lambda: (request.string(), request.partitions())), set(self._held())

        def move(partition, path):
            if "alter" in self.denied:
                return 31
            if path not in self.disks:
                return 57
            if self.disks[path].failed:
                return 56
            if partition not in held:
                self.placed[partition] = path
                return 9
            if path == self._path_of(partition):
                self.futures.pop(partition, None)
            elif self.futures.get(partition, [None])[0] != path:
                self.futures[partition] = (path, 0)
            return 0

        return self._throttle() + PLAIN.partitions(
            (p, number(move(p, path), 2)) for path, moved in asked for p in moved
        )

    def _groups(self):
        first = min(self._cluster.brokers)
        return {
            name: group
            for name, group in self._brokers.groups.items()
            if self.id == (first if group.coordinator is None else group.coordinator)
        }

    def _list_groups(self, request, version):
        """From Kafka 2.1, a user who may not describe the cluster gets the groups that it may describe."""
        denied = "cluster" in self.denied
        error = 31 if denied and self.release < "2.1" else 14 if self.loads_groups else 0
        shown = {name: group for name, group in self._groups().items() if not (denied and group.denied)}
        rows = [PLAIN.string(name) + PLAIN.string(group.protocol) for name, group in shown.items()]
        return self._throttle() * (version >= 1) + number(error, 2) + PLAIN.array([] if error else rows)

    def _describe_groups(self, request, version):
        groups = self._groups()

        def member(partitions):
            assignment = number(0, 2) + PLAIN.partitions((partition, b"") for partition in partitions) + number(-1)
            return PLAIN.string("member") * 3 + number(0) + number(len(assignment)) + assignment

        def describe(name):
            group = groups[name]
            assigned = list(group.offsets if group.assigned is None else group.assigned)
            members = [member(assigned[i :: group.members]) for i in range(0 if group.denied else group.members)]
            words = [name, "Stable" if members else "Empty", group.protocol, "range"]
            return number(30 * group.denied, 2) + b"".join(map(PLAIN.string, words)) + PLAIN.array(members)

        return self._throttle() * (version >= 1) + PLAIN.array(map(describe, request.array(request.string)))

    def _group_offsets(self, request, version):
        group = self._brokers.groups[request.string()]
        assert request.partitions() is None
        commits = [] if group.denied else [each for each in group.offsets.items() if self._may_see(each[0][0])]
        rows = [(partition, number(_now(offset), 8) + PLAIN.string("") + number(0, 2)) for partition, offset in commits]
        return self._throttle() * (version >= 3) + PLAIN.partitions(rows) + number(30 * group.denied, 2)

    _HANDLERS = {  # noqa: RUF012
        VERSIONS: _versions,
        METADATA: _metadata,
        LOG_DIRS: _log_dirs,
        OFFSETS: _offsets,
        CONFIGS: _configs,
        MOVE_DIRS: _move_dirs,
        LIST_GROUPS: _list_groups,
        DESCRIBE_GROUPS: _describe_groups,
        OFFSET_FETCH: _group_offsets,
    }
