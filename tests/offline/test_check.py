"""Each finding is raised by its cause and by nothing near it. Those of runs are in zookeeper/test_check.py."""

import re

import pytest

from support.made_up import EVEN, REQUEST, moving, request, ring, snapshot
from support.monitoring import MONITORING, documented_metrics, documented_severities, samples

CODES = {"ok": 0, "warning": 1, "critical": 2, "unknown": 3}
RACKS = {1: "a", 2: "a", 3: "b", 4: "b"}
ACROSS_RACKS = {0: [1, 3], 1: [3, 2], 2: [2, 4], 3: [4, 1]}
KRAFT = {"/controller": {"version": 2, "brokerid": 3000, "timestamp": "17", "kraftControllerEpoch": 4}}
ELECTION = {"/admin/preferred_replica_election": {"version": 1, "partitions": [{"topic": "t", "partition": 0}]}}
RATE = {"brokers/1": {"leader.replication.throttled.rate": "1000"}}
MIN_ISR = {"topics/t": {"min.insync.replicas": "2"}}
BEHIND = {("t", 0): {"isr": [1]}}
SINCE_3_4 = {"/controller": {"version": 2, "brokerid": 1, "timestamp": "17", "kraftControllerEpoch": -1}}
SINGLES = {"t": ring(3, 1, [1, 2, 3])}
CONSTRAINED = {"topics/t": {"confluent.placement.constraints": '{"version":1,"replicas":[{"count":2}]}'}}
LOG_DIRS = {"version": 1, "partitions": [{"topic": "t", "partition": 0, "replicas": [3, 2], "log_dirs": ["any"] * 2}]}
JUNK = {"/brokers/topics/junk": ""}


def case(name, expected, *options, **cluster):
    return pytest.param(cluster, options, expected, id=name)


