"""Which partitions `describe` lists one by one."""

import pytest

from support.made_up import EVEN, moving, snapshot


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (("--broker", 0), ["u-0"]),
        (("--broker", 3), ["t-1", "t-2"]),
        (("--broker", 9), ["u-1"]),
        (("--broker", 4), []),
        (("--unhealthy",), ["t-1", "u-1"]),
        (("--unhealthy", "--broker", 2), ["t-1"]),
        (("--unhealthy", "--topics", "u"), ["u-1"]),
        (("--partitions", "t-2,u-0"), ["t-2", "u-0"]),
    ],
)
def test_lists(zkadmin, tmp_path, options, names):
    states = {("t", 1): {"leader": 2, "isr": [2]}}
    cluster = snapshot(tmp_path, range(5), {"t": EVEN, "u": {0: [0, 1], 1: [9]}}, states=states)
    listed = zkadmin("describe", "--snapshot", cluster, "--json", *options).expect(0).json["placement"]
    assert [f"{row['topic']}-{row['partition']}" for row in listed] == names
    shown = zkadmin("describe", "--snapshot", cluster, *options).expect(0).out
    assert [line.split()[0] for line in shown.splitlines() if line[1:2] == "-"] == names
    assert ("no partition matches" in shown) == (not names)


def test_an_unknown_broker_is_refused(zkadmin, tmp_path):
    zkadmin("describe", "--snapshot", snapshot(tmp_path), "--broker", 7).expect(1, "broker 7 is not registered")


@pytest.mark.parametrize(("target", "count"), [([3, 2], 0), ([7, 2], 1)])
def test_a_move_is_unhealthy_only_with_a_dead_broker(zkadmin, tmp_path, target, count):
    cluster = snapshot(tmp_path, **moving(target, marked=True))
    assert len(zkadmin("describe", "--snapshot", cluster, "--unhealthy", "--json").expect(0).json["placement"]) == count


@pytest.mark.parametrize("choice", [("--topics", "u"), ("--partitions", "t-1")])
def test_a_move_outside_the_choice_is_not_judged(zkadmin, tmp_path, choice):
    cluster = snapshot(tmp_path, topics={"t": EVEN, "u": EVEN}, **moving([3, 2], marked=True))
    assert "t-0  to 3,2\n" in zkadmin("describe", "--snapshot", cluster, *choice).expect(0).out
