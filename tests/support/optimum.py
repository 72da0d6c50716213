"""The planner's objectives as linear programs for scipy, which share nothing with the planner's own search.

Their matrices are those of network flows, so each optimum is a whole number.
"""

from collections import Counter, defaultdict

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array


class Program:
    def __init__(self):
        self.bounds, self.entries, self.totals = [], [], []
        self.costs = defaultdict(dict)

    def variable(self, low=0, high=1, **costs):
        self.bounds.append((low, high))
        for objective, cost in costs.items():
            self.costs[objective][len(self.bounds) - 1] = cost
        return len(self.bounds) - 1

    def equate(self, added, subtracted=(), total=0):
        row = len(self.totals)
        self.entries += [(1, row, column) for column in added] + [(-1, row, column) for column in subtracted]
        self.totals.append(total)

    def square(self, variables, objective):
        """Charges the square of their sum, as 1 + 3 + 5 + ..."""
        self.equate(variables, [self.variable(**{objective: 2 * n + 1}) for n in range(len(variables))])

    def minimise(self, objectives):
        """Each in turn. Variables with a reduced cost are fixed, which leaves exactly the optimal solutions."""
        values, rows, columns = zip(*self.entries, strict=True)
        matrix = coo_array((values, (rows, columns)), shape=(len(self.totals), len(self.bounds)))
        bounds, optima = np.array(self.bounds, dtype=float), {}
        for objective in objectives:
            costs = np.zeros(len(bounds))
            costs[list(self.costs[objective])] = list(self.costs[objective].values())
            result = linprog(costs, A_eq=matrix, b_eq=self.totals, bounds=bounds, method="highs-ds")
            assert result.success, result.message
            optima[objective] = round(result.fun)
            settled = np.abs(result.lower.marginals + result.upper.marginals) > 1e-6
            bounds[settled] = np.round(result.x[settled])[:, None]
        return optima


def rack_limits(racks, factor):
    """{rack: (fewest, most)} replicas of one partition, when racks are filled like vessels of water."""
    sizes = Counter(racks.values())
    level = max(n for n in range(factor + 1) if sum(min(size, n) for size in sizes.values()) <= factor)
    return {rack: (min(size, level), min(size, level + 1)) for rack, size in sizes.items()}


def best_placement(before, racks, factors, objectives, all_racks=None):
    """`before` is {(topic, number): replicas}, `racks` {target broker: rack}, `factors` {partition: wanted}."""
    program = Program()
    on_broker, in_cell = defaultdict(list), defaultdict(list)
    for partition, replicas in before.items():
        source = (all_racks or racks).get(replicas[0])
        holds = {
            b: program.variable(
                copies=int(b not in replicas),
                removed=-int(b == replicas[0]),
                crossings=int(b not in replicas and racks[b] != source),
            )
            for b in racks
        }
        program.equate(holds.values(), total=factors[partition])
        for rack, limits in rack_limits(racks, factors[partition]).items():
            program.equate([holds[b] for b in racks if racks[b] == rack], [program.variable(*limits)])
        for broker, variable in holds.items():
            on_broker[broker].append(variable)
            in_cell[partition[0], broker].append(variable)
    for variables in on_broker.values():
        program.square(variables, "squares")
    for variables in in_cell.values():
        program.square(variables, "topic_squares")
    optima = program.minimise(objectives)
    return optima | {"removed": len(before) + optima["removed"]}


def best_leaders(before, after, even_topics=False):
    """On the replica sets of `after`."""
    program = Program()
    on_broker, in_cell = defaultdict(list), defaultdict(list)
    for partition, replicas in after.items():
        leads = {b: program.variable(leader_changes=int(b != before[partition][0])) for b in replicas}
        program.equate(leads.values(), total=1)
        for broker, variable in leads.items():
            on_broker[broker].append(variable)
            in_cell[partition[0], broker].append(variable)
    for variables in on_broker.values():
        program.square(variables, "leader_squares")
    for variables in in_cell.values():
        program.square(variables, "topic_leader_squares")
    return program.minimise(["leader_squares", *["topic_leader_squares"] * even_topics, "leader_changes"])
