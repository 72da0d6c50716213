"""Installed outside the checkout, from the .deb, the .rpm and a clone, the programs serve an ordinary user."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from kafka.steps import REQUEST, replica_counts
from rig import wait_until
from rig.kafka import spread
from support import ROOT
from support.packages import dpkg, make_deb, make_portable, run
from support.program import reassignment_json

pytestmark = pytest.mark.soak


@pytest.fixture(scope="module", params=["deb", "rpm", "clone"])
def prefix(request):
    with tempfile.TemporaryDirectory() as name:  # pytest's own directories are closed to other users
        root = Path(name)
        root.chmod(0o755)
        if request.param == "deb":
            dpkg(root, "--install", make_deb(root))
        elif request.param == "rpm":
            run("rpm", "--install", "--nodeps", "--root", root, make_portable("rpm", root))  # no database has our glibc
        else:
            run("git", "clone", "--quiet", ROOT.as_uri(), root / "clone")
            run("make", "--silent", "-C", root / "clone", "install", f"PREFIX={root}/usr")
            shutil.rmtree(root / "clone")
        yield root / "usr"


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.fixture
def user(zkadmin, prefix, home):
    """Runs a command from the PATH; as nobody, if we are root."""
    nobody = pwd.getpwnam("nobody")
    become = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    words = [*(become if os.geteuid() == 0 else []), "env", "-C", home, f"PATH={prefix}/bin"]
    env = {"HOME": home, "XDG_STATE_HOME": None}
    return lambda *command: zkadmin(*words[1:], *command, program=words[0], env=env)


@pytest.mark.kafka("3.9.2")
def test_an_ordinary_user_rebalances_and_runs_the_drop_ins(user, prefix, home, kafka, topic, ledger):
    kafka.create_topic(topic, spread(10, 2, [1, 2, 3]))
    ledger.fill(topic, 20)
    user("zkadmin", "rebalance", "--topics", topic, "--yes").expect(0)
    assert replica_counts(kafka.assignment(topic)) == dict.fromkeys(range(1, 6), 4)
    (owner,) = {path.stat().st_uid for path in (home / ".local/state/zkadmin").rglob("*.json")}
    assert owner != 0

    follower_first = kafka.assignment(topic)[0][::-1]
    elsewhere = sorted({1, 2, 3, 4, 5} - set(kafka.assignment(topic)[1]))[:2]
    target = kafka.assignment(topic) | {0: follower_first, 1: elsewhere}
    (home / "plan.json").write_text(reassignment_json({(topic, p): target[p] for p in (0, 1)}))
    address, plan = ("--zookeeper", kafka.zookeeper), ("--reassignment-json-file", "plan.json")
    user("kafka-reassign-partitions.sh", *address, *plan, "--execute").expect(0, "Successfully started")
    kafka.wait_for_placement(topic, target)
    kafka.wait_until_gone(REQUEST)
    of_the_rpm = prefix.parent / "opt/zkadmin/bin"  # which keeps the names without .sh out of the PATH
    short = f"{of_the_rpm}/" if of_the_rpm.exists() else ""
    user(f"{short}kafka-reassign-partitions", *address, *plan, "--verify").expect(0, "completed successfully")

    for name in ("kafka-preferred-replica-election.sh", f"{short}kafka-preferred-replica-election"):
        user(name, *address).expect(0)
        kafka.wait_until_gone("/admin/preferred_replica_election")
    wait_until(lambda: kafka.leaders(topic)[0] == follower_first[0], "the preferred leader")
    ledger.read_back()
