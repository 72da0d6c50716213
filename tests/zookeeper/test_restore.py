"""`restore` on a ZooKeeper that lost everything, or a subtree."""

import contextlib
import json
import shutil

import pytest
from kazoo.security import make_acl, make_digest_acl

from support.cluster import OLD, REQUEST, Cluster, round_robin, state_path
from support.log_dirs import Host, take_inventories
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    OPERATORS_CONFIGS,
    ORIGINAL,
    SHORT_RETENTION,
    both_eras,
    set_configs,
    start_held,
    untouched,
)
from support.snapshots import contents, stop_brokers, wipe

EPOCH_MARGIN, PRODUCER_MARGIN, BROKER_MARGIN = 100_000, 1_000_000_000, 100
COUNTERS = {"/controller_epoch", "/latest_producer_id_block", "/brokers/seqid"}


@pytest.fixture
def save(zkadmin, foo):
    return lambda *options: zkadmin("snapshot", "-o", "saved.json", *options).expect(0)


@pytest.fixture
def restore(zkadmin):
    """From the snapshot alone."""
    return lambda *options, **more: zkadmin("restore", "saved.json", "--yes", "--allow-data-loss", *options, **more)


@pytest.fixture
def carefully(zkadmin, foo):
    """With inventories of empty logs where ZooKeeper has its replicas now, and with no flag for harm."""

    def restore(*options):
        shutil.rmtree(zkadmin.directory / "hosts", ignore_errors=True)
        hosts = {n: Host(zkadmin.directory / "hosts", n) for n in range(1, 7)}
        for (topic, number), replicas in (ORIGINAL | foo.assignment()).items():
            for n in replicas:
                hosts[n].log(f"{topic}-{number}")
        take_inventories(zkadmin, hosts.values())
        return zkadmin("restore", "saved.json", "--yes", "--inventory", "inventories", *options)

    return restore


@pytest.fixture
def lost(foo, save):
    save()
    wipe(foo)


def found_a_new_cluster(cluster):
    """What a broker leaves that was started on the empty ZooKeeper."""
    cluster.put("/cluster/id", {"version": "1", "id": "brand-new"})
    cluster.put("/controller_epoch", "1")
    for path in ("/brokers/ids", "/brokers/seqid", "/latest_producer_id_block"):
        cluster.put(path)


@both_eras
def test_everything_lasting_comes_back_and_nothing_transient(foo, save, restore):
    set_configs(foo, OPERATORS_CONFIGS | {"users/ana": {"SCRAM-SHA-256": "salt=x"}})
    foo.put("/kafka-acl/Topic/foo1", b"\xff\0")
    foo.put("/config/clients/empty", b"")
    foo.put("/delegation_token/tokens/t1", "{}")
    foo.put(state_path(FOO1_0), foo.state(FOO1_0) | {"leader_epoch": 7, "leader_recovery_state": 1})
    for _ in range(3):
        foo.put("/brokers/seqid", b"")
    transient = {"/admin/delete_topics/foo2", "/admin/preferred_replica_election", "/config/changes/config_change_1"}
    for path in transient:
        foo.put(path, '{"version":1,"partitions":[]}')
    before, states = contents(foo), {partition: foo.state(partition) for partition in ORIGINAL}
    save("--all")
    wipe(foo)

    restore().expect(0, "ago", "--stale-brokers", str(EPOCH_MARGIN), "being deleted")
    after = contents(foo)
    transient |= {"/controller", *(f"/brokers/ids/{n}" for n in range(1, 7))}
    made_by_brokers = {"/consumers", "/isr_change_notification", "/log_dir_event_notification"}
    assert after.keys() == before.keys() - transient - made_by_brokers
    assert {path for path in after if after[path] != before[path]} <= COUNTERS | set(map(state_path, ORIGINAL))
    for partition, state in states.items():
        assert foo.state(partition) == state | {"leader_epoch": state["leader_epoch"] + EPOCH_MARGIN}
    assert foo.controller_epoch() == 1 + EPOCH_MARGIN
    block = foo.get_json("/latest_producer_id_block")
    assert (block["block_start"], block["block_end"]) == (str(PRODUCER_MARGIN), str(PRODUCER_MARGIN + 999))
    assert foo.exists("/brokers/seqid").version == 3 + BROKER_MARGIN
    with untouched(foo):
        restore().expect(0, "nothing to restore")


