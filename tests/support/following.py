"""An operator who does what a remedy says, word for word and in its order, and thinks of nothing else.

Each alternative is taken, one after the other. Told to start a broker whose data is lost, the operator starts it empty,
unless the remedy rules that out. A risky word that no step below knows fails the test, so new advice needs a new step.
"""

import re
from collections import Counter

from support.cluster import state_path
from support.remedies import ONLY_LOOKS, ONLY_NAMED, paste

RISKY = re.compile(r"\b(start|restart|stop|replace|repair|delete|remove|shorten|lower|drain|put back|wipe)\b", re.I)
IDS = r"(?:brokers? [\d,]+(?: \(\d+ partitions?\))?(?:, )?)+"
BAD_INPUT = 2
STEPS = []


def step(pattern):
    def register(action):
        STEPS.append((re.compile(pattern), action))
        return action

    return register


def ids_in(text):
    return [int(each) for group in re.findall(r"brokers? ([\d,]+)", text) for each in group.split(",") if each]


class Operator:
    def __init__(self, zkadmin, cluster, brokers, logs, *, snapshot, served, by_hand):
        """`snapshot` and `served` are {path: data}: as saved some time ago, and as the brokers remember it."""
        self.zkadmin, self.cluster, self.brokers, self.logs = zkadmin, cluster, brokers, logs
        self.snapshot, self.served, self.by_hand = snapshot, served, by_hand
        self.message = ""
        self._held_up = self._gave_up = False

    def follow(self, finding):
        self.message, rest = finding["message"], finding["remedy"]
        self._held_up = self._gave_up = False
        while not self._gave_up:
            matches = [(match, action) for pattern, action in STEPS if (match := pattern.search(rest))]
            match, action = min(matches, key=lambda each: each[0].start(), default=(None, None))
            assert not RISKY.search(rest[: match.start()] if match else rest), f"no step knows this advice: {rest}"
            if not match:
                return
            action(self, *match.groups())
            self.logs.apply_retention()
            rest = rest[match.end() :]

    def bring_back(self, broker):
        if broker not in self.cluster.brokers and broker in {each.id for each in self.brokers}:
            self.logs.lost_brokers.discard(broker)
            self.cluster.revive_broker(broker)
            for partition in self.cluster.assignment():
                self.logs.replicate(partition)

    def _restart(self, broker):
        if broker in self.cluster.brokers:
            self.cluster.kill_broker(broker)
            self.bring_back(broker)

    def _leaderless(self):
        deleting = self.cluster.children("/admin/delete_topics")
        states = {p: self.cluster.state(p) for p in self.cluster.assignment() if p[0] not in deleting}
        return [p for p, state in states.items() if state and state["leader"] == -1]

    def _elect_without_states(self):
        """The first running replica leads, and all that run count as in sync."""
        for partition, replicas in self.cluster.assignment().items():
            running = [broker for broker in replicas if self.cluster.is_online(partition, broker)]
            if running and not self.cluster.exists(state_path(partition)):
                state = {"controller_epoch": 1, "leader": running[0], "version": 1, "leader_epoch": 0, "isr": running}
                self.cluster.put(state_path(partition), state)

    @step(r"`([^`]+)`")
    def _run(self, command):
        if (
            ONLY_LOOKS.match(command) or command == ONLY_NAMED or command.startswith("kafka-configs.sh")
        ):  # which needs real brokers
            return
        result = paste(self.zkadmin, command)
        assert result.code != BAD_INPUT, result.text
        if "elect --controller" in command and result.code == 0:
            self._elect_without_states()
        if "elect --unclean" in command:
            if "--allow-data-loss" in result.text:  # for the messages that only the lost replica had
                result = paste(self.zkadmin, f"{command} --allow-data-loss")
            self._held_up = result.code != 0
            for broker in sorted(self.cluster.brokers):
                self.cluster.catch_up(broker)

    @step(r"hold an unclean election with kafka-leader-election.sh.*? has the largest log")
    def _elect_with_kafkas_tool(self):
        for partition in self._leaderless():
            _, leader = max((self.logs.held(partition, broker), broker) for broker in self.cluster.replicas(partition))
            self.cluster.write_state(partition, leader, [leader], "election")

    @step(r"wait until another replica leads")
    def _wait_for_leaders(self):
        self._held_up = bool(self._leaderless())

    @step(r"check again for the rest")
    def _check_again(self):
        self._held_up = True

    @step(r"Only then")
    def _go_on_if_that_worked(self):
        self._gave_up = self._held_up

    @step(rf"start ({IDS})( only with (?:its|their) data)?")
    def _start(self, named, only_with_data):
        for broker in ids_in(named):
            if not (only_with_data and broker in self.logs.lost_brokers):
                self.bring_back(broker)

    @step(r"start the brokers( that have their data)?")
    def _start_all(self, only_with_data):
        self._start(f"brokers {','.join(str(each.id) for each in self.brokers)}", only_with_data)

    @step(r"(?:start|start it, or) (?:a new|an empty) broker with the same broker.id(?:, and stop it)?")
    def _start_empty(self):
        for broker in sorted(self.logs.lost_brokers):
            self.bring_back(broker)

    @step(r"(?:repair or replace the disk|replace the disk|repair it|repair the disk),? and restart")
    def _replace_disks(self):
        for broker in self.brokers:
            for disk in broker.disks.values():
                disk.failed = False
            self.cluster.repair_disk(broker.id)

    @step(r"list the replica with the largest log first(?: \(([^)]*)\))?")
    def _put_the_largest_first(self, named):
        for topic, number, broker in re.findall(r"(\S+)-(\d+): broker (\d+)", named or ""):
            znode = self.cluster.get_json(f"/brokers/topics/{topic}")
            znode["partitions"][number].sort(key=lambda replica, first=int(broker): replica != first)
            self.cluster.put(f"/brokers/topics/{topic}", znode)

    @step(r"list each broker only once|lower min.insync.replicas of these topics")
    def _edit_by_hand(self):
        self.by_hand()

    @step(r"put back the data that a snapshot shows(.*? that the brokers still serve)?")
    def _put_back(self, as_served):
        for path, data in (self.served if as_served else self.snapshot).items():
            if f"{path} (" in self.message:
                self.cluster.put(path, data)

    @step(r"stop broker (\d+).*?, (delete|move) these directories[^,]*, and start it")
    def _clear_strays(self, broker, verb):
        for partition in self.logs.strays(int(broker)):
            if verb == "move":
                self.logs.set_aside[partition] = self.logs.held(partition, int(broker))
            self.logs.delete(partition, int(broker))

    @step(r"copy aside the strays [^(]*\(([^)]*)\)")
    def _copy_strays(self, named):
        for topic, number, broker in re.findall(r"(\S+)-(\d+) on broker (\d+)", named):
            self.logs.set_aside[topic, int(number)] = self.logs.held((topic, int(number)), int(broker))

    @step(rf"set (\S+)=(\S+), the safest of these values, on ({IDS})")
    def _set_on(self, key, value, named):
        for broker in ids_in(named):
            self.cluster.set_config(f"brokers/{broker}", self.cluster.config(f"brokers/{broker}") | {key: value})

    @step(r"remove it there with")
    def _remove_dynamic_settings(self):
        for broker in self.brokers:
            self.cluster.set_config(f"brokers/{broker.id}", {})

    @step(r"give it one value")
    def _take_the_usual_value(self):
        key = re.search(r"disagree on (\S+):", self.message)[1]
        [(usual, _)] = Counter(broker.settings[key] for broker in self.brokers).most_common(1)
        for broker in self.brokers:
            broker.settings[key] = usual

    @step(r"shorten retention")
    def _shorten_retention(self):
        for broker in self.brokers:
            broker.settings["log.retention.ms"] = "1"

    @step(r"restart (?:each again|them one at a time|those brokers|the brokers that changed|that broker in|it in)")
    def _roll(self):
        for broker in sorted(self.cluster.brokers):
            self._restart(broker)

    @step(r"bring the disk back with its data, and restart (?:the|that) broker")  # the data is lost
    @step(r"do not restart or stop any broker.*? Put the znodes back with")
    @step(r"do not restart the controller|a recent restart|cannot repair|could delete messages or stop clients")
    @step(r"remove it with|lower min.insync.replicas|Delete a broker's znode only if no broker with that id is running")
    @step(r"or delete it, with kafka-configs.sh|remove the dynamic one|remove it from each broker|remove its znode")
    @step(r"replace it with|(?:remove it, and )?replace the controller")
    @step(r"restart brokers? [\d,]+ in KRaft mode|they stop working")
    def _nothing_that_touches_a_log(self):
        pass
