"""Each command that `check` advises is pasted as it stands, and the finding goes.

Every rule has a scene in support/damage.py, and the scene says how many commands its remedy offers. So a new rule, or
a new command in an old remedy, fails a test until it is run.
"""

import re
from types import SimpleNamespace

import pytest

from rig import wait_until
from support.damage import EVEN, SCENES
from support.remedies import ONLY_LOOKS, commands_in, fixes_in, follow_ups_in, paste, remedies

WAYS = [
    pytest.param(era, prepare, finding, options, fixes, way, id=f"{finding}: {prepare.__name__}, {era}, way {way + 1}")
    for finding, fixes, options, era, prepare in SCENES
    for way in range(fixes or 1)
]


@pytest.mark.parametrize(("era", "prepare", "finding", "options", "fixes", "way"), WAYS)
def test_the_advised_command_ends_the_finding(zkadmin, cluster, controller, prepare, finding, options, fixes, way):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", EVEN)
    assert remedies(zkadmin) == {}
    manual_step = prepare(SimpleNamespace(zkadmin=zkadmin, cluster=cluster, controller=controller))
    # The commands have to bring the address along.
    options = (*options, "--zookeeper", zkadmin.env.pop("ZKADMIN_ZOOKEEPER"))
    wait_until(lambda: finding in remedies(zkadmin, *options), finding, 30, interval=0.25)
    remedy = remedies(zkadmin, *options)[finding]

    assert not re.search(r"\b(TOPIC|PLAN|LIST|SNAPSHOT|N)\b|--allow-|--yes", remedy)
    assert len(fixes_in(remedy)) == fixes, remedy
    for look in filter(ONLY_LOOKS.match, commands_in(remedy)):
        if look.startswith("zkadmin watch"):
            paste(zkadmin, f"{look} --max-wait 1s").expect(4)
        else:
            paste(zkadmin, look).expect(0)
    if manual_step:
        manual_step()
    if fixes:
        paste(zkadmin, fixes_in(remedy)[way]).expect(0)
        assert finding not in remedies(zkadmin, *options)
    for command in follow_ups_in(remedy):
        paste(zkadmin, command).expect(0)


def test_every_rule_has_a_scene(zkadmin, cluster):
    cluster.add_brokers([1])
    rules = set(re.findall(r'id="([^"]+)"', zkadmin("check", "--prometheus").expect(0).out))
    assert rules == {each.finding for each in SCENES}


def test_the_command_that_removes_a_malformed_znode_spares_a_real_topic(zkadmin, foo):
    foo.put("/brokers/topics/foo1", "")
    (command,) = fixes_in(remedies(zkadmin)["unreadable-znode"])
    paste(zkadmin, command).expect(1, "not empty")
    assert foo.state(("foo1", 0))