def test_a_lost_chroot_is_created(zkadmin, foo, save, restore):
    save()
    address = f"{foo.address}/new/kafka"
    with untouched(foo):
        restore("--zookeeper", address, "--dry-run").expect(0, "chroot", "would create /brokers/topics/foo1")
    restore("--zookeeper", address).expect(0)
    assert foo.get("/new/kafka/brokers/topics/foo1") == foo.get("/brokers/topics/foo1")


def test_it_refuses_while_anything_is_registered(foo, save, restore):
    save()
    foo.delete("/config/topics")
    with untouched(foo):
        restore("--overwrite").expect(1, "registered", "rollback")
    stop_brokers(foo)
    foo.put("/controller", {"version": 2, "brokerid": 3000, "kraftControllerEpoch": 4})
    with untouched(foo):
        restore("--overwrite").expect(1, "KRaft")


def test_the_operator_confirms_that_brokers_are_stopped(zkadmin, foo, lost):
    with untouched(foo):
        zkadmin("restore", "saved.json", "--allow-data-loss").expect(2, "--yes")
    for answer, code in (("n", 1), ("y", 0)):
        process = zkadmin.start("restore", "saved.json", "--allow-data-loss", terminal=True)
        process.wait_for("every broker process stopped")
        process.type(f"{answer}\n")
        process.wait().expect(code)
        assert bool(foo.exists("/brokers")) == (answer == "y")


def test_a_new_cluster_id_is_explained_and_needs_overwrite(foo, lost, restore):
    found_a_new_cluster(foo)
    with untouched(foo):
        restore().expect(1, "brand-new", foo.id, "restarted", "--overwrite")
        restore("--missing-only").expect(1, "brand-new")
        restore("--overwrite", "--cluster-id", "another").expect(1, "another")
        refused = restore("--json").expect(1).json
    assert (refused["restored"], refused["conflicts"]) == (False, ["/cluster/id"])
    assert restore("--overwrite", "--json").expect(0).json["restored"]
    assert foo.get_json("/cluster/id")["id"] == foo.id
    assert foo.controller_epoch() == 1 + EPOCH_MARGIN
    assert foo.exists("/brokers/seqid").version == BROKER_MARGIN


def test_a_lost_subtree_comes_back_and_newer_states_stay(foo, save, restore):
    set_configs(foo, OPERATORS_CONFIGS)
    save()
    foo.set_state(FOO1_0, leader=4, isr=[4])
    stop_brokers(foo)
    before = contents(foo)
    foo.delete("/config/topics")
    restore("--overwrite").expect(0)
    after = contents(foo)
    assert after.keys() == before.keys()
    assert {path for path in after if after[path] != before[path]} <= COUNTERS | set(map(state_path, ORIGINAL))
    assert (foo.state(FOO1_0)["leader"], foo.state(FOO1_0)["isr"]) == (4, [4])


