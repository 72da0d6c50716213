"""`safe-to-stop`, `roll` and `elect --unclean` on real brokers."""

import contextlib
import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import KafkaError, Producer

from kafka.steps import LARGE, MIN_ISR, preferred_leaders
from rig import wait_until
from rig.kafka import PATIENCE, spread
from rig.kafka_clients import CLIENT, PRODUCER, Ledger
from support.restarts import Restarter

pytestmark = pytest.mark.soak

FOR_LACK_OF_REPLICAS = {KafkaError.NOT_ENOUGH_REPLICAS, KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND}


class OneTry(Ledger):
    """Sends each message once, since a retry would hide a refusal."""

    def __init__(self, cluster, acks="all"):
        super().__init__(cluster)
        self._acks = acks

    def _producer(self):
        once = {"acks": self._acks, "retries": 0, "message.timeout.ms": 20000}
        return Producer({"bootstrap.servers": self._cluster.bootstrap, **CLIENT, **PRODUCER, **once})

    @property
    def refusals(self):
        return [error for error in self._errors if error.code() in FOR_LACK_OF_REPLICAS]

    def write_one(self, topic):
        producer = self._producer()
        self._send(producer, topic, 0, 100)
        producer.flush(PATIENCE)

    @contextlib.contextmanager
    def writing(self, topic):
        partitions, producer, ending = list(self._cluster.assignment(topic)), self._producer(), threading.Event()

        def flow():
            for partition in itertools.cycle(partitions):
                if ending.wait(0.01):
                    return
                self._send(producer, topic, partition, 100)
                producer.poll(0)

        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(flow)
            try:
                wait_until(lambda: self.acknowledged, "a first message", PATIENCE)
                yield
            finally:
                ending.set()
                sending.result()
        producer.flush(PATIENCE)


def leader_of(kafka, topic):
    """None if there is none. After an old controller's death, a dead broker stays listed."""
    leader = kafka.leaders(topic)[0]
    return leader if leader in kafka.live_brokers() else None


def kill(kafka, broker, topic, isr):
    kafka.take_down(broker)
    wait_until(lambda: kafka.states(topic)[0].isr == isr, f"broker {broker} to leave the ISR", PATIENCE)


@pytest.mark.kafka("1.1.1", "3.9.2")
def test_roll_under_load(kafka, zkadmin, topic):
    placement, slow = spread(10, 3, [1, 2, 3, 4, 5]), f"{topic}-slow"
    kafka.create_topic(topic, placement, {MIN_ISR: "2"})
    kafka.create_topic(slow, {0: [1, 2, 3, 4, 5]}, {MIN_ISR: "4"})
    kill(kafka, 5, slow, {1, 2, 3, 4})
    Ledger(kafka).fill(slow, LARGE)
    kafka.set_config(f"topics/{slow}", {MIN_ISR: "4", "follower.replication.throttled.replicas": "*"})
    kafka.set_config("brokers/5", {"follower.replication.throttled.rate": "1000"})
    kafka.start_brokers(5)
    kafka.wait_for_placement(topic, placement)
    zkadmin("elect", "--yes").expect(0)
    leaders, controller = kafka.leaders(topic), kafka.controller()
    assert leaders == preferred_leaders(placement)

    def restart(n):
        broker = kafka.brokers[n]
        broker.shut_down()
        if len(restarter.brokers) == 3:
            first.kill()
        broker.launch()

    producer = OneTry(kafka)
    with Restarter(zkadmin.directory, restart) as restarter, producer.writing(topic):
        first = zkadmin.start("roll", "--yes", *restarter.command)
        first.wait_for(rf"waiting until broker \d can stop: {slow}-0 is not in sync on broker 5")
        time.sleep(2)
        assert restarter.brokers == []
        kafka.set_config("brokers/5", {})
        wait_until(lambda: not first.running, "the third broker to stop", 2 * PATIENCE, interval=0.2)
        assert len(restarter.brokers) == 3, first.text
        zkadmin("roll", "--yes", *restarter.command, timeout=2 * PATIENCE).expect(0, "going on", "complete")

    assert sorted(restarter.brokers) == [1, 2, 3, 4, 5]
    assert restarter.brokers[-1] == controller
    assert kafka.leaders(topic) == leaders
    assert all(state.isr == set(state.replicas) for state in kafka.states(topic).values())
    print(f"{len(producer.acknowledged)} acknowledged; other errors: {Counter(e.name() for e in producer._errors)}")
    assert producer.refusals == []
    assert len(producer.acknowledged) > 500
    producer.read_back()
    assert not kafka.zk.exists("/zkadmin/roll")