CASES = [
    case("healthy", {}),
    case("no topics", {}, topics={}),
    case("no controller", {"no-controller": 1}, without=["/controller"]),
    case("KRaft", {"kraft-controller": 1}, znodes=KRAFT),
    case("no leader", {"offline-partition": 1}, states={("t", 0): {"leader": -1, "isr": [1]}}),
    case("never elected", {"offline-partition": 1}, without=["/brokers/topics/t/partitions/1/state"]),
    case("offline while deleted", {}, states={("t", 0): {"leader": -1}}, znodes={"/admin/delete_topics/t": None}),
    case("follower behind", {"under-replicated": 1}, states=BEHIND),
    case("topic's minimum", {"under-min-isr": 1, "under-replicated": 1}, states=BEHIND, configs=MIN_ISR),
    case("given minimum", {"under-min-isr": 1, "under-replicated": 1}, "--min-isr", 2, states=BEHIND),
    case("at the minimum", {}, configs=MIN_ISR),
    case("topic overrides minimum", {}, "--min-isr", 3, configs=MIN_ISR),
    case("factor below the minimum, before 3.4", {"under-min-isr": 3}, topics=SINGLES, configs=MIN_ISR),
    case("factor below the minimum", {"too-few-replicas": 3}, topics=SINGLES, configs=MIN_ISR, znodes=SINCE_3_4),
    case(
        "factor below the minimum, and behind",
        {"under-min-isr": 1, "under-replicated": 1, "too-few-replicas": 2},
        *("--min-isr", 3),
        states=BEHIND,
        znodes=SINCE_3_4,
    ),
    case(
        "the leader's own minimum",
        {"under-min-isr": 1, "under-replicated": 1},
        states=BEHIND,
        configs={"brokers/1": {"min.insync.replicas": "2"}, "brokers/<default>": {"min.insync.replicas": "1"}},
    ),
    case(
        "the leader's own minimum is lower",
        {"under-replicated": 1},
        states=BEHIND,
        configs={"brokers/1": {"min.insync.replicas": "1"}, "brokers/<default>": {"min.insync.replicas": "2"}},
    ),
    case("a follower's minimum", {"under-replicated": 1}, states=BEHIND, configs={"brokers/2": MIN_ISR["topics/t"]}),
    case("observer", {}, states=BEHIND, configs=CONSTRAINED),
    case("observer and minimum", {"under-min-isr": 1}, "--min-isr", 2, states=BEHIND, configs=CONSTRAINED),
    case("constrained racks", {}, brokers=RACKS, topics={"t": ring(4, 2, [1, 2, 3, 4])}, configs=CONSTRAINED),
    case("constrained brokers", {}, topics={"t": ring(60, 2, [1, 2])}, configs=CONSTRAINED),
    case("one broker three times", {"repeated-replica": 1}, topics={"t": EVEN, "u": {0: [1, 1, 1]}}),
    case("request with log_dirs", {"ignored-request": 1}, znodes={REQUEST: LOG_DIRS}),
    case(
        "log_dirs that Kafka 1.1 has taken",
        {},
        states=moving([3, 2], marked=False)["states"],
        znodes=moving([3, 2], marked=False)["znodes"] | {REQUEST: LOG_DIRS},
    ),
    case("malformed config", {"unreadable-znode": 1}, "--min-isr", 3, znodes={"/config/topics/t": "{"}),
    case("broker down", {"missing-broker": 1, "under-replicated": 2}, brokers=[1, 2]),
    case("stranger in ISR", {"isr-not-replica": 1}, states={("t", 0): {"isr": [1, 2, 3]}}),
    case("mixed factors", {"mixed-replication-factor": 1}, topics={"t": EVEN | {0: [1, 2, 3]}}),
    case("factors differ by topic", {}, topics={"t": EVEN, "u": ring(3, 3, [1, 2, 3])}),
    case("spread over racks", {}, brokers=RACKS, topics={"t": ACROSS_RACKS}),
    case("one rack", {"rack-violation": 2}, brokers=RACKS, topics={"t": ring(4, 2, [1, 2, 3, 4])}),
    case("more replicas than racks", {}, brokers=RACKS, topics={"t": ring(4, 3, [1, 2, 3, 4])}),
    case("racks half set", {"missing-rack": 1}, brokers={1: "a", 2: "b", 3: None}),
    case(
        "new broker", {"replica-skew": 4, "leader-skew": 4}, brokers=[1, 2, 3, 4], topics={"t": ring(60, 2, [1, 2, 3])}
    ),
    case(
        "skew within bounds",
        {},
        *("--replica-skew", 100, "--leader-skew", 100),
        brokers=[1, 2, 3, 4],
        topics={"t": ring(60, 2, [1, 2, 3])},
    ),
    case(
        "skew that racks force",
        {},
        brokers={1: "a", 2: "b", 3: "b"},
        topics={"t": {p: [[1, 2], [1, 3], [2, 1], [2, 1], [3, 1], [3, 1]][p % 6] for p in range(60)}},
    ),
    case("one broker leads all", {"leader-skew": 2}, brokers=[1, 2], topics={"t": {p: [1, 2] for p in range(10)}}),
    case("wrong leader", {"non-preferred-leader": 1}, states={("t", 0): {"leader": 2}}),
    case("wrong leader within bounds", {}, "--non-preferred", 100, states={("t", 0): {"leader": 2}}),
    case("preferred is behind", {"under-replicated": 1}, states={("t", 0): {"leader": 2, "isr": [2]}}),
    case("throttle at rest", {"throttle-left": 1}, configs=RATE),
    case("empty throttle list", {}, configs={"topics/t": {"leader.replication.throttled.replicas": ""}}),
    case("healthy move, 2.4", {}, configs=RATE, **moving([3, 2], marked=True)),
    case("healthy move, before 2.4", {}, configs=RATE, **moving([3, 2], marked=False)),
    case("healthy move, admin API", {}, configs=RATE, **moving([3, 2], marked=True, requested=False)),
    case("original behind in a move", {"under-replicated": 1}, **moving([3, 2], marked=True, isr=[1])),
    case("move to the dead", {"stuck-reassignment": 1, "missing-broker": 1}, **moving([9, 2], marked=True)),
    case("garbled request", {"garbled-request": 1}, znodes={REQUEST: '{"version'}),
    case("empty request", {"garbled-request": 1}, znodes=request({})),
    case("fresh election", {}, znodes=ELECTION),
    case("denied topic", {"unreadable-znode": 1}, denied=["/brokers/topics/t"]),
    case("garbled run", {"unreadable-znode": 1}, znodes={"/zkadmin/run": "{"}),
    case("skipped", {}, "--skip", "throttle-left,under-replicated", configs=RATE, states=BEHIND),
]


