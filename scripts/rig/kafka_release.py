"""A Kafka release: its jars, and how to run its broker and its tools."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# One of each era of the controller, which was rewritten for reassignments in 2.4.
NEWEST = "3.9.2"
OLDEST = "1.1.1"

SCRIPTS = Path(__file__).resolve().parents[1]
# Many short-lived JVMs share a few cores, so starting quickly counts for more than peak speed.
QUICK_JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
LOGGING = f"-Dlog4j.configuration={Path(__file__).with_name('kafka_log4j.properties').resolve().as_uri()}"


@dataclass(frozen=True)
class Release:
    version: str
    class_path: str

    def at_least(self, major: int, minor: int) -> bool:
        return tuple(map(int, self.version.split(".")[:2])) >= (major, minor)

    def command(self, main_class: str, *arguments: object, properties: dict[str, str] | None = None) -> list[str]:
        defined = [f"-D{key}={value}" for key, value in (properties or {}).items()]
        return ["java", *QUICK_JVM, LOGGING, *defined, "-cp", self.class_path, main_class, *map(str, arguments)]

    def run_tool(self, main_class: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Leaves the exit code to the caller: before 2.6 the tools exit 0 after most errors."""
        command = self.command(main_class, *arguments, properties={"log.level": "WARN"})
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)

    @property
    def reassign_tool(self) -> str:
        package = "org.apache.kafka.tools.reassign" if self.at_least(3, 7) else "kafka.admin"
        return f"{package}.ReassignPartitionsCommand"


@cache
def release(version: str) -> Release:
    """Fetches the jars the first time. With KAFKA_HOME set, it is the release installed there, whatever `version`."""
    class_path = subprocess.check_output([SCRIPTS / "kafka-classpath", version], text=True).strip()
    broker_jar = re.search(r"/kafka_[\d.]+-(\d+(?:\.\d+)+)[^/:]*\.jar", class_path)
    if not broker_jar:
        raise RuntimeError(f"there is no kafka_*.jar in {class_path}")
    return Release(broker_jar[1], class_path)


def versions_to_test() -> list[str]:
    if os.environ.get("KAFKA_HOME"):
        return [release(NEWEST).version]
    return os.environ.get("KAFKA_VERSIONS", f"{NEWEST} {OLDEST}").split()