def write_to_the_leader_alone(kafka, topic, leader, followers):
    """Leaves the leader dead, with 200 messages that were never committed."""
    producer = OneTry(kafka, acks="1")._producer()
    producer.produce(topic, b"to connect", partition=0)
    producer.flush(PATIENCE)
    with contextlib.ExitStack() as freeze:
        for n in followers:
            freeze.enter_context(kafka.brokers[n].frozen())
        time.sleep(0.5)  # until their waiting fetches have been answered
        for _ in range(200):
            producer.produce(topic, bytes(1000), partition=0)
        assert producer.flush(5) == 0
        kafka.brokers[leader].kill()


@pytest.mark.kafka("0.10.2.2", "1.1.1", "3.9.2")
def test_a_no_is_right_and_an_unclean_election_keeps_the_most(kafka, zkadmin, topic, ledger):
    """Brokers 4, 5 and 3 die in turn, and only the first two come back."""
    strict, solo, forked = (f"{topic}-{suffix}" for suffix in ("strict", "solo", "forked"))
    placement = {0: [4, 5, 3]}
    for name, config in {topic: {}, forked: {}, strict: {MIN_ISR: "2"}}.items():
        kafka.create_topic(name, placement, config)
    if not kafka.release.at_least(0, 11):
        zkadmin.env["ZKADMIN_CONFIG"] = zkadmin.write_config("min-isr = 1")  # these brokers cannot tell it
    ledger.fill(topic, 100)
    ledger.fill(forked, 10)
    assert "assumed" not in zkadmin("safe-to-stop", 4).expect(0).text
    zkadmin("safe-to-stop", "4,5").expect(1, f"{strict}-0", "below its minimum ISR")
    write_to_the_leader_alone(kafka, forked, 4, [5, 3])
    kill(kafka, 4, strict, {3, 5})
    producer = OneTry(kafka)
    producer.write_one(strict)
    assert (len(producer.acknowledged), producer.refusals) == (1, [])
    ledger.fill(topic, 100)
    ledger.fill(forked, 10)

    waiting = zkadmin("safe-to-stop", 5, "--json").expect(4, "start broker 4").json
    assert [(row["topic"], row["effect"]) for row in waiting["not_yet_safe"]] == [(strict, "below-min-isr")]
    kafka.create_topic(solo, {0: [5]})
    never = zkadmin("safe-to-stop", 5, "--json").expect(1).json
    assert [(row["topic"], row["effect"]) for row in never["never_safe"]] == [(solo, "offline")]
    kill(kafka, 5, strict, {3})
    wait_until(lambda: leader_of(kafka, solo) is None, "the only replica to go offline", PATIENCE)
    wait_until(lambda: producer.write_one(strict) or producer.refusals, "a refused write", 60)
    assert len(producer.acknowledged) == 1

    Ledger(kafka).fill(topic, 50)
    kafka.take_down(3)
    kafka.start_brokers(4, 5)
    wait_until(lambda: kafka.leaders(solo) == {0: 5}, "the controller to meet the brokers", PATIENCE)
    by_epoch = kafka.release.at_least(2, 2)
    unclean = ("elect", "--unclean", "--topics", f"{topic},{forked}" if by_epoch else topic, "--yes")
    state, configs, epoch = f"/brokers/topics/{topic}/partitions/0/state", kafka.configs(), kafka.zk.get("/controller")
    before = kafka.zk.get(state)
    wait_until(lambda: "no other log has a higher" in zkadmin(*unclean).expect(1).out, "both logs to be served", 30)
    zkadmin(*unclean).expect(1, "--allow-data-loss", "from offset 200 on")
    assert (kafka.zk.get(state), kafka.zk.get("/controller"), leader_of(kafka, topic)) == (before, epoch, None)

    result = zkadmin(*unclean, "--allow-data-loss", "--json").expect(0).json
    chosen = {row["topic"]: (row["leader"], row["chosen_by"]) for row in result["leaderless"]}
    assert chosen == {topic: (5, "end-offset")} | ({forked: (5, "leader-epoch")} if by_epoch else {})
    assert [replica["end_offset"] for replica in result["leaderless"][0]["replicas"]] == [100, 200, None]
    assert (leader_of(kafka, topic), leader_of(kafka, strict), kafka.configs()) == (5, None, configs)
    ledger.fill(topic, 10)
    ledger.read_back(None if by_epoch else topic)
    if not kafka.release.at_least(0, 11):  # as the warning says; later ones cut their log by the leader epoch
        kafka.brokers[3].directories_of(topic)[0].rename(zkadmin.directory / "lost-messages")
    kafka.start_brokers(3)
    kafka.wait_for_placement(topic, placement)
    ledger.read_back(topic)
