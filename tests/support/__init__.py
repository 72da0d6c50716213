"""What the black-box tests share: the program, a Kafka cluster made of znodes, its controller and a proxy."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
