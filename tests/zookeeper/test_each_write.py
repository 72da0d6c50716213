"""A command is hit at each one of its writes in turn. However many it makes, none is left out."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from support.cluster import NEW, OLD, Cluster
from support.controller import Controller
from support.program import Runner
from support.proxy import Proxy
from support.runs import (
    OPERATORS_CONFIGS,
    ORIGINAL,
    SHORT_RETENTION,
    TARGET,
    add_foo,
    assert_at_rest,
    both_eras,
    latest_run,
    set_configs,
    start_held,
)

# Two data batches, then a batch of the leader phase and an election.
MOVES = TARGET | {("foo2", 2): [2, 1]}
EXECUTE = ("execute", "plan.json", "--batch", 3, *SHORT_RETENTION)


@dataclass
class Scene:
    zkadmin: Runner
    cluster: Cluster
    controller: Controller
    proxy: Proxy
    write: int  # the one to hit; 0 for none

    def run_through_proxy(self, *args):
        return self.zkadmin(*args, "--yes", "--zookeeper", self.proxy.address)

    def run_until_killed(self, *args):
        self.proxy.freeze()
        process = self.zkadmin.start(*args, "--yes", "--zookeeper", self.proxy.address)
        self.proxy.after(self.write, lambda: process.signal(signal.SIGKILL), cut=True)
        self.proxy.restore()
        result = process.wait()
        # How often the throttle's lists are cut depends on the timing, so a run can end before its last few numbers.
        was_hit = any(write.number == self.write for write in self.proxy.writes)
        result.expect(-signal.SIGKILL if was_hit else 0)

    def go_to_another_machine(self):
        """The dead process's lock has timed out, and its files are out of reach."""
        self.proxy.expire_sessions()
        self.zkadmin.env["XDG_STATE_HOME"] = self.zkadmin.directory / "elsewhere"


@pytest.fixture
def at_each_write(zookeeper, era, tmp_path):
    """Plays a scenario once unharmed, to count its writes, then once for each write that was applied."""

    def play(scenario, write):
        directory = tmp_path / f"write-{write}"
        directory.mkdir()
        with contextlib.ExitStack() as stack:
            cluster = stack.enter_context(contextlib.closing(Cluster(zookeeper.address, era)))
            add_foo(cluster)
            set_configs(cluster, OPERATORS_CONFIGS)
            controller = Controller(cluster)
            stack.callback(controller.stop)
            proxy = stack.enter_context(Proxy(zookeeper.port, cluster.chroot))
            zkadmin = stack.enter_context(contextlib.closing(Runner(directory)))
            zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
            zkadmin.plan(MOVES)
            scenario(Scene(zkadmin, cluster, controller, proxy, write))
            assert controller.lost == controller.downtime == []
            return [write.number for write in proxy.writes if write.applied]

    def play_all(scenario):
        writes = play(scenario, 0)
        assert len(writes) >= 3
        with ThreadPoolExecutor(8) as pool:  # they mostly wait
            for outcome in [pool.submit(play, scenario, write) for write in writes]:
                outcome.result()

    return play_all


@both_eras
def test_execute_is_killed_and_resumed(at_each_write):
    def scenario(scene):
        scene.run_until_killed(*EXECUTE)
        scene.go_to_another_machine()
        scene.zkadmin("resume", "--yes").expect(0)
        assert_at_rest(scene.cluster, MOVES, OPERATORS_CONFIGS)

    at_each_write(scenario)


@both_eras
@pytest.mark.parametrize(
    "copy_time", [pytest.param(0, id="batch ended", marks=pytest.mark.soak), pytest.param(0.5, id="batch in flight")]
)
def test_execute_is_killed_and_rolled_back(at_each_write, copy_time):
    def scenario(scene):
        scene.controller.copy_time = copy_time
        scene.run_until_killed(*EXECUTE)
        scene.go_to_another_machine()
        scene.zkadmin("rollback", "--run", latest_run(scene.zkadmin)["id"], "--yes").expect(0)
        assert_at_rest(scene.cluster, ORIGINAL, OPERATORS_CONFIGS)

    at_each_write(scenario)


@pytest.mark.parametrize(("era", "next_command"), [(OLD, "cancel"), (OLD, "resume"), (NEW, "cancel")])
def test_cancel_is_killed(at_each_write, next_command):
    def scenario(scene):
        start_held(scene.zkadmin, scene.controller, *EXECUTE).kill()
        scene.run_until_killed("cancel")
        scene.go_to_another_machine()
        on_record = latest_run(scene.zkadmin)["kind"] == "cancel"  # its first write only stops the other process
        scene.zkadmin(next_command if on_record else "cancel", "--yes").expect(0)
        assert_at_rest(scene.cluster, ORIGINAL, OPERATORS_CONFIGS)

    at_each_write(scenario)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_execute_loses_its_connection(at_each_write, moment):
    def scenario(scene):
        trap = getattr(scene.proxy, moment)(scene.write, cut=True)
        scene.run_through_proxy(*EXECUTE).expect(0)
        assert trap.sprung == bool(scene.write)
        assert_at_rest(scene.cluster, MOVES, OPERATORS_CONFIGS)
        submitted = [(p, *target) for batch in scene.controller.batches for p, target in batch.targets.items()]
        assert len(submitted) == len(set(submitted))
        assert [run["state"] for run in scene.zkadmin("runs", "--json").json["runs"]] == ["done"]

    at_each_write(scenario)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_cancel_loses_its_connection(at_each_write, moment):
    def scenario(scene):
        start_held(scene.zkadmin, scene.controller, *EXECUTE).kill()
        getattr(scene.proxy, moment)(scene.write, cut=True)
        scene.run_through_proxy("cancel").expect(0)
        assert_at_rest(scene.cluster, ORIGINAL, OPERATORS_CONFIGS)
        assert scene.cluster.controller_epoch() == 2

    at_each_write(scenario)