def test_what_differs_is_kept_or_replaced_only_when_asked(foo, save, restore, carefully):
    save()
    foo.place(FOO1_0, [5, 6])
    foo.set_config("topics/foo1", {"retention.ms": "5"})
    foo.add_topic("newer", {0: [1]})
    stop_brokers(foo)
    foo.delete("/brokers/topics/foo2")
    with untouched(foo):
        restore().expect(1, "/brokers/topics/foo1", "/config/topics/foo1", "--overwrite", "--missing-only")

    restore("--missing-only").expect(0, "newer")
    assert foo.assignment() == ORIGINAL | {FOO1_0: [5, 6], ("newer", 0): [1]}
    assert (foo.state(FOO1_0)["isr"], foo.config("topics/foo1")) == ([5, 6], {"retention.ms": "5"})

    carefully("--overwrite").expect(1, "retention.ms", "--allow-data-loss")
    assert (foo.replicas(FOO1_0), foo.config("topics/foo1")) == ([5, 6], {"retention.ms": "5"})
    restore("--overwrite").expect(0, "topic foo1", "moved")
    assert foo.assignment() == ORIGINAL | {("newer", 0): [1]}
    assert (foo.state(FOO1_0)["isr"], foo.config("topics/foo1")) == ([3, 4], {})


def test_overwriting_quotas_keeps_credentials_that_the_snapshot_lacks(foo, save, restore):
    foo.set_config("users/ana", {"SCRAM-SHA-256": "salt=x", "request_percentage": "10"})
    save()
    stop_brokers(foo)
    assert restore("--json").expect(0).json["conflicts"] == []
    foo.set_config("users/ana", {"SCRAM-SHA-256": "salt=y", "request_percentage": "20"})
    restore("--overwrite").expect(0)
    assert foo.config("users/ana") == {"SCRAM-SHA-256": "salt=y", "request_percentage": "10"}


@pytest.mark.parametrize("as_an_afterthought", [False, True])
def test_stale_brokers_leave_every_isr_but_empty_none(foo, save, restore, as_an_afterthought):
    foo.set_state(FOO2_0, isr=[3])
    save()
    wipe(foo)
    with untouched(foo):
        restore("--stale-brokers", 33).expect(1, "33")
    if as_an_afterthought:
        restore().expect(0)
    report = restore("--stale-brokers", 3, "--json").expect(0, "foo2-0").json
    seen = {p: (foo.state(p)["leader"], foo.state(p)["isr"]) for p in (FOO1_0, FOO1_1, FOO2_0)}
    assert seen == {FOO1_0: (4, [4]), FOO1_1: (2, [2]), FOO2_0: (3, [3])}
    assert report["start_last"] == [3, 4]
    with untouched(foo):
        restore("--stale-brokers", 3).expect(0)
        restore().expect(0)


@both_eras
def test_a_move_comes_back_with_its_request_and_without_our_overrides(zkadmin, foo, plan, controller, save, restore):
    set_configs(foo, OPERATORS_CONFIGS)
    process = start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION)
    save()
    process.kill()
    controller.stop()
    assert foo.configs() != OPERATORS_CONFIGS
    request, unions = foo.get(REQUEST), foo.assignment()
    wipe(foo)
    restore().expect(0, "moving", "was open")
    assert (foo.get(REQUEST), foo.assignment(), foo.configs()) == (request, unions, OPERATORS_CONFIGS)
    assert not foo.exists("/zkadmin")
    with untouched(foo):
        restore().expect(0)


@pytest.fixture
def large(foo, save):
    """Lost, and too large for one transaction."""
    foo.add_topic("bulk", round_robin(1100, 2, [1, 2]))
    expected = foo.assignment()
    save()
    wipe(foo)
    return expected


def assert_whole(cluster, assignment):
    assert cluster.get_json("/cluster/id")["id"] == cluster.id
    assert cluster.assignment() == assignment
    states = [json.loads(data) for path, data in contents(cluster).items() if path.endswith("/state")]
    assert [state["leader_epoch"] for state in states] == [EPOCH_MARGIN] * len(assignment)


