"""The metrics of `check`, and what the manual says of them and of its findings."""

import re
import subprocess

from support import ROOT

MONITORING = ROOT / "scripts/monitoring"


def _sections(headings):
    page = (ROOT / "docs/reference/check.md").read_text()
    return "\n".join(page.split(f"\n## {heading}\n")[1].split("\n## ")[0] for heading in headings)


def documented_severities(*headings):
    return re.findall(r"^\| `([a-z-]+)` \| (warning|critical|unknown) \|", _sections(headings), re.MULTILINE)


def documented_metrics(*headings):
    return set(re.findall(r"(?:^\||,) `zkadmin_(\w+)`", _sections(headings), re.MULTILINE))


def promtool(*arguments, stdin=None):
    result = subprocess.run(["promtool", *arguments], input=stdin, text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def samples(metrics):
    """{(name without its prefix, labels but the source): value}"""
    promtool("check", "metrics", stdin=metrics)
    rows = re.findall(r'^zkadmin_(\w+)\{source="(?:[^"\\]|\\.)*",?(.*)\} (\S+)$', metrics, re.MULTILINE)
    return {(name, labels): float(value) for name, labels, value in rows}
