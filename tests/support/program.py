"""Runs the program under test as an operator would: from a script, in the background or on a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import termios
import threading
from dataclasses import dataclass

import pytest

from rig import wait_until
from support import ROOT

PROGRAM = ROOT / os.environ.get("ZKADMIN", "build/zkadmin")
TIMEOUT = 120
WIDE = 4000  # columns of a terminal on which no message is wrapped
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL}


@dataclass
class Result:
    code: int  # minus the signal, if one ended the process
    out: str
    err: str
    directory: str = ""  # named after the test, so that a word found in it would prove nothing

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def expect(self, code, *words):
        """Requires this exit code, and each of the words on either stream, in any case."""
        __tracebackhide__ = True
        if self.code != code:
            pytest.fail(f"exit {self.code}, expected {code}:\n{self.text[-3000:]}")
        text, *wanted = (each.replace(self.directory, "").lower() for each in (self.text, *words))
        if missing := [word for word in wanted if word not in text]:
            pytest.fail(f"{missing} not in:\n{self.text[-3000:]}")
        return self


class Process:
    """A running program. On a terminal, both of its streams arrive in `out`."""

    def __init__(self, command, *, env, cwd, stdin, terminal):
        self._command = shlex.join(command)
        self._directory = str(cwd)
        self._out, self._err = bytearray(), bytearray()
        self._result = None
        command = ["env", "--default-signal", *command]  # a shell's background job, as pytest may be, ignores Ctrl-C
        if terminal:
            self._keyboard, screen = pty.openpty()
            fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, WIDE if terminal is True else terminal, 0, 0))
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
            self._process = subprocess.Popen(["setsid", "--ctty", *command], env=env, cwd=cwd, **streams)
            os.close(screen)
            self._threads = [_in_thread(_drain, open(self._keyboard, "rb", buffering=0), self._out)]  # noqa: SIM115
        else:
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self._process = subprocess.Popen(command, env=env, cwd=cwd, bufsize=0, start_new_session=True, **streams)
            self._threads = [
                _in_thread(_feed, self._process.stdin, stdin.encode() if isinstance(stdin, str) else stdin),
                _in_thread(_drain, self._process.stdout, self._out),
                _in_thread(_drain, self._process.stderr, self._err),
            ]
        self.pid = self._process.pid

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def text(self):
        """All that it has printed so far."""
        return _decode(self._out + self._err)

    def wait_until(self, condition, what, timeout=TIMEOUT):
        """Like rig.wait_until, but fails at once if the program ends first."""
        __tracebackhide__ = True
        wait_until(lambda: condition() or not self.running, what, timeout, interval=0.02)
        if not self.running:
            result = self.wait()
            if not condition():
                pytest.fail(f"exit {result.code} while waiting for {what}:\n{result.text[-3000:]}")

    def wait_for(self, pattern, timeout=TIMEOUT):
        """Waits until the output matches a regular expression, in any case."""
        __tracebackhide__ = True
        search = re.compile(pattern, re.IGNORECASE).search
        self.wait_until(lambda: search(self.text.replace(self._directory, "")), f"the output {pattern!r}", timeout)

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        if self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()
        return self.wait()

    def wait(self, timeout=TIMEOUT):
        """Fails the test on a hang, a crash or a sanitizer's report."""
        __tracebackhide__ = True
        if self._result:
            return self._result
        try:
            code = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            pytest.fail(f"still running after {timeout} s: {self._command}\n{self.kill().text[-3000:]}")
        for thread in self._threads:
            thread.join()
        self._result = Result(code, _decode(self._out), _decode(self._err), self._directory)
        print(f"$ {self._command}\n{self._result.out[-4000:]}{self._result.err[-4000:]}[exit {code}]")
        if -code in CRASHES or SANITIZER_REPORT.search(self._result.text):
            pytest.fail(f"crash or sanitizer report (exit {code}): {self._command}\n{self._result.text[-8000:]}")
        return self._result


class Runner:
    """`zkadmin("verify", plan)` runs to the end, and `zkadmin.start(...)` returns at once.

    The program works in `directory`, which is also its home, and sees no environment but `env`.
    """

    def __init__(self, directory):
        self.directory = directory
        self.state_dir = directory / "state" / "zkadmin"
        self.env = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.env |= {"PATH": os.environ["PATH"], "HOME": str(directory), "XDG_STATE_HOME": str(self.state_dir.parent)}
        self.env |= {"LANG": "C.UTF-8", "TZ": "UTC", "TERM": "xterm", "ZKADMIN": str(PROGRAM)}
        self._processes = []

    def __call__(self, *args, timeout=TIMEOUT, **options):
        __tracebackhide__ = True
        return self.start(*args, **options).wait(timeout)

    def start(self, *args, stdin="", env=None, terminal=False, program=PROGRAM):
        """`env` adds variables, and a value of None removes one. `terminal` is True, or its width."""
        env = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        command = [str(word) for word in (program, *args)]
        self._processes.append(Process(command, env=env, cwd=self.directory, stdin=stdin, terminal=terminal))
        return self._processes[-1]

    def plan(self, moves, name="plan.json"):
        """Writes {(topic, partition): replicas} as Kafka's reassignment JSON, and returns the path."""
        path = self.directory / name
        path.write_text(reassignment_json(moves))
        return path

    def write_config(self, content, name="zkadmin.conf", mode=0o600):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return name

    def close(self):
        with contextlib.ExitStack() as stack:
            for process in self._processes:
                stack.callback(process.kill)


def reassignment_json(moves):
    rows = [{"topic": topic, "partition": number, "replicas": replicas} for (topic, number), replicas in moves.items()]
    return json.dumps({"version": 1, "partitions": rows})


def parse_reassignment(text):
    """The reverse of reassignment_json."""
    return {(row["topic"], row["partition"]): row["replicas"] for row in json.loads(text)["partitions"]}


def _decode(data):
    return bytes(data).decode(errors="backslashreplace")


def _in_thread(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


def _feed(pipe, data):
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.write(data)


def _drain(stream, buffer):
    with contextlib.suppress(OSError), stream:  # a terminal ends with EIO
        while chunk := stream.read(65536):
            buffer += chunk
