"""Small file systems that really fill. A broker whose last disk is full halts."""

import itertools
import os
import shutil

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from kafka.steps import ONE_IS_ENOUGH, REQUEST, copied, in_production, write_plan
from rig.kafka import PATIENCE, spread
from rig.production import READER, client_properties, resize_disk

pytestmark = [pytest.mark.soak, pytest.mark.skipif(os.geteuid() != 0, reason="to mount a small disk needs root")]

MB = 1_000_000
MESSAGE = 50_000

_broker_ids = itertools.count(11)


@pytest.fixture
def small():
    """An id that no earlier test gave to a broker with small disks."""
    return next(_broker_ids)


def assert_unharmed(kafka, n):
    assert kafka.brokers[n].running
    assert "No space left" not in kafka.brokers[n].log.read_text()


@in_production("1.1.1")
def test_much_more_than_any_broker_holds_needs_a_capacity(zkadmin, kafka, topic, ledger, login, small):
    """This release tells no disk sizes. The target would pass today's fullest broker by more than 1 GB."""
    original = spread(3, 1, [1, 2, 3])
    kafka.start_with_small_disks(small, 200 * MB)
    kafka.create_topic(topic, original, ONE_IS_ENOUGH)
    for _ in range(11):  # each is less than the producer can queue
        ledger.fill(topic, 50_000, size=500_000)
    execute = ("execute", write_plan(zkadmin, topic, spread(3, 1, [small])), "--yes", "--max-wait", "30s", *login)

    result = zkadmin(*execute)
    assert_unharmed(kafka, small)
    result.expect(3, "--capacity")
    zkadmin(*execute, "--capacity", f"1-3:10G,{small}:200M").expect(1, f"broker {small}")
    zkadmin(*execute, "--capacity", "unlimited", "--dry-run").expect(0)
    assert kafka.assignment(topic) == original


@pytest.fixture
def sixty_to_a_hundred(zkadmin, kafka, topic, ledger, login, small):
    """The command that copies 60 MB to a disk of 100 MB, a little faster than producers will write."""
    kafka.start_with_small_disks(small, 100 * MB)
    kafka.create_topic(topic, {0: [1]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 60_000, size=MESSAGE)
    return "execute", write_plan(zkadmin, topic, {0: [small]}), "--throttle", "2M", "--yes", *login


@in_production("3.9.2")
def test_growth_counts_in_the_forecast(zkadmin, kafka, topic, ledger, small, sixty_to_a_hundred):
    zkadmin(*sixty_to_a_hundred, "--dry-run").expect(0)
    with ledger.producing({(topic, 0): 1.5 * MB}, MESSAGE):
        zkadmin(*sixty_to_a_hundred, "--dry-run").expect(1, f"broker {small}")
        zkadmin(*sixty_to_a_hundred).expect(1, f"broker {small}")
    assert (kafka.assignment(topic), copied(kafka, topic, small)) == ({0: [1]}, 0)


@in_production("3.9.2")
def test_a_copy_is_turned_back_before_the_disk_fills(zkadmin, kafka, topic, ledger, small, sixty_to_a_hundred):
    """The producers begin after the forecast."""
    configs = kafka.configs()
    run = zkadmin.start(*sixty_to_a_hundred)
    run.wait_until(lambda: copied(kafka, topic, small), "the copy to begin")
    with ledger.producing({(topic, 0): 1.5 * MB}, MESSAGE):
        run.wait_until(lambda: not run.running or not kafka.brokers[small].running, "the run to end", PATIENCE)
    assert_unharmed(kafka, small)
    run.wait().expect(1, f"broker {small}")
    assert (kafka.assignment(topic), kafka.zk.exists(REQUEST), kafka.configs()) == ({0: [1]}, None, configs)
    ledger.read_back()


def allow_only_reading(kafka):
    anywhere = (ResourcePatternType.LITERAL, f"User:{READER}", "*")
    acls = [
        AclBinding(kind, name, *anywhere, operation, AclPermissionType.ALLOW)
        for kind, name in ((ResourceType.BROKER, "kafka-cluster"), (ResourceType.TOPIC, "*"))
        for operation in (AclOperation.DESCRIBE, AclOperation.DESCRIBE_CONFIGS)
    ]
    admin = AdminClient(kafka.client_settings)
    for created in admin.create_acls(acls).values():
        created.result()


@in_production("3.9.2")
def test_the_disk_that_kafka_will_pick_is_judged(zkadmin, kafka, topic, ledger, login, small):
    """Kafka picks the directory with the fewest partitions, unless a user who may alter the cluster names another."""
    allow_only_reading(kafka)
    kafka.start_with_small_disks(small, 29 * MB, 29 * MB)
    kafka.create_topic(f"{topic}-empty", {0: [small]}, ONE_IS_ENOUGH)
    roomy = kafka.brokers[small].directories_of(f"{topic}-empty")[0].parent
    resize_disk(roomy, 100 * MB)
    assert shutil.disk_usage(roomy).free > 99 * MB
    kafka.create_topic(topic, {0: [1]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 40_000, size=MESSAGE)
    execute = ("execute", write_plan(zkadmin, topic, {0: [small]}), "--yes", "--max-wait", "20s")

    result = zkadmin(*execute, "--command-config", zkadmin.write_config(client_properties(READER), "reader.properties"))
    assert_unharmed(kafka, small)
    result.expect(1, f"broker {small}")
    assert kafka.assignment(topic) == {0: [1]}

    zkadmin(*execute, *login).expect(0)
    assert kafka.brokers[small].directories_of(topic)[0].parent == roomy
    assert_unharmed(kafka, small)
    ledger.read_back()