def test_no_broker_can_start_on_an_interrupted_restore_and_it_can_be_finished(zkadmin, foo, proxy, large, restore):
    found_a_new_cluster(foo)
    process = zkadmin.start(
        "restore", "saved.json", "--yes", "--overwrite", "--allow-data-loss", "--zookeeper", proxy.address
    )
    proxy.after(1, process.kill, cut=True)
    process.wait()
    assert foo.get("/cluster/id").startswith(b"zkadmin restore is unfinished")
    assert foo.exists("/config/topics/foo2")
    assert not foo.exists("/brokers/topics/foo2")
    zkadmin("describe").expect(1, "/cluster/id")
    zkadmin("snapshot", "-o", "half.json").expect(0, "cannot be restored")
    zkadmin("restore", "half.json", "--yes", "--overwrite").expect(1, "held no id")
    restore().expect(0, "interrupted")
    assert_whole(foo, large)


def test_lost_connections_cost_nothing(foo, proxy, large, restore):
    traps = [proxy.after(1, cut=True), proxy.before(2, cut=True)]
    traps.append(proxy.after(lambda write: write.does("delete", "/cluster/id"), cut=True))
    restore("--zookeeper", proxy.address).expect(0)
    assert all(trap.sprung for trap in traps)
    assert_whole(foo, large)


def test_a_broker_that_registers_half_way_stops_it(foo, proxy, large, restore):
    proxy.after(1, lambda: foo.put("/brokers/ids/2", {"version": 4, "host": "h", "port": 1}))
    restore("--zookeeper", proxy.address).expect(1, "broker 2", "unfinished")
    assert len(proxy.writes) == 1


def test_acls_come_back_as_saved(zkadmin, zookeeper, restore):
    private = [make_digest_acl("kafka", "secret", all=True)]
    public = [*private, make_acl("world", "anyone", read=True)]
    login = {"auth_data": [("digest", "kafka:secret")]}
    config = zkadmin.directory / "zkadmin.conf"
    config.write_text("digest = kafka:secret\n")
    config.chmod(0o600)
    with contextlib.closing(Cluster(zookeeper.address, **login)) as cluster:
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
        cluster.add_brokers([1])
        cluster.add_topic("t", {0: [1]})
        cluster.set_config("brokers/1", {"ssl.key.password": "encryptedPassword:abc"})
        for path in cluster.dump().keys() - {"/"}:
            cluster.zk.set_acls(path, private if path == "/config/brokers/1" else public)
        zkadmin("snapshot", "-o", "saved.json", "--config", config).expect(0)
        wipe(cluster)
        with untouched(cluster):
            restore().expect(3, "denied")
        assert "encryptedPassword" not in restore("--config", config).expect(0).text
        for path in cluster.dump().keys() - {"/"}:
            assert cluster.zk.get_acls(path)[0] == (private if path == "/config/brokers/1" else public), path


def test_a_masked_digest_is_never_written_back(foo, save, restore):
    foo.zk.set_acls(
        "/brokers/topics", [make_digest_acl("kafka", "secret", all=True), make_acl("world", "anyone", read=True)]
    )
    save()
    restore("--zookeeper", f"{foo.address}/elsewhere").expect(0, "secure them again: /brokers/topics")
    assert foo.zk.get_acls("/elsewhere/brokers/topics/foo1")[0] == foo.zk.get_acls("/elsewhere/brokers")[0]