def counts(result):
    assert result.code == CODES[result.json["status"]]
    return {finding["id"]: finding["count"] for finding in result.json["findings"]}


@pytest.mark.parametrize(("cluster", "options", "expected"), CASES)
def test_findings(zkadmin, tmp_path, cluster, options, expected):
    result = zkadmin("check", "--json", "--snapshot", snapshot(tmp_path, **cluster), *options)
    assert counts(result) == expected
    severities = {dict(documented_severities("Findings"))[name] for name in expected} | {"ok"}
    assert result.json["status"] == next(s for s in ("critical", "unknown", "warning", "ok") if s in severities)
    assert all(finding["remedy"] for finding in result.json["findings"])


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({}, {}),
        ({"topics": {"t": {0: [2, 1], 1: [3, 2], 2: [1, 3]}}}, {"placement-drift": 3}),
        ({"configs": MIN_ISR}, {"config-drift": 1}),
        ({"topics": {"t": EVEN, "new": EVEN}}, {"topic-drift": 1}),
        ({"topics": {}}, {"topic-drift": 1}),
        ({"brokers": [1, 2, 3, 4]}, {"broker-drift": 1}),
        ({"configs": RATE, **moving([3, 2], marked=False)}, {}),
        ({"denied": ["/brokers/topics/t"]}, {"unreadable-znode": 1}),
        ({"cluster_id": "another"}, {"check-failed": 1}),
    ],
)
def test_drift_from_a_baseline(zkadmin, tmp_path, now, expected):
    files = ("--snapshot", snapshot(tmp_path, **now), "--baseline", snapshot(tmp_path))
    assert counts(zkadmin("check", "--json", *files)) == expected


@pytest.mark.parametrize(("target", "expected"), [([1, 2], {}), ([2, 1], {"plan-drift": 1})])
def test_drift_from_a_plan(zkadmin, tmp_path, target, expected):
    plan = zkadmin.plan({("t", 0): target})
    assert counts(zkadmin("check", plan, "--json", "--snapshot", snapshot(tmp_path))) == expected


def test_an_outage_outranks_what_could_not_be_read(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, denied=["/config/brokers"], without=["/controller"])
    zkadmin("check", "--snapshot", cluster).expect(2, "no-controller", "unreadable-znode")


@pytest.mark.parametrize(
    "path",
    [
        "/brokers/topics/junk",
        "/brokers/topics/t/partitions/1/state",
        "/brokers/ids/3",
        "/controller",
        "/controller_epoch",
    ],
)
def test_a_malformed_znode_that_the_controller_reads_is_critical_and_hides_nothing(zkadmin, tmp_path, path):
    racks = {1: "a", 2: "b", 3: "c"}
    cluster = snapshot(tmp_path, racks, znodes={path: ""}, states=BEHIND, configs=RATE)
    result = zkadmin("check", "--json", "--snapshot", cluster).expect(2, path)
    assert counts(result) == {"unreadable-znode": 1, "under-replicated": 1, "throttle-left": 1}


@pytest.mark.parametrize(
    ("topics", "znodes", "other"), [({}, JUNK, "unreadable-znode"), ({"u": {0: [1, 1, 1]}}, {}, "repeated-replica")]
)
def test_skew_is_measured_beside_a_damaged_topic(zkadmin, tmp_path, topics, znodes, other):
    cluster = snapshot(tmp_path, topics={"t": ring(60, 2, [1, 2])} | topics, znodes=znodes)
    assert set(counts(zkadmin("check", "--json", "--snapshot", cluster))) == {other, "replica-skew", "leader-skew"}


