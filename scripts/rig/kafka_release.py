"""A Kafka release: its jars, and how to run its broker and its tools."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# One of each era of the controller, which was rewritten for reassignments in 2.4.
NEWEST = "3.9.2"
OLDEST = "1.1.1"

SCRIPTS = Path(__file__).resolve().parents[1]
# Many short-lived JVMs share a few cores, so starting quickly counts for more than peak speed.
QUICK_JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xlog:disable"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zkadmin" / "kafka"
LOGGING = f"-Dlog4j.configuration={Path(__file__).with_name('kafka_log4j.properties').resolve().as_uri()}"


@dataclass(frozen=True)
class Release:
    version: str
    class_path: str

    def at_least(self, *version: int) -> bool:
        return tuple(map(int, self.version.split("."))) >= version

    def command(self, main_class: str, *arguments: object, options: Sequence[str] = ()) -> list[str]:
        archive = [f"-XX:SharedArchiveFile={self.class_archive}"] if self.class_archive.exists() else []
        java = ["java", *QUICK_JVM, *archive, LOGGING, *options]
        return [*java, "-cp", self.class_path, main_class, *map(str, arguments)]

    @property
    def class_archive(self) -> Path:
        """A broker's classes, parsed and verified. Java ignores an archive that another Java or class path made."""
        return CACHE / f"{self.version}.jsa"

    def archive_classes(self, class_lists: Sequence[Path]) -> None:
        """Makes later starts quicker, once for each release. The longest list is that of a controller."""
        if self.class_archive.exists():
            return
        longest = max((path.read_text() for path in class_lists), key=len)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as directory:
            archive, class_list = Path(directory, "classes.jsa"), Path(directory, "classes.txt")
            class_list.write_text(longest[: longest.rfind("\n") + 1])  # its writer was killed, perhaps in mid-line
            dump = ["-Xshare:dump", f"-XX:SharedClassListFile={class_list}", f"-XX:SharedArchiveFile={archive}"]
            subprocess.run(["java", *dump, "-cp", self.class_path], capture_output=True, check=True)
            archive.replace(self.class_archive)

    def run_tool(self, main_class: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Leaves the exit code to the caller: before 2.6 the tools exit 0 after most errors."""
        command = self.command(main_class, *arguments, options=["-Dlog.level=WARN"])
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
