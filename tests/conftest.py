import os
import signal

import pytest

from support.program import Runner


def pytest_configure():
    """As after Ctrl-C, the fixtures then stop the servers that they started."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


@pytest.fixture
def zkadmin(tmp_path):
    """Runs the program in tmp_path, and kills what is still running when the test ends."""
    runner = Runner(tmp_path)
    yield runner
    runner.close()


def fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_skipped_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped_in_ci((yield).get_result())
