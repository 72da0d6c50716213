"""Records what the controller does to a topic, each event with the ZooKeeper transaction that made it."""

import json
from functools import partial


class History:
    """Used as a context manager. The lists hold (zxid, partition, broker)."""

    def __init__(self, kafka, topic):
        self.replicas_added, self.replicas_synced, self.leaders_changed = [], [], []
        self._kafka, self._path = kafka, f"/brokers/topics/{topic}"
        self._replicas = kafka.assignment(topic)
        self._states = kafka.states(topic)
        self._recording = True

    def __enter__(self):
        self._kafka.zk.DataWatch(self._path, self._on_topic)
        for partition in self._states:
            self._kafka.zk.DataWatch(f"{self._path}/partitions/{partition}/state", partial(self._on_state, partition))
        return self

    def __exit__(self, *_):
        self._recording = False

    def _on_topic(self, data, stat, _event):
        if self._recording:
            for key, replicas in json.loads(data)["partitions"].items():
                partition = int(key)
                self.replicas_added += [(stat.mzxid, partition, n) for n in {*replicas} - {*self._replicas[partition]}]
                self._replicas[partition] = replicas
        return self._recording

    def _on_state(self, partition, data, stat, _event):
        if self._recording:
            state, before = json.loads(data), self._states[partition]
            self.replicas_synced += [(stat.mzxid, partition, n) for n in set(state["isr"]) - before.isr]
            if state["leader"] != before.leader:
                self.leaders_changed.append((stat.mzxid, partition, state["leader"]))
            self._states[partition] = before._replace(leader=state["leader"], isr=set(state["isr"]))
        return self._recording
