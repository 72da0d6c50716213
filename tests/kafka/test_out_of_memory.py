"""These need no Kafka. They are here because this folder gets the plain build: a sanitizer cannot run under a limit."""

import contextlib

import pytest

from rig.zookeeper import Server
from support.cluster import Cluster
from support.program import PROGRAM

LIMIT = 200 * 2**20


@pytest.fixture
def confined(zkadmin):
    """Runs the program with less memory than `huge.json` takes."""
    with (zkadmin.directory / "huge.json").open("wb") as huge:
        huge.truncate(2 * LIMIT)
    return lambda *words, program=PROGRAM: zkadmin(f"--as={LIMIT}", program, *words, program="prlimit")


def test_check_says_unknown_also_in_its_file(zkadmin, confined):
    assert confined("check", "--snapshot", "huge.json").expect(3, "out of memory").out.startswith("ZKADMIN UNKNOWN")
    (zkadmin.directory / "status").write_text("OK")
    confined("check", "--snapshot", "huge.json", "-o", "status").expect(3, "out of memory")
    assert (zkadmin.directory / "status").read_text().startswith("ZKADMIN UNKNOWN")


def test_other_commands_give_an_error(confined):
    result = confined("describe", "--snapshot", "huge.json", "--json").expect(3, "error: out of memory", "ulimit")
    assert "out of memory" in str(result.json["error"])


def test_a_drop_in_exits_1(confined, tmp_path):
    with Server(tmp_path / "zookeeper") as server, contextlib.closing(Cluster(server.address)) as cluster:
        verify = "--zookeeper", cluster.address, "--verify", "--reassignment-json-file", "huge.json"
        result = confined("kafka-reassign-partitions", *verify, program=PROGRAM.with_name("zkadmin-compat"))
    result.expect(1, "out of memory")