def test_what_is_not_judged_is_named(zkadmin, tmp_path):
    down = snapshot(tmp_path, [1, 2])
    zkadmin("check", "--snapshot", down).expect(2, "note: skew is not measured: broker 3 is down")
    assert samples(zkadmin("check", "--prometheus", "--snapshot", down).out)["skew_measured", ""] == 0
    (note,) = zkadmin("check", "--json", "--snapshot", snapshot(tmp_path, configs=CONSTRAINED)).expect(0).json["notes"]
    assert note.endswith("1 topic with confluent.placement.constraints: t")


WITHOUT_2 = {("t", p): {"leader": 1 + p % 2 * 2, "isr": [1, 3]} for p in range(27)}
ON_ALL = {"t": ring(27, 3, [1, 2, 3])}
FOLLOWER_RATE = {"brokers/2": {"follower.replication.throttled.rate": "1000"}}


@pytest.mark.parametrize(
    ("finding", "cluster", "words"),
    [
        ("under-replicated", {"topics": ON_ALL, "states": WITHOUT_2}, ["broker 2 (27 partitions)", "running", "disk"]),
        ("under-replicated", {"topics": ON_ALL, "brokers": [1, 3]}, ["start broker 2 (27 partitions)"]),
        ("under-replicated", {"states": BEHIND, "configs": FOLLOWER_RATE}, ["broker 2", "throttle"]),
        ("under-replicated", {"topics": ON_ALL, "states": BEHIND}, ["look at broker 1 first", "broker 2", "broker 3"]),
        ("under-replicated", moving([3, 2], marked=True, isr=[1]), ["of broker 2 (1 partition), which is"]),
        ("under-min-isr", {"states": BEHIND, "configs": MIN_ISR}, ["broker 2"]),
        ("offline-partition", {"states": {("t", 0): {"leader": -1, "isr": [2]}}}, ["broker 2", "failed disk"]),
        ("offline-partition", {"topics": SINGLES, "brokers": [1, 3]}, ["start broker 2"]),
        ("stuck-reassignment", moving([9, 2], marked=True), ["start broker 9"]),
        (
            "missing-broker",
            {"brokers": [1, 2], "znodes": {"/admin/delete_topics/t": None}},
            ["broker 3", "empty broker"],
        ),
        ("missing-broker", {"topics": SINGLES, "brokers": [1, 3]}, ["start broker 2", "lose their messages"]),
        ("rack-violation", {"brokers": RACKS | {5: None}}, ["first fix missing-rack"]),
        ("no-controller", {"without": ["/controller"], "znodes": JUNK}, ["/brokers/topics/junk"]),
    ],
)
def test_the_remedy_names_the_culprit(zkadmin, tmp_path, finding, cluster, words):
    findings = zkadmin("check", "--json", "--snapshot", snapshot(tmp_path, **cluster)).json["findings"]
    (remedy,) = (each["remedy"] for each in findings if each["id"] == finding)
    assert [word for word in words if word not in remedy] == []


def test_the_short_options_of_a_monitoring_plugin(zkadmin, tmp_path):
    assert zkadmin("check", "-V").expect(0).out == zkadmin("--version").out
    zkadmin("check", "-t", 5, "--snapshot", snapshot(tmp_path)).expect(0, "ZKADMIN OK")
    zkadmin("check", "-t", "soon", "--snapshot", snapshot(tmp_path)).expect(3, "ZKADMIN UNKNOWN", "soon")


def test_the_status_line(zkadmin, tmp_path):
    assert zkadmin("check", "--snapshot", snapshot(tmp_path), env={"HOME": None}).expect(0).out == (
        "ZKADMIN OK - 3 brokers, 1 topic, 3 partitions"
        " | brokers=3 partitions=3 moving=0 offline=0 under_min_isr=0 under_replicated=0\n"
    )
    down = zkadmin("check", "--quiet", "--snapshot", snapshot(tmp_path, [1, 2])).expect(2, "rebalance --drain 3")
    assert down.out.startswith("ZKADMIN CRITICAL - missing-broker, under-replicated | brokers=2 ")


