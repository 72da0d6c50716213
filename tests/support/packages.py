"""Builds and installs packages without touching the machine's own."""

import os
import subprocess

from support import ROOT
from support.program import PROGRAM

DROP_INS = [
    f"kafka-{tool}{end}" for tool in ("reassign-partitions", "preferred-replica-election") for end in ("", ".sh")
]


def run(*command, **options):
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL", "DESTDIR")}
    env["PATH"] += ":/usr/sbin:/sbin"  # dpkg wants to see ldconfig
    env["DPKG_DEB_COMPRESSOR_TYPE"] = "none"  # xz would take most of the time
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def make(*words):
    """On the build under test, which it must not rebuild while other tests run it."""
    return run(
        "make", "--silent", "-C", ROOT, f"BUILD={PROGRAM.parent}", "--assume-old=all", "--assume-old=secure", *words
    )


def make_deb(directory):
    make("deb", f"PACKAGE_DIR={directory}")
    (deb,) = directory.glob("zkadmin_*.deb")
    return deb


def dpkg(root, *words):
    """With `root` as the whole system. Its database is empty, so dependencies are taken from the real one."""
    for part in ("updates", "info"):
        (root / "var/lib/dpkg" / part).mkdir(parents=True, exist_ok=True)
    forced = "--force-depends,not-root,script-chrootless"
    return run("dpkg", f"--root={root}", f"--log={root}/var/dpkg.log", "--path-include=*", forced, *words)


def make_portable(target, directory):
    """`make portable` or `make rpm`, with a build of its own."""
    run("make", "--silent", "-C", ROOT, f"BUILD={PROGRAM.parent}", f"PACKAGE_DIR={directory}", target)
    (package,) = directory.glob("*.rpm" if target == "rpm" else "zkadmin-*-linux-*.tar.gz")
    return package
