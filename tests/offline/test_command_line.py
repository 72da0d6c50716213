"""Options, config files and the environment: what is refused, and which value wins. No server is involved."""

import pytest

from rig.snapshot import write_snapshot
from support.program import PROGRAM, parse_reassignment

TOPICS = ("foo1", "foo2", "foo10", "bar")


@pytest.fixture
def offline(zkadmin):
    """Words that point a command at a snapshot of the cluster `right`."""
    topics = {topic: {0: [1, 2]} for topic in TOPICS}
    write_snapshot(zkadmin.directory / "cluster.json", [1, 2, 3, 4], topics, states=True, cluster_id="right")
    return "--snapshot", "cluster.json"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", ["no command", "--help"]),
        ("rebalanse", ["rebalanse", "zkadmin rebalance"]),
        ("frobnicate --help", ["unknown command"]),
        ("plan --topcs a", ["--topcs", "did you mean --topics?"]),
        ("plan -topics a", ["-topics", "did you mean --topics?"]),
        ("--verify", ["zkadmin verify"]),
        ("plan --bootstrap-server b:9092", ["--zookeeper"]),
        ("verify p --batch 3", ["verify does not take --batch", "execute"]),
        ("execute p --snapshot s", ["execute does not take --snapshot"]),
        ("plan --topics", ["--topics", "needs a value"]),
        ("rebalance --topics --dry-run --yes", ["--topics", "needs a value", "--dry-run"]),
        ("rebalance --topics=", ["--topics", "empty"]),
        ("rebalance --exclude=", ["--exclude", "empty"]),
        ("rebalance --yes=no", ["--yes=no"]),
        ("plan --brokers 1 --brokers 2", ["--brokers", "more than once"]),
        ("plan --replace 1:3 --replace 1:4", ["--replace", "1"]),
        ("plan --brokers 1, 2", ['"2"', "commas"]),
        ("plan --snapshot s --zookeeper z", ["--snapshot and --zookeeper"]),
        ("plan --leaders-only --rf 3", ["--leaders-only and --rf"]),
        ("snapshot -o f --dir d", ["--output and --dir"]),
        ("restore s --overwrite --missing-only", ["--overwrite and --missing-only"]),
        ("snapshot --keep 3", ["--keep needs --dir"]),
        ("plan --capacity 1T", ["--capacity needs --sizes"]),
        ("execute p --retention 1h --topics a", ["--allow-data-loss"]),
        ("execute p --retention 1h --exclude a --allow-data-loss", ["--topics"]),
        ("execute p --retention 0 --topics a --allow-data-loss", ["--retention", "zero"]),
        ("execute p --batch 0", ["--batch", "0"]),
        ("execute p --batch 4294967297", ["--batch", "4294967297"]),
        ("execute p --phase both", ["--phase", "data or leaders"]),
        ("execute p --pause 5", ["--pause", "5"]),
        ("execute", ["PLAN"]),
        ("verify a b", ['"b"']),
        ("verify - --snapshot -", ["standard input"]),
        ("plan --topics-regex a!#:+ x", ["!#:+"]),
        ("describe", ["--zookeeper", "ZKADMIN_ZOOKEEPER"]),
        ("describe --zookeeper 127.0.0.1:88718", ["--zookeeper", "88718"]),
    ],
)
def test_bad_usage_is_refused_with_its_cause(zkadmin, words, named):
    assert zkadmin(*words.split()).expect(2, *named).out == ""


def test_an_unknown_option_does_not_show_its_value(zkadmin):
    assert "hunter2" not in zkadmin("describe", "--password=hunter2").expect(2, "--password").text


def test_with_json_an_error_is_one_document(zkadmin):
    error = zkadmin("plan", "--topcs", "--json").expect(2).json["error"]
    assert error == {"exit_code": 2, "message": "unknown option --topcs", "hint": "did you mean --topics?"}


def test_check_calls_bad_usage_unknown_in_the_form_asked_for(zkadmin):
    assert "UNKNOWN" in zkadmin("check", "--bogus").expect(3, "--bogus").out
    assert zkadmin("--bogus", "check", "--json").expect(3).json


def test_typed_text_stays_text(zkadmin):
    assert "\x1b" not in zkadmin("\x1b[2Jplan").expect(2, r"\x1b[2Jplan").text


@pytest.mark.parametrize("env", [{}, {"POSIXLY_CORRECT": 1}, {"POSIX_ME_HARDER": 1}])
def test_options_come_before_or_after_the_command(zkadmin, offline, env):
    plan = zkadmin.plan({("bar", 0): [1, 2]})
    zkadmin(*offline, "verify", plan, "--cluster-id=right", env=env).expect(0)
    zkadmin(*offline, "verify", plan, "--cluster-id", "wrong", env=env).expect(1, "right", "wrong")


def test_output_that_cannot_be_written_is_a_failure(zkadmin):
    zkadmin("-c", '"$0" --help >/dev/full', PROGRAM, program="sh").expect(1, "standard output")
    zkadmin("-c", '"$0" --help >&-', PROGRAM, program="sh").expect(1, "standard output")


def test_colour_only_on_a_terminal(zkadmin):
    assert "\x1b[" in zkadmin("nonsense", terminal=True).text
    for env in ({"NO_COLOR": 1}, {"TERM": "dumb"}):
        assert "\x1b[" not in zkadmin("nonsense", terminal=True, env=env).text


