"""Made-up clusters with a sizes file, on which plans by load are made."""

import json

import pytest

from rig.loads import Load, bytes_copied, carried, heavy_tailed, write_sizes
from rig.placement import by_topic, even_placement, in_racks, read_reassignment
from support.balance import outside_bands
from support.made_up import snapshot

GB = 10**9
SHAPES = {"200x30": (200, 30, 30, 36), "60x20": (60, 20, 9, 12), "60x12": (60, 12, 6, 9)}


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


class Loaded:
    """A cluster with its sizes file."""

    def __init__(self, zkadmin, live, before, loads):
        self.zkadmin, self.live, self.before, self.loads = zkadmin, live, before, loads
        self.sizes = zkadmin.directory / "sizes.json"
        write_sizes(self.sizes, before, loads)

    def run(self, command, *options, placement=None, states=False):
        path = snapshot(self.zkadmin.directory, self.live, by_topic(placement or self.before), states=states)
        return self.zkadmin(command, "--snapshot", path, "--sizes", self.sizes, *options)

    def plan(self, *options, placement=None):
        """The whole placement after the plan."""
        moves = read_reassignment(self.run("plan", *options, placement=placement).expect(0).out)
        return (placement or self.before) | moves

    def settle(self, *options):
        """The same, having checked that it is legal and that planning again finds nothing to do."""
        after = self.plan(*options)
        assert self.plan(*options, placement=after) == after
        racks = len(set(self.live.values()))
        for key, replicas in after.items():
            assert len(set(replicas)) == len(replicas) == len(self.before[key])
            assert len({self.live[broker] for broker in replicas}) == min(racks, len(replicas))
        return after

    def measure(self, placement, loads=None):
        """The same cluster after a plan, or with other loads."""
        return Loaded(self.zkadmin, self.live, placement, loads or self.loads)

    def edit_sizes(self, edit):
        """Calls edit(broker, log directory) on the file."""
        report = json.loads(self.sizes.read_text())
        for broker in report["brokers"]:
            edit(broker["broker"], broker["logDirs"][0])
        self.sizes.write_text(json.dumps(report))

    def summary(self, *options, **more):
        return self.run("plan", "--json", "-o", "plan.json", *options, **more).expect(0).json

    def findings(self, *options, **more):
        found = self.run("check", "--json", *options, states=True, **more).json["findings"]
        return {finding["id"] for finding in found}

    def copied(self, after):
        return bytes_copied(self.before, after, self.loads)

    def outside(self, after, **settings):
        return outside_bands(after, self.loads, self.live, **settings)

    def carried(self, after, measure):
        return carried(after, self.loads, self.live)[measure]


def grown(zkadmin, shape="60x12", seed=0):
    topics, partitions, old, new = SHAPES[shape]
    before = even_placement(topics, partitions, 3, old, 3, seed)
    return Loaded(zkadmin, in_racks(new, 3), before, heavy_tailed(before, seed))


def tiny(zkadmin, brokers, rows):
    """One topic for each of the rows (replicas, gigabytes, and bytes in)."""
    before = {(f"t{n}", 0): row[0] for n, row in enumerate(rows)}
    loads = {(f"t{n}", 0): Load(row[1] * GB, sum(row[2:]), 0) for n, row in enumerate(rows)}
    return Loaded(zkadmin, in_racks(brokers, 0), before, loads)
