"""The options for balance, what the summary says of each measure, and how `check` judges by the same settings."""

import json
import shlex

import pytest

from rig.placement import by_topic, read_reassignment
from support.made_up import ring, sizes_file, snapshot
from support.monitoring import documented_metrics, documented_severities, samples
from support.remedies import fixes_in

GB = 10**9
BROKERS = [1, 2, 3, 4]
# Even by counts, but the large partitions are on two brokers.
PLACEMENT = {("large", n): to for n, to in ring(20, 1, [1, 2]).items()}
PLACEMENT |= {("small", n): to for n, to in ring(20, 1, [3, 4]).items()}
SIZES = {f"{topic}-{n}": (3 if topic == "large" else 1) * GB for topic, n in PLACEMENT}


class Made:
    """A made-up cluster with sizes, on which plans are carried out."""

    def __init__(self, zkadmin, directory):
        self.zkadmin, self.directory = zkadmin, directory
        self.brokers, self.placement, self.sizes = BROKERS, dict(PLACEMENT), sizes_file(directory, SIZES)

    def __call__(self, command, *options):
        return self.zkadmin(
            command, "--snapshot", snapshot(self.directory, self.brokers, by_topic(self.placement)), *options
        )

    def carry_out(self, *options):
        moves = read_reassignment(self("plan", *options).expect(0).out)
        self.placement |= moves
        return moves

    def summary(self, *options):
        return self("plan", "--sizes", self.sizes, "--json", "-o", "plan.json", *options).expect(0).json

    def findings(self, *options):
        return {finding["id"]: finding for finding in self("check", "--json", *options).json["findings"]}


@pytest.fixture
def made(zkadmin, tmp_path):
    return Made(zkadmin, tmp_path)


def measures(summary):
    return {row["measure"]: row for row in summary["balance"]["measures"]}


def traffic_file(directory, rates):
    rows = [{"metric": {"topic": topic}, "value": [0, str(rate)]} for topic, rate in rates.items()]
    path = directory / "traffic.json"
    path.write_text(json.dumps({"status": "success", "data": {"resultType": "vector", "result": rows}}))
    return path


@pytest.mark.parametrize(
    ("command", "options", "code", "words"),
    [
        ("plan", ["--balance", "load"], 2, "a snapshot has none"),
        ("plan", ["--max-bytes", "1G"], 2, "--max-bytes is for a balance by load"),
        ("plan", ["--tolerance", 20], 2, "give --balance load"),
        ("check", ["--balance", "load"], 3, "give --sizes"),
        ("check", ["--tolerance", 20], 3, "--replica-skew"),
        ("check", ["--traffic", "traffic.json"], 3, "--traffic is for a balance by load"),
    ],
)
def test_options_that_can_have_no_effect_are_refused(made, command, options, code, words):
    made(command, *options).expect(code, words)


def test_a_tolerance_in_the_config_file_does_not_stop_a_plan_by_counts(made, tmp_path):
    (tmp_path / "zkadmin.conf").write_text("tolerance = 20\n")
    assert made.carry_out("--config", tmp_path / "zkadmin.conf") == {}


def test_the_summary_shows_each_measure_before_and_after(made):
    made("plan", "--sizes", made.sizes).expect(0, "bytes held", "50% to 150%", "uneven topics")
    summary = made.summary()
    assert summary["balance"]["by"] == "load"
    assert list(measures(summary)) == ["bytes_held", "bytes_led", "replicas", "leaders"]
    held = measures(summary)["bytes_held"]
    assert held["before"] == {
        "least": 10 * GB,
        "most": 30 * GB,
        "least_percent": 50,
        "most_percent": 150,
        "brokers_outside": 4,
    }
    assert (held["after"]["least"], held["after"]["most"], held["forced_by"]) == (20 * GB, 20 * GB, None)
    assert summary["balance"]["uneven_topics"]["before"] == 2


def test_an_even_load_holds_and_nothing_moves(made):
    made.placement = {(topic, n): to for topic in ("large", "small") for n, to in ring(20, 1, BROKERS).items()}
    summary = made.summary()
    assert (summary["partitions_changed"], summary["balance"]["holds"]) == (0, True)
    assert summary["balance"]["uneven_topics"] == {"before": 0, "after": 0, "forced_by": None}


def test_without_sizes_nothing_is_said_of_the_load(made):
    assert made("plan", "--json", "-o", "plan.json").expect(0).json["balance"] is None
    assert "load" not in made("plan").expect(0).err


def test_a_huge_partition_is_named(made, tmp_path):
    made.sizes = sizes_file(tmp_path, SIZES | {"large-7": 500 * GB})
    made("plan", "--sizes", made.sizes).expect(0, "large-7 alone has 500 GB")
    held = measures(made.summary())["bytes_held"]
    assert (held["forced_by"], held["topic"], held["partition"]) == ("huge-partition", "large", 7)


