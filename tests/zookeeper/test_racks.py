"""What the preview says of racks, against what the run then does."""

import pytest

from rig.loads import Load, write_sizes
from rig.placement import by_topic, even_placement, in_racks
from support.cluster import NEW, OLD

GB, MB = 10**9, 10**6


def fill(cluster, zkadmin, live, placement, load):
    cluster.add_brokers(live)
    for topic, partitions in by_topic(placement).items():
        cluster.add_topic(topic, partitions)
    write_sizes(zkadmin.directory / "sizes.json", placement, dict.fromkeys(placement, load))
    return "--sizes", zkadmin.directory / "sizes.json", "--capacity", "unlimited", "--throttle", "off", "--yes"


@pytest.mark.parametrize("era", [OLD, NEW])
def test_a_new_order_of_followers_copies_nothing_and_changes_no_leader(zkadmin, cluster, controller):
    live, before = in_racks(6, 3), {("t", n): [(n + i) % 6 + 1 for i in range(3)] for n in range(48)}
    options = fill(cluster, zkadmin, live, before, Load(GB, MB, MB))
    for number in range(6):
        cluster.set_state(("t", number), leader=before["t", number][2])
        cluster.set_state(("t", 6 + number), isr=before["t", 6 + number][:2])
    leaders = cluster.leaders()
    zkadmin("rebalance", *options).expect(0, "24 partitions only get a new order of followers")
    assert cluster.leaders() == leaders
    assert not controller.elections
    assert not any(batch.copies for batch in controller.batches)
    zkadmin("rebalance", *options).expect(0, "nothing to do")


@pytest.mark.parametrize("within", [[], ["--copy-within-racks"]])
@pytest.mark.parametrize(("brokers", "goal"), [(12, []), (9, ["--drain", 1])], ids=["grow", "drain"])
def test_the_bytes_between_racks_are_those_of_the_run(zkadmin, cluster, controller, brokers, goal, within):
    live, before = in_racks(brokers, 3), even_placement(1, 36, 3, 9, 3)
    options = fill(cluster, zkadmin, live, before, Load(100 * GB, 0, 0))
    for number in range(5):
        cluster.set_state(("topic0", number), leader=before["topic0", number][1])
    result = zkadmin("rebalance", "--balance", "counts", *goal, *within, *options, "--json").expect(0).json["cost"]
    crossings = [live[to] != live[batch.leaders[key]] for batch in controller.batches for key, to in batch.copies]
    assert result["replicas_copied"] == len(crossings)
    assert result["bytes_across_racks"] == sum(crossings) * 100 * GB