def test_a_snapshot_that_lacks_topic_configs_is_refused(zkadmin, foo, restore):
    foo.zk.set_acls("/config/topics/foo1", [make_acl("world", "anyone", admin=True)])
    zkadmin("snapshot", "-o", "saved.json").expect(3)
    restore("--zookeeper", f"{foo.address}/elsewhere").expect(1, "incomplete", "/config/topics/foo1")
    assert not foo.exists("/elsewhere")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace("[3,4]", "[3,5]", 1), "altered"),
        (lambda text: text.replace(": 1,", ": 2,", 1).replace('snapshot":1', 'snapshot":2'), "newer"),
        (lambda text: '{"version":1,"partitions":[]}', "not a snapshot"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_written(zkadmin, foo, lost, restore, damage, cause):
    path = zkadmin.directory / "saved.json"
    path.write_text(damage(path.read_text()))
    with untouched(foo):
        restore("--overwrite").expect(2, "saved.json", cause)


def test_overwrite_shortens_no_retention_without_its_flag(foo, save, carefully):
    set_configs(foo, {"topics/foo1": {"retention.ms": "20000", "flush.ms": "5"}, "brokers/<default>": {}})
    save()
    raised = {"topics/foo1": {"retention.ms": "-1"}, "brokers/<default>": {"log.retention.ms": "-1"}}
    set_configs(foo, raised)
    stop_brokers(foo)
    with untouched(foo):
        carefully("--overwrite", "--dry-run").expect(1, "not everything would be restored")
    assert len(carefully("--overwrite", "--json").expect(1, "--allow-data-loss").json["not_restored"]) == 2
    assert foo.configs() == raised | {"topics/foo1": {"retention.ms": "-1", "flush.ms": "5"}}
    with untouched(foo):
        carefully("--overwrite").expect(1, "--allow-data-loss")
    carefully("--overwrite", "--allow-data-loss").expect(0, "can delete messages")
    assert foo.configs() == {"topics/foo1": {"retention.ms": "20000", "flush.ms": "5"}}


def test_overwrite_never_turns_tiered_storage_off(foo, save, restore):
    save()
    foo.set_config("topics/foo1", {"remote.storage.enable": "true"})
    stop_brokers(foo)
    restore("--overwrite").expect(1, "tiered storage")
    assert foo.config("topics/foo1") == {"remote.storage.enable": "true"}


def test_overwrite_brings_back_a_key_store_together_with_its_password(foo, save, restore):
    def store(age):
        return {f"listener.name.a.ssl.keystore.{key}": f"{age}-hunter2" for key in ("location", "password")}

    foo.set_config("brokers/1", store("old"))
    save()
    foo.set_config("brokers/1", store("new"))
    stop_brokers(foo)
    assert "hunter2" not in restore("--overwrite").expect(0, "brokers/1", "still valid").text
    assert foo.config("brokers/1") == store("old")


def test_a_topic_that_a_broker_created_after_the_loss_gets_its_config_back(foo, save, restore):
    foo.set_config("topics/foo1", {"cleanup.policy": "compact"})
    save()
    wipe(foo)
    found_a_new_cluster(foo)
    foo.put("/config/topics/foo1", {"version": 1, "config": {}})
    restore("--overwrite").expect(0)
    assert foo.config("topics/foo1") == {"cleanup.policy": "compact"}


def test_the_preview_warns_of_a_recreated_topic(foo, save, restore):
    save()
    foo.delete_topic("foo2")
    foo.add_topic("foo2", {0: [1]})
    stop_brokers(foo)
    [warning] = restore("--overwrite", "--dry-run", "--json").expect(0).json["warnings"]
    assert ("created again" in warning, warning.endswith(": foo2")) == (True, True)


@pytest.mark.parametrize("era", [OLD])
def test_the_preview_warns_of_missing_topic_ids_only_after_an_upgrade(lost, foo, restore):
    assert restore("--dry-run", "--json").expect(0).json["warnings"] == []
    foo.put("/config/ips")  # as a broker of 2.8 does when it meets the empty ZooKeeper
    restore("--dry-run", "--quiet").expect(0, "no topic id", "2.8", "foo1, foo2")


def test_what_was_unreadable_in_the_snapshot_does_not_come_back(foo, save, restore):
    foo.damage_topic("foo2")
    foo.put("/config/topics/foo1", '{"config":7}')
    save()
    foo.set_config("topics/foo1", {"retention.ms": "-1"})
    stop_brokers(foo)
    restore("--overwrite").expect(0, "no controller can start", "/brokers/topics/foo2")
    assert foo.config("topics/foo1") == {"retention.ms": "-1"}
    wipe(foo)
    restore().expect(0, "do not come back", "/brokers/topics/foo2")
    assert foo.children("/brokers/topics") == ["foo1"]
