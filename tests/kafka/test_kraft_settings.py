"""After a migration to KRaft the controllers create and delete topics, by their own settings."""

import pytest

SETTINGS = {"num.partitions": "4", "default.replication.factor": "2", "delete.topic.enable": "false"}


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=2, settings=SETTINGS, reusable=False)
def test_the_settings_that_the_controllers_need_too_are_named(zkadmin, kafka):
    result = zkadmin("check", "--kraft", "--ask-brokers", "yes")
    result.expect(1, *SETTINGS)
