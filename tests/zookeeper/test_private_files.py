"""A snapshot can hold passwords, however it reaches its file."""

import json

import pytest

from support.program import PROGRAM


@pytest.mark.parametrize(
    "output", ["> saved", ">> saved", "-o - > saved", "-o /dev/stdout > saved", "-o saved > saved"]
)
def test_a_redirected_snapshot_is_private(foo, zkadmin, output):
    foo.set_config("brokers/1", {"plugin.password": "s3cret"})
    zkadmin("-c", f"umask 022; {PROGRAM} snapshot {output}", program="sh").expect(0)
    saved = zkadmin.directory / "saved"
    assert "s3cret" in json.dumps(json.loads(saved.read_text()))
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_redirected_plan_keeps_its_mode(foo, zkadmin):
    zkadmin("-c", f"umask 022; {PROGRAM} plan > saved", program="sh").expect(0)
    assert (zkadmin.directory / "saved").stat().st_mode & 0o777 == 0o644
