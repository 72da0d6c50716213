"""How long the requests of a run take, if each broker sends and receives at the throttle and a batch lasts as long as
its busiest broker."""

import json
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Replay:
    """Kafka's controller, as far as leaders and copies go. Times are in bytes at the throttle."""

    replicas: dict
    sizes: dict
    leaders: dict = field(init=False)
    received: Counter = field(default_factory=Counter)
    sent: Counter = field(default_factory=Counter)
    time: int = 0
    batches: int = 0
    leader_changes: int = 0

    def __post_init__(self):
        self.replicas = dict(self.replicas)
        self.leaders = {partition: replicas[0] for partition, replicas in self.replicas.items()}

    def reassign(self, targets):
        received, sent = Counter(), Counter()
        for partition, target in targets.items():
            for broker in set(target) - set(self.replicas[partition]):
                received[broker] += self.sizes[partition]
                sent[self.leaders[partition]] += self.sizes[partition]
            self.replicas[partition] = target
            if self.leaders[partition] not in target:
                self.elect(partition)
        self.received += received
        self.sent += sent
        self.time += max([0, *received.values(), *sent.values()])
        self.batches += bool(received)

    def elect(self, partition):
        self.leader_changes += self.leaders[partition] != self.replicas[partition][0]
        self.leaders[partition] = self.replicas[partition][0]

    def follow(self, dry_run):
        """The JSON of a `--dry-run`."""
        for write in (write for transaction in dry_run["transactions"] for write in transaction["writes"]):
            if write["op"] != "create" or not write["path"].startswith("/admin/"):
                continue
            rows = json.loads(write["content"])["partitions"]
            if write["path"] == "/admin/reassign_partitions":
                self.reassign({(row["topic"], row["partition"]): row["replicas"] for row in rows})
            else:
                for row in rows:
                    self.elect((row["topic"], row["partition"]))
        return self

    @property
    def slowdown(self):
        """Over the time that the busiest target needs."""
        return self.time / max(self.received.values())
