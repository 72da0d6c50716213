"""A scripted Kafka controller, and the replication that it waits for, in a thread of the test."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass

from kazoo.exceptions import ConnectionLoss

from rig import wait_until
from support.cluster import ELECTION, ISR_NOTICES, NEW, REQUEST
from support.program import reassignment_json
from support.reign import Reign, read_request

DEPOSED_WRITE_INTERVAL = 0.2


@dataclass
class Batch:
    """A request, and the cluster as the controller found it."""

    targets: dict
    before: dict
    leaders: dict
    configs: dict
    size: int
    time: float

    @property
    def copies(self):
        """[(partition, broker)] for each new replica."""
        return [(p, b) for p, target in self.targets.items() for b in target if b not in (self.before[p] or [])]


class Controller:
    """Acts on requests and elections, and lets new replicas catch up at once unless told otherwise."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.batches = []  # every request that was read
        self.elections = []  # the partitions of every preferred election
        self.lost = []  # partitions whose last in-sync copy was deleted
        self.downtime = []  # partitions that a request took offline, or from writable to below their minimum ISR
        self.dropped = 0  # requests deleted unread

        self.allows_downtime = False  # True: `downtime` does not fail the test
        self.copy_time = 0  # seconds that a new replica takes to catch up
        self.drop_requests = 0  # how many more requests to delete unread
        self.deletes_twice = False  # Kafka 2.0 to 2.3: after a batch that ends at once, the next is lost
        self.deaf = False  # notices no request or election, until the next controller takes over
        self.finishes = True  # False: it has not got round to the moves that have caught up
        self.electable = True  # False: nobody takes the place of a deposed controller
        self.rereads_states = False  # True: a new one elects a leader from the ISR wherever there is none
        self.writes_when_deposed = False  # before Kafka 2.1: the copies end just then, and it goes on finishing them

        self._held = lambda partition: False
        self._behind = {}  # partition: when its copy began
        self._reign = self._deposed = self._term = self._failure = None
        self._next_deposed_write = 0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping = True
        self.cluster.changed.set()
        self._thread.join()
        if self._failure:
            raise self._failure

    def hold(self, *names):
        """New replicas stop catching up: those of the named topics or partitions, or all."""
        with self.cluster.lock:
            self._held = lambda partition: not names or partition in names or partition[0] in names

    def release(self):
        with self.acting():
            self._held = lambda partition: False

    @contextlib.contextmanager
    def acting(self):
        """Keeps the controller still during the block; it has reacted by the time the block is left."""
        with self.cluster.lock:
            self._step()
            yield
            self._step()
        self.cluster.changed.set()

    def submit(self, moves):
        """Another tool writes a request."""
        with self.acting():
            self.cluster.zk.create(REQUEST, reassignment_json(moves).encode())

    def submit_through_api(self, moves):
        """From Kafka 2.4: a move with no request znode."""
        assert self.cluster.era == NEW
        with self.acting():
            if request := read_request(self.cluster.get(REQUEST)):
                self._reign.write_request({p: target for p, target in request.items() if p not in moves})
            for partition, target in moves.items():
                self._reign.replicas(partition)
                self._reign.start(partition, target)
                self._behind[partition] = time.monotonic()

    def fail_over(self):
        with self.acting():
            self.cluster.elect_controller()

    @property
    def moving(self):
        """{partition: target} in the controller's memory."""
        with self.cluster.lock:
            return dict(self._reign.moving) if self._reign else {}

    def wait_until_idle(self):
        wait_until(lambda: not self.cluster.exists(REQUEST) and not self.moving, "the controller to finish")

    def _run(self):
        while not self._stopping:
            self.cluster.changed.clear()
            try:
                with self.cluster.lock:
                    self._step()
            except ConnectionLoss:
                self.cluster.changed.set()
            except Exception as failure:  # `stop` raises it in the test's own thread
                self._failure = failure
                return
            self.cluster.changed.wait(0.05 if self._deposed or (self.copy_time and self._behind) else 1)

    def _wake(self, _event):
        self.cluster.changed.set()

    def _watch(self, path):
        return self.cluster.retry(self.cluster.zk.exists, path, self._wake)

    def _step(self):
        self._follow_elections()
        self._write_though_deposed()
        if self._reign:
            self._follow_topics()
            self._take_request()
            self._replicate()
            for partition in list(self._reign.moving):
                if self.finishes and self._reign.can_finish(partition):
                    self._reign.finish(partition)
            self._elect_leaders()
            if self._watch(REQUEST) and self._reign.watching and not self.deaf:
                self.cluster.changed.set()

    def _follow_elections(self):
        office = self._watch("/controller")
        if office and office.czxid == self._term:
            return
        if self._reign and self.writes_when_deposed:
            self._deposed, self.writes_when_deposed = self._reign, False
            self._held = lambda partition: False
            self._replicate()
        if self._reign:
            self._reign, self.deaf = None, False
        if not office and self.electable and self.cluster.brokers:
            self.cluster.elect_controller()
            office = self._watch("/controller")
        if office:
            self._term, self._reign = office.czxid, Reign(self.cluster, self.lost, self.downtime)
            self.cluster.deleted_topics.clear()
            for notice in self.cluster.children(ISR_NOTICES):
                self.cluster.delete(f"{ISR_NOTICES}/{notice}")
            if self.rereads_states:
                self._elect_where_leaderless()

    def _elect_where_leaderless(self):
        for partition, replicas in self.cluster.assignment().items():
            state = self.cluster.known_state(partition)
            leader = self.cluster.first_in_sync(partition, replicas, state["isr"])
            if state["leader"] == -1 and leader != -1:
                self.cluster.write_state(partition, leader, state["isr"], "failover")

    def _write_though_deposed(self):
        if self._deposed and time.monotonic() >= self._next_deposed_write:
            self._next_deposed_write = time.monotonic() + DEPOSED_WRITE_INTERVAL
            if ready := next(filter(self._deposed.can_finish, self._deposed.moving), None):
                self._deposed.finish(ready)
            else:
                self._deposed = None

    def _follow_topics(self):
        while self.cluster.deleted_topics:
            self._reign.forget_topic(self.cluster.deleted_topics.pop())
        while self.cluster.edited_topics:
            self._reign.read_topic(self.cluster.edited_topics.pop())

    def _take_request(self):
        if not self._watch(REQUEST) or not self._reign.watching or self.deaf:
            return
        if self.drop_requests:
            self.drop_requests -= 1
            self.dropped += 1
            self.cluster.delete(REQUEST)
            return
        data = self.cluster.get(REQUEST)
        targets = read_request(data)
        before = {partition: self._reign.replicas(partition) for partition in targets}
        leaders = {partition: (self.cluster.known_state(partition) or {}).get("leader") for partition in targets}
        configs = self.cluster.readable_configs()
        self.batches.append(Batch(targets, before, leaders, configs, len(data or ""), time.monotonic()))
        self._behind |= dict.fromkeys(targets, time.monotonic())
        self._reign.accept(targets)
        if self.deletes_twice and not self._reign.moving:
            self.drop_requests = 1

    def _replicate(self):
        for partition, since in list(self._behind.items()):
            if self._held(partition) or time.monotonic() < since + self.copy_time:
                continue
            replicas, state = self._reign.replicas(partition), self.cluster.known_state(partition)
            missing = [replica for replica in replicas if replica not in state["isr"]] if replicas and state else []
            able = [r for r in missing if self.cluster.can_catch_up(partition, r)]
            if able and state["leader"] != -1:
                self.cluster.write_state(partition, state["leader"], state["isr"] + able, "fetch")
            if not missing:
                del self._behind[partition]

    def _elect_leaders(self):
        """The znode goes whether or not the election worked. In mid-move, the union's first member wins."""
        if not self._watch(ELECTION) or self.deaf:
            return
        partitions = [(row["topic"], row["partition"]) for row in json.loads(self.cluster.get(ELECTION))["partitions"]]
        self.elections.append(partitions)
        for partition in partitions:
            replicas, state = self._reign.replicas(partition), self.cluster.known_state(partition)
            if not replicas or not state:
                continue
            if self.cluster.first_in_sync(partition, replicas[:1], state["isr"]) not in (-1, state["leader"]):
                self.cluster.write_state(partition, replicas[0], state["isr"], "election")
        self.cluster.delete(ELECTION)
        self.cluster.changed.set()