def test_quiet_is_silent_when_all_is_well(zkadmin, tmp_path):
    result = zkadmin("check", "--quiet", "--snapshot", snapshot(tmp_path)).expect(0)
    assert result.out + result.err == ""


def test_foreign_text_cannot_pose_as_performance_data(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, topics={"a|b=1\u009b": EVEN}, states=False)
    result = zkadmin("check", "--snapshot", cluster).expect(2, "offline-partition")
    assert result.out.count("|") == 1
    assert result.out.isascii()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--skip", "throtle-left"], "throttle-left"),
        (["--no-such-option"], "--no-such-option"),
        (["--baseline", "missing.json"], "missing.json"),
        (["missing.json"], "missing.json"),
    ],
)
def test_its_own_failures_are_unknown(zkadmin, tmp_path, arguments, words):
    result = zkadmin("check", "--snapshot", snapshot(tmp_path), *arguments).expect(3, words)
    assert result.out.startswith("ZKADMIN UNKNOWN - ")


@pytest.mark.parametrize("path", ["/brokers/ids", "/brokers/topics", "/controller"])
def test_nothing_is_concluded_without_the_essentials(zkadmin, tmp_path, path):
    result = zkadmin("check", "--json", "--snapshot", snapshot(tmp_path, denied=[path])).expect(3, path)
    assert counts(result) == {"check-failed": 1}


def test_metrics(zkadmin, tmp_path):
    cluster = snapshot(tmp_path, [1, 2]).rename(tmp_path / 'a"b\\c\n.json')
    found = samples(zkadmin("check", "--prometheus", "--snapshot", cluster).expect(2).out)
    assert found["check_status", ""] == 2
    assert found["finding", 'id="under-replicated",severity="warning"'] == 2
    assert found["finding", 'id="offline-partition",severity="critical"'] == 0
    assert [found["broker_up", f'broker="{broker}"'] for broker in (1, 2, 3)] == [1, 1, 0]
    assert [found["broker_leaders", f'broker="{broker}"'] for broker in (1, 2, 3)] == [2, 1, 0]


def test_the_manual_agrees_with_the_metrics(zkadmin, tmp_path):
    found = samples(zkadmin("check", "--prometheus", "--snapshot", snapshot(tmp_path)).expect(0).out)
    rules = {tuple(re.findall(r'"([^"]+)"', labels)) for name, labels in found if name == "finding"}
    assert rules | {("check-failed", "unknown")} == set(documented_severities("Findings"))
    assert documented_metrics("Metrics") == {name for name, _ in found}


def test_a_failed_check_replaces_the_good_metrics(zkadmin, tmp_path):
    metrics = tmp_path / "zkadmin.prom"
    options = ("check", "--prometheus", "--quiet", "-o", metrics, "--snapshot")
    assert zkadmin(*options, snapshot(tmp_path)).expect(0).out == ""
    assert samples(metrics.read_text())["check_status", ""] == 0
    zkadmin(*options, "missing.json").expect(3, "missing.json")
    assert samples(metrics.read_text())["check_status", ""] == 3


def test_metrics_that_cannot_be_written_are_unknown(zkadmin, tmp_path):
    zkadmin("check", "--prometheus", "-o", "no/such.prom", "--snapshot", snapshot(tmp_path)).expect(3, "no/such.prom")


@pytest.mark.parametrize("example", ["crontab", "zkadmin-check.service"])
def test_the_examples_run(zkadmin, tmp_path, example):
    commands = re.findall(r"zkadmin (check --.*)", (MONITORING / example).read_text())
    assert commands
    for command in commands:
        words = command.replace("/var/lib/prometheus/node-exporter", str(tmp_path)).split()
        out = zkadmin(*words, "--snapshot", snapshot(tmp_path)).expect(0).out
        assert (out == "") == ("--quiet" in words or "-o" in words)
        assert words[1:3] == ["--ask-brokers", "yes"]
