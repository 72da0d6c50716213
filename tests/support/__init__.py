"""What the black-box tests share: the program, a Kafka cluster made of znodes, its controller and a proxy."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytest.register_assert_rewrite("support.runs")