@pytest.mark.parametrize(
    ("words", "chosen"),
    [
        ("--topics foo2,bar", {"foo2", "bar"}),
        ("--topics-regex foo1", {"foo1"}),
        ("--topics-regex foo|foo1|foo10", {"foo1", "foo10"}),
        ("--topics bar --topics-regex foo.", {"bar", "foo1", "foo2"}),
        ("--exclude foo1", {"foo2", "foo10", "bar"}),
        ("--topics-file topics.json --topics bar --exclude foo.", {"foo10", "bar"}),
    ],
)
def test_the_topic_options_add_up_and_exclude_takes_away(zkadmin, offline, words, chosen):
    (zkadmin.directory / "topics.json").write_text('{"topics":[{"topic":"foo1"},{"topic":"foo10"}]}')
    plan = zkadmin("plan", *offline, "--brokers", "3,4", *words.split()).expect(0).out
    assert {topic for topic, _ in parse_reassignment(plan)} == chosen


@pytest.mark.parametrize(
    ("words", "code", "named"),
    [
        ("--topics barr,foo1", 1, ["barr", "did you mean bar?"]),
        ("--topics-regex oo", 1, ["--topics-regex", "whole name"]),
        ("--exclude foo", 1, ["--exclude", "whole name"]),
        ("--exclude .*", 1, ["no topic"]),
        ("--topics-file none.json", 1, ["no topic"]),
        ("--topics-regex foo(", 2, ["--topics-regex", "foo("]),
        (r"--exclude foo\d|bar", 2, ["--exclude", "[0-9]"]),
    ],
)
def test_a_choice_of_topics_that_must_be_a_slip(zkadmin, offline, words, code, named):
    (zkadmin.directory / "none.json").write_text('{"topics":[]}')
    assert zkadmin("plan", *offline, *words.split()).expect(code, *named).out == ""


def test_a_snapshot_is_not_taken_for_a_plan(zkadmin, offline):
    zkadmin("verify", "cluster.json", *offline).expect(2, "snapshot", "rollback")


def test_the_command_line_beats_the_config_file(zkadmin, offline):
    config = zkadmin.write_config("# production\ncluster-id = other\nbatch = 5\n")
    zkadmin("describe", *offline, "--config", config).expect(1, "other")
    zkadmin("describe", *offline, env={"ZKADMIN_CONFIG": config}).expect(1, "other")
    zkadmin("describe", *offline, "--config", config, "--cluster-id", "right").expect(0)


def test_a_config_file_from_windows(zkadmin, offline):
    config = zkadmin.write_config(b"\xef\xbb\xbfcluster-id = right \r\n\r\ntimeout=5")
    zkadmin("describe", *offline, "--config", config).expect(0)


def test_a_config_file_that_was_emptied_does_not_pass_unnoticed(zkadmin, offline):
    zkadmin("describe", *offline, "--config", zkadmin.write_config("")).expect(0, "warning", "sets nothing")


def test_a_path_in_a_config_file_is_relative_to_that_file(zkadmin, offline):
    config = zkadmin.write_config("baseline = old.json\n", "etc/zkadmin.conf")
    zkadmin("check", *offline, "--config", config).expect(3, "etc/old.json")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("\nzookeper = a", ["line 2", 'did you mean "zookeeper"?']),
        ("yes = true", ["line 1", "--yes"]),
        ("allow-data-loss = true", ["cannot be set"]),
        ("throttle = fast", ["line 1", "throttle", "fast"]),
        ("cluster-id =", ["line 1", "empty"]),
        ("digest = hunter2", ["line 1", "USER:PASSWORD"]),
        ("digets = super:hunter2", ['did you mean "digest"?']),
        ("super:hunter2", ["line 1"]),
        ("sasl-password = hunter2", ["sasl-user"]),
        ("tls-ca = ca.pem", ["tls-certificate"]),
        ("jaas-file=a\nsasl-user=u\nsasl-password=hunter2", ["both jaas-file and sasl-user"]),
        ("tls-ca=a\ntls-certificate=b\ntls-key=c\nzk-tls-config-file=d", ["both zk-tls-config-file and tls-ca"]),
        ("tls-check-host=maybe", ["line 1", "neither yes nor no"]),
    ],
)
def test_a_mistake_in_a_config_file_is_named_and_no_secret_is_shown(zkadmin, offline, content, named):
    config = zkadmin.write_config(content)
    assert "hunter2" not in zkadmin("describe", *offline, "--config", config).expect(2, config, *named).text


@pytest.mark.parametrize(
    ("content", "mode", "warns"),
    [("digest = a:b", 0o644, True), ("digest = a:b", 0o640, False), ("timeout = 3", 0o644, False)],
)
def test_a_password_that_everyone_can_read_is_warned_of(zkadmin, offline, content, mode, warns):
    result = zkadmin("describe", *offline, "--config", zkadmin.write_config(content, mode=mode)).expect(0)
    assert ("chmod o-r" in result.err) == warns


def test_a_bad_address_in_the_environment_matters_only_when_it_is_used(zkadmin, offline):
    env = {"ZKADMIN_ZOOKEEPER": "/kafka"}
    zkadmin("describe", env=env).expect(2, "ZKADMIN_ZOOKEEPER")
    zkadmin("describe", *offline, env=env).expect(0)
