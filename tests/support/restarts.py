"""A restart command for `roll` that hands each call to the test."""

import contextlib
import os
import threading

SCRIPT = """
mkfifo "answer.$$"
echo "$$ $ZKADMIN_BROKER_ID $ZKADMIN_BROKER_HOST $ZKADMIN_BROKER_RACK" > calls
read -r code < "answer.$$"
echo "the command is done"
exit "$code"
"""


class Restarter(contextlib.ExitStack):
    """`zkadmin("roll", *restarter.command)` calls `action(broker)`, whose result, or else 0, is the exit code."""

    command = ("--", "sh", "-c", SCRIPT)

    def __init__(self, directory, action):
        super().__init__()
        self.action = action
        self.brokers = []  # of each call
        self.places = {}  # {broker: [host, rack]}, as the environment had them
        self._directory, self._faults = directory, []
        os.mkfifo(directory / "calls")
        # Each pipe is open for reading and writing, so that a command that was killed blocks nobody.
        self._calls = self.enter_context((directory / "calls").open("r+b", buffering=0))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        self.callback(self._stop)

    def _serve(self):
        with contextlib.ExitStack() as answers:
            while words := self._calls.readline().decode().split():
                pid, broker, *place = words
                self.brokers.append(int(broker))
                self.places[int(broker)] = place
                try:
                    code = self.action(int(broker)) or 0
                except Exception as fault:
                    self._faults.append(fault)
                    code = 99
                answer = os.open(self._directory / f"answer.{pid}", os.O_RDWR)
                answers.callback(os.close, answer)
                os.write(answer, f"{code}\n".encode())

    def _stop(self):
        self._calls.write(b"\n")
        self._thread.join()
        if self._faults:
            raise self._faults[0]
