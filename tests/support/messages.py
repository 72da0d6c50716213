"""Which replica holds how many messages, and what Kafka does to them. The scripted brokers report these logs."""

import json
import re

from support.brokers import MESSAGE_BYTES

IN_SYNC, BEHIND = 1010, 1000  # messages
AGE_MS = 10_000  # of each message: a retention below this deletes it


class Logs:
    """From its creation on it follows each change that the scripted controller makes.

    Like Kafka it trusts the ISR: whoever leads has the truth, even with an empty log, and the followers cut theirs.
    """

    def __init__(self, cluster, brokers, *, intact=(), held=None):
        """A failed disk has lost its data, and so has a broker that is down, unless it is `intact`.

        `held` is {(partition, broker): messages}, for strays and for replicas that differ from the rule.
        """
        self.cluster, self._brokers = cluster, {broker.id: broker for broker in brokers}
        self.lost_brokers = set(self._brokers) - cluster.brokers - set(intact)
        self.set_aside = {}  # {partition: messages} that were moved out of a log directory
        self._assigned = cluster.assignment()
        self._put, cluster.put = cluster.put, self._put_and_follow
        for partition, replicas in self._assigned.items():
            for broker in set(replicas) & set(self._brokers):
                self._set(partition, broker, IN_SYNC if broker in self._state(partition)["isr"] else BEHIND)
        for (partition, broker), count in (held or {}).items():
            self._set(partition, broker, count)
        for partition, broker in self._copies():
            if broker in self.lost_brokers or (partition, broker) in cluster.failed:
                self._set(partition, broker, 0)

    def held(self, partition, broker):
        return self._brokers[broker].sizes.get(partition, 0) // MESSAGE_BYTES if broker in self._brokers else 0

    def surviving(self):
        """{partition: messages of its best copy}"""
        best = dict(self.set_aside)
        for partition, broker in self._copies():
            best[partition] = max(best.get(partition, 0), self.held(partition, broker))
        return best

    def strays(self, broker):
        return [p for p, holder in self._copies() if holder == broker and broker not in self._assigned.get(p, [])]

    def delete(self, partition, broker):
        self._brokers[broker].sizes.pop(partition, None)

    def apply_retention(self):
        configs = self.cluster.readable_configs()
        for partition, broker in self._copies():
            settings = self._brokers[broker].settings | configs.get(f"brokers/{broker}", {})
            retention = configs.get(f"topics/{partition[0]}", {}).get("retention.ms", settings["log.retention.ms"])
            if 0 <= int(retention) < AGE_MS:
                self._set(partition, broker, 0)

    def _copies(self):
        return [(partition, broker.id) for broker in self._brokers.values() for partition in list(broker.sizes)]

    def _set(self, partition, broker, count):
        if broker in self._brokers:
            self._brokers[broker].sizes[partition] = count * MESSAGE_BYTES

    def _state(self, partition):
        try:
            return self.cluster.state(partition) or {"isr": []}
        except ValueError:
            return {"isr": []}

    def _put_and_follow(self, path, value=None):
        self._put(path, value)
        if match := re.fullmatch(r"/brokers/topics/([^/]+)/partitions/(\d+)/state", path):
            self.replicate((match[1], int(match[2])))
        elif match := re.fullmatch(r"/brokers/topics/([^/]+)", path):
            for number, replicas in json.loads(self.cluster.get(path))["partitions"].items():
                self._reassign((match[1], int(number)), replicas)

    def _reassign(self, partition, replicas):
        """A broker that is down never hears that it should delete its copy."""
        for broker in set(self._assigned.get(partition, [])) - set(replicas):
            if broker in self._brokers and self.cluster.is_online(partition, broker):
                self.delete(partition, broker)
        self._assigned[partition] = replicas

    def replicate(self, partition):
        state = self._state(partition)
        if not self.cluster.is_online(partition, state.get("leader")):
            return
        led = self.held(partition, state["leader"])
        for broker in self._assigned.get(partition, []):
            if self.cluster.is_online(partition, broker):
                self._set(partition, broker, led if broker in state["isr"] else min(led, self.held(partition, broker)))