@pytest.mark.parametrize(
    ("options", "reason"),
    [(["--max-bytes", "6G"], "max-bytes"), (["--max-copies", 2], "max-copies"), (["--leaders-only"], "narrow-goal")],
)
def test_a_limit_is_named(made, options, reason):
    summary = made.summary(*options)
    assert summary["bytes_copied"] <= 6 * GB
    assert not summary["balance"]["holds"]
    assert measures(summary)["bytes_held"]["forced_by"] == reason


def test_capacity_sets_the_shares(made):
    held = {row["id"]: row["after"]["bytes"] for row in made.summary("--capacity", "1-2:100G,3-4:300G")["brokers"]}
    assert held == {1: 10 * GB, 2: 10 * GB, 3: 30 * GB, 4: 30 * GB}


def test_a_plan_by_counts_says_what_it_leaves_uneven(made, tmp_path):
    by_counts = ("plan", "--balance", "counts", "--sizes")
    made(*by_counts, made.sizes).expect(0, "no partition changes", "bytes held 50% to 150%", "--balance load")
    assert measures(made.summary("--balance", "counts"))["bytes_held"]["forced_by"] == "by-counts"
    equal = sizes_file(tmp_path, dict.fromkeys(SIZES, GB))
    made(*by_counts, equal, "--traffic", traffic_file(tmp_path, {"large": 9e6, "small": 1e6})).expect(
        0, "(bytes out 20% to 180%"
    )
    made.brokers = range(1, 8)  # 5 or 6 replicas each: uneven, but no plan does better
    assert "--balance load" not in made(*by_counts, equal).expect(0).err


@pytest.mark.parametrize(
    "settings", [[], ["--tolerance", 30], ["--capacity", "1-2:100G,3-4:300G"], ["--spare", 5]], ids=str
)
def test_the_remedy_of_load_skew_has_the_same_settings_and_ends_it(made, settings):
    made.brokers = [*BROKERS, 5] if "--spare" in settings else BROKERS
    (command,) = fixes_in(made.findings("--sizes", made.sizes, *settings)["load-skew"]["remedy"])
    _, rebalance, *options = shlex.split(command)
    assert rebalance == "rebalance"
    assert {"--sizes", *settings[:1]} == set(options[::2])
    assert made.carry_out(*options)
    assert made.findings("--sizes", made.sizes, *settings) == {}


def test_check_warns_from_ten_percent_or_from_the_tolerance(made, tmp_path):
    def skewed(percent, *options):
        sizes = {name: GB + (percent if name.startswith("large") else -percent) * GB // 100 for name in SIZES}
        return "load-skew" in made.findings("--sizes", sizes_file(tmp_path, sizes), *options)

    assert [skewed(8), skewed(8, "--tolerance", 3), skewed(20), skewed(20, "--tolerance", 25)] == [
        False,
        False,
        True,
        False,
    ]


def test_check_does_not_advise_undoing_a_balance_by_load(made, tmp_path):
    """The broker with the huge partition keeps little else, so the counts end uneven."""
    sizes = sizes_file(tmp_path, SIZES | {"large-7": 500 * GB})
    made.carry_out("--sizes", sizes)
    assert "replica-skew" in made.findings()
    assert made.findings("--sizes", sizes) == {}


def test_a_spare_gets_nothing_and_is_no_skew(made, tmp_path):
    made.brokers = [*BROKERS, 5]
    assert "replica-skew" in made.findings()
    assert made.findings("--spare", 5) == {}
    assert made.carry_out("--spare", 5) == {}
    assert 5 not in {to[0] for to in made.carry_out("--spare", 5, "--drain", 1).values()}
    made("plan", "--spare", 2).expect(0, "spare broker 2 is not empty", "--drain 2")
    made("plan", "--spare", 5, "--replace", "2:5").expect(2, "among --spare")
    (tmp_path / "zkadmin.conf").write_text("spare = 5\n")
    made("plan", "--config", tmp_path / "zkadmin.conf", "--replace", "2:5").expect(0, "take it out of `spare`")


def test_the_metrics_of_load_are_those_of_the_manual(made):
    def found(*options):
        return samples(made("check", "--prometheus", "--sizes", made.sizes, *options).out)

    by_load = found()
    more = by_load.keys() - found("--balance", "counts").keys()
    assert {labels for name, labels in more if name == "finding"} == {
        f'id="{finding}",severity="{severity}"' for finding, severity in documented_severities("Balance by load")
    }
    assert {name for name, _ in more} - {"finding"} == documented_metrics("Balance by load")
    assert by_load["finding", 'id="load-skew",severity="warning"'] == 4
    assert [by_load["broker_load_ratio", f'broker="{n}",measure="bytes_held"'] for n in BROKERS] == [1.5, 1.5, 0.5, 0.5]
