"""Commands that run while topics come and go."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor


@contextlib.contextmanager
def churning(create_and_delete):
    """Calls the function with one new topic name after another during the block, and lists the names."""
    ending, names = threading.Event(), []

    def churn():
        for number in itertools.takewhile(lambda _: not ending.is_set(), itertools.count()):
            create_and_delete(f"churn{number}")
            names.append(f"churn{number}")

    with ThreadPoolExecutor(1) as pool:
        task = pool.submit(churn)
        try:
            yield names
        finally:
            ending.set()
            task.result()


def failures_of_40(zkadmin, *command):
    results = (zkadmin(*command) for _ in range(40))
    return [result.text for result in results if result.code != 0]
