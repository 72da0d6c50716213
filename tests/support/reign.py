"""How one Kafka controller treats reassignments, from its election to its fall, in either era.

Like the real one it validates nothing, and writes znodes from its own memory whatever they hold.
"""

import json
from dataclasses import dataclass, field

from support.cluster import NEW, OLD, REQUEST
from support.program import parse_reassignment, reassignment_json


@dataclass
class Assignment:
    replicas: list
    adding: list = field(default_factory=list)
    removing: list = field(default_factory=list)


def read_request(data):
    """{partition: target}. Kafka takes a request with broken JSON or an unknown key for an empty one."""
    try:
        request = json.loads(data)
        if set(request) - {"version", "partitions"} or any(len(row) != 3 for row in request["partitions"]):
            return {}
        return parse_reassignment(data)
    except (ValueError, KeyError, TypeError):
        return {}


def scala_set(brokers):
    """The order of a Scala Set: as inserted up to four members, and by hash from five."""

    def place_in_trie(value):
        value = (value + ~(value << 9)) & 0xFFFFFFFF
        value ^= value >> 14
        value = (value + (value << 4)) & 0xFFFFFFFF
        value ^= value >> 10
        return [(value >> shift) & 31 for shift in range(0, 32, 5)]

    members = _distinct(brokers)
    return members if len(members) < 5 else sorted(members, key=place_in_trie)


class Reign:
    def __init__(self, cluster, lost, downtime):
        self.cluster = cluster
        self.lost = lost
        self.downtime = downtime
        self._was_writable = {}  # partition: whether it was when its move began
        self.moving = {}  # partition: target
        self.orphans = set()  # moving partitions whose topic was deleted: they never finish
        self.watching = True  # the watch on the request fires once, and is set again only after our own delete
        self._znodes = {}
        self._assignments = {}
        for topic in cluster.children("/brokers/topics"):
            self.read_topic(topic)
        for partition, assignment in self._assignments.items():
            if assignment.adding or assignment.removing:
                self.moving[partition] = _without(assignment.replicas, assignment.removing)

    def read_topic(self, topic):
        try:
            znode = self.cluster.get_json(f"/brokers/topics/{topic}")
            for number, replicas in znode["partitions"].items():
                marks = (znode.get(key, {}).get(number, []) for key in ("adding_replicas", "removing_replicas"))
                self._assignments[topic, int(number)] = Assignment(replicas, *marks)
            self._znodes[topic] = znode
        except (ValueError, KeyError, TypeError, AttributeError):
            pass  # missing or garbled: the controller does not know this topic

    def forget_topic(self, topic):
        self._znodes.pop(topic, None)
        self._assignments = {p: assignment for p, assignment in self._assignments.items() if p[0] != topic}
        self.orphans |= {partition for partition in self.moving if partition[0] == topic}

    def replicas(self, partition):
        if partition[0] not in self._znodes:
            self.read_topic(partition[0])
        return self._assignments[partition].replicas if partition in self._assignments else None

    def accept(self, request):
        """Starts what the request asks for. An empty or garbled one just stays where it is."""
        self.watching = False
        deleting = self.cluster.children("/admin/delete_topics")
        dropped = {p: target for p, target in request.items() if p[0] in deleting or self._drops(p, target)}
        self.moving |= {partition: target for partition, target in request.items() if partition not in dropped}
        if dropped:
            self._shrink_request(dropped)
        for partition, target in request.items():
            if partition not in dropped:
                self.start(partition, target)

    def _drops(self, partition, target):
        replicas = self.replicas(partition)
        if not self.cluster.known_state(partition):
            return True
        return replicas is None or (self.cluster.era == OLD and replicas == target)

    def start(self, partition, target):
        self.moving[partition] = target
        self._was_writable[partition] = self.cluster.is_writable(partition)
        current = self._assignments[partition]
        if self.cluster.era == NEW:
            original = _without(current.replicas, current.adding)
            union = _distinct(target + original)
            self._write(partition, Assignment(union, _without(union, original), _without(union, target)))
            self._keep_only(partition, union, current.replicas)
        elif not self.can_finish(partition):
            self._write(partition, Assignment(scala_set(target + current.replicas)))
            self._keep_only(partition, self.replicas(partition), current.replicas)
        if self.can_finish(partition):
            self.finish(partition)

    def can_finish(self, partition):
        if partition in self.orphans:
            return False
        assignment = self._assignments[partition]
        if self.cluster.era == NEW and not assignment.adding and not assignment.removing:
            return True  # a reorder or a revert: the ISR is not looked at
        return set(self.moving[partition]) <= set(self.cluster.known_state(partition)["isr"])

    def finish(self, partition):
        target = self.moving.pop(partition)
        final = _distinct(target) if self.cluster.era == NEW else target
        self._keep_only(partition, final, self.replicas(partition))
        self._write(partition, Assignment(final))
        self._shrink_request({partition: final})

    def _keep_only(self, partition, replicas, earlier):
        """Deletes every other copy, and raises the leader epoch."""
        state = self.cluster.known_state(partition)
        isr = [member for member in state["isr"] if member in replicas]
        only_on_failed_disks = all((partition, member) in self.cluster.failed for member in isr)
        deletes_bytes = any(self.cluster.is_online(partition, other) for other in _without(earlier, replicas))
        if (not isr or (only_on_failed_disks and deletes_bytes)) and partition not in self.lost:
            self.lost.append(partition)
        keeps_leader = state["leader"] in replicas and state["leader"] in self.cluster.brokers
        leader = state["leader"] if keeps_leader else self.cluster.first_in_sync(partition, replicas, isr)
        was_writable = self._was_writable.get(partition, True) and self.cluster.is_writable(partition)
        self.cluster.write_state(partition, leader, isr or state["isr"][-1:], "move")
        went_offline = leader == -1 and self.cluster.is_online(partition, state["leader"])
        if went_offline or (was_writable and not self.cluster.is_writable(partition)):
            self.downtime.append(partition)

    def _write(self, partition, assignment):
        topic = partition[0]
        self._assignments[partition] = assignment
        rows = {str(number): row for (name, number), row in self._assignments.items() if name == topic}
        znode = {key: value for key, value in self._znodes[topic].items() if key in ("version", "topic_id")}
        znode["partitions"] = {number: row.replicas for number, row in rows.items()}
        if self.cluster.era == NEW:
            znode["adding_replicas"] = {number: row.adding for number, row in rows.items() if row.adding}
            znode["removing_replicas"] = {number: row.removing for number, row in rows.items() if row.removing}
        self.cluster.put(f"/brokers/topics/{topic}", znode)

    def _shrink_request(self, ended):
        if self.cluster.era == OLD:
            self.write_request(self.moving)
        elif self.cluster.exists(REQUEST):
            request = read_request(self.cluster.get(REQUEST))
            self.write_request({p: target for p, target in request.items() if ended.get(p) != target})

    def write_request(self, remaining):
        if remaining:
            self.cluster.put(REQUEST, reassignment_json(remaining))
        else:
            self.cluster.delete(REQUEST)
            self.watching = True


def _distinct(brokers):
    return list(dict.fromkeys(brokers))


def _without(brokers, others):
    return [broker for broker in brokers if broker not in others]
