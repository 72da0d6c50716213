"""make install, uninstall, deb and dist. Everything goes into the test's own directory."""

import os
import subprocess
import tarfile

import pytest

from support import ROOT
from support.packages import DROP_INS, dpkg, make, make_deb


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def assert_programs_run(zkadmin, prefix):
    zkadmin("--version", program=prefix / "bin" / "zkadmin").expect(0, "zkadmin")
    for name in DROP_INS:
        own_option = "--generate" if "reassign" in name else "--path-to-json-file"
        assert own_option in zkadmin("--help", program=prefix / "bin" / name).text


def test_install_and_uninstall(zkadmin, tmp_path):
    stage = tmp_path / "a stage"
    places = f"DESTDIR={stage}", "PREFIX=/opt/z"
    for _ in range(2):
        assert "kept" not in make("install", *places)
    assert_programs_run(zkadmin, stage / "opt/z")
    shared = {"man/man1/zkadmin.1", "bash-completion/completions/zkadmin", "doc/zkadmin/docs/reference/commands.md"}
    assert shared <= files_under(stage / "opt/z/share")
    assert files_under(stage / "opt/z/share/doc/zkadmin/scripts/monitoring") == files_under(ROOT / "scripts/monitoring")
    make("uninstall", *places)
    assert files_under(stage) == set()


def test_kafkas_own_script_is_neither_replaced_nor_removed(tmp_path):
    theirs = tmp_path / "bin" / "kafka-reassign-partitions"
    theirs.parent.mkdir()
    theirs.write_text("Kafka's")
    assert f"kept the {theirs.name} that" in make("install", f"PREFIX={tmp_path}")
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_under(tmp_path) == {"bin/kafka-reassign-partitions"}
    assert theirs.read_text() == "Kafka's"


@pytest.fixture
def deb(tmp_path):
    return make_deb(tmp_path)


def test_the_deb_installs_and_goes_without_a_trace(zkadmin, deb, tmp_path):
    def field(name):
        return subprocess.run(["dpkg-deb", "--field", deb, name], check=True, capture_output=True, text=True).stdout

    assert all(library in field("Depends") for library in ("libsasl2", "libssl", "libkrb5", "libpopt"))
    assert field("Recommends") == "libsasl2-modules, libsasl2-modules-gssapi-mit\n"
    root = tmp_path / "root"
    dpkg(root, "--install", deb)
    assert_programs_run(zkadmin, root / "usr")
    zkadmin("--version", program=root / "usr/bin/zkadmin").expect(0, "digest, SASL", "TLS: built in", "Kerberos: built")
    assert "Apache License" in (root / "usr/share/doc/zkadmin/licenses/zookeeper/LICENSE").read_text()
    assert all(path.stat().st_mode & os.R_OK for path in (root / "usr").rglob("*"))
    assert (root / "usr/share/doc/zkadmin/copyright").read_text() == (ROOT / "LICENSE").read_text()
    dpkg(root, "--purge", "zkadmin")
    assert files_under(root / "usr") == set()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="make dist needs a git checkout")
def test_the_tarball_holds_the_sources_under_one_directory(zkadmin, tmp_path):
    make("dist", f"PACKAGE_DIR={tmp_path}")
    name = zkadmin("--version").out.splitlines()[0].replace(" ", "-")
    with tarfile.open(tmp_path / f"{name}.tar.gz") as tarball:
        members = set(tarball.getnames())
    assert {f"{name}/{file}" for file in ("Makefile", "LICENSE", "zkadmin/cli/main.c", "mk/install.mk")} <= members
    assert {member.split("/")[0] for member in members} == {name}
