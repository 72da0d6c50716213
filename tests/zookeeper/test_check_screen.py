"""What `check` and other commands show a person: the order on a terminal, and commands that can be pasted."""

from support.brokers import ScriptedBrokers
from support.remedies import commands_in


def test_a_terminal_gets_short_lines_and_the_status_last(zkadmin, foo):
    foo.kill_broker(4)
    piped = zkadmin("check").expect(2).out.splitlines()
    assert piped[0].startswith("ZKADMIN CRITICAL - missing-broker") and " | brokers=5 " in piped[0]
    shown = zkadmin("check", terminal=80).expect(2).text.splitlines()
    assert shown[0].startswith("note: ")
    assert [line for line in shown if len(line) > 80 and "`" not in line] == []
    status = next(number for number, line in enumerate(shown) if line.startswith("ZKADMIN"))
    assert " ".join(line.strip() for line in shown[status:]) == piped[0].split(" | ")[0]


def test_a_hint_keeps_the_address_and_the_login(zkadmin, foo):
    foo.damage_topic("foo1")
    words = f"--zookeeper {foo.address} --command-config {zkadmin.write_config('', 'admin.properties')}"
    result = zkadmin("describe", "--topics", "foo1", *words.split())
    assert commands_in(result.text) == [f"zkadmin check {words}"]


def test_frozen_brokers_are_not_blamed_on_the_listener(zkadmin, foo):
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            broker.frozen = True
        for options in ([], ["--ask-brokers", "yes", "--timeout", "1s"]):
            out = zkadmin("check", *options).out
            assert "frozen or overloaded" in out and "listener" not in out and "reached" not in out
