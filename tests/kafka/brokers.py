"""Apache Kafka in KRaft mode on loopback, from the jars that pom.xml names."""

import fcntl
import os
import secrets
import shutil
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, errors

from tests.servers import Server, Tansu, free_port, own_broker, until

POM = Path(__file__).with_name("pom.xml")
CLASSPATH = POM.parents[2] / ".kafka_cache/classpath"

# Java's second compiler and its parallel collector would take the cores from the workers under test.
SMALL_JVM = ("-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
FAST_JVM = ("-Xmx1g",)  # as Kafka ships, for benchmarks

# Small, and quick to do what takes minutes by default.
PROPERTIES = {
    "auto.create.topics.enable": "false",
    "broker.heartbeat.interval.ms": 500,
    "controller.listener.names": "CONTROLLER",
    "group.coordinator.threads": 1,
    "group.initial.rebalance.delay.ms": 0,
    "inter.broker.listener.name": "PLAINTEXT",
    "log.cleaner.backoff.ms": 100,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    "log.dirs": "data",
    "log.index.size.max.bytes": 1 << 20,
    "log.initial.task.delay.ms": 100,
    "log.retention.check.interval.ms": 250,
    "num.io.threads": 2,
    "num.network.threads": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
}


@cache
def why_no_kafka():
    """None once the jars are here. Maven is asked only the first time, and by one process."""
    if not shutil.which("java"):
        return "java is not installed"
    CLASSPATH.parent.mkdir(exist_ok=True)
    with POM.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _has_jars() and (reason := _fetch_jars()):
            return reason
    loaded = subprocess.run(java("--dry-run", "kafka.Kafka"), capture_output=True)
    return "it needs Java 17 or later" if loaded.returncode else None


def _has_jars():
    is_fresh = CLASSPATH.exists() and CLASSPATH.stat().st_mtime > POM.stat().st_mtime
    return is_fresh and all(Path(jar).is_file() for jar in CLASSPATH.read_text().split(os.pathsep))


def _fetch_jars():
    if not shutil.which("mvn"):
        return "Maven (mvn) is not installed"
    CLASSPATH.unlink(missing_ok=True)
    line = ["mvn", "-q", "-B", "-f", POM, "dependency:build-classpath", f"-Dmdep.outputFile={CLASSPATH}"]
    for _ in range(3):  # one lost download must not end a whole run
        done = subprocess.run(line, capture_output=True, text=True)
        if not done.returncode:
            return None
    return f"Maven could not fetch it: {(done.stdout + done.stderr).strip()[:300]}"


def require_kafka():
    if reason := why_no_kafka():
        pytest.skip(f"needs Apache Kafka, but {reason}")


def java(*arguments, options=SMALL_JVM):
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", *options, quiet, "-cp", CLASSPATH.read_text(), *arguments]


class Node(Server):
    """One process of a cluster. `start` returns once it serves clients."""

    def __init__(self, directory, port, properties, cluster_id, options):
        super().__init__(port, java("kafka.Kafka", "server.properties", options=options), directory)
        self.id, self._cluster_id = properties["node.id"], cluster_id
        lines = (f"{name}={value}\n" for name, value in properties.items())
        (self.directory / "server.properties").write_text("".join(lines))

    def start(self):
        if not (self.directory / "data").exists():
            line = java(
                "kafka.tools.StorageTool", "format", "-t", self._cluster_id, "-c", "server.properties"
            )
            done = subprocess.run(line, cwd=self.directory, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        super().start()
        until(self._serving, 180, self.log)
        return self

    def stop(self):
        """As an operator does: it hands its partitions over first."""
        self.process.terminate()
        self.process.wait(120)

    def _serving(self):
        with suppress(errors.KafkaError), KafkaAdminClient(bootstrap_servers=self.address) as admin:
            return self.id in [one["broker_id"] for one in admin.describe_cluster()["brokers"]]


@contextmanager
def cluster(directory, size=1, *, properties=(), secured=(), relay=None, options=SMALL_JVM):
    """Nodes that are each a broker and a controller.

    For a single one, `secured` may have more listeners, as protocol -> port, and `relay` may stand before it.
    """
    require_kafka()
    cluster_id = "A" + secrets.token_hex(10) + "A"  # 16 bytes in base64
    quorum = {number: free_port() for number in range(1, size + 1)}
    nodes = []
    for number, controller in quorum.items():
        port = free_port()
        ports = {"PLAINTEXT": port, **dict(secured)}
        if relay:
            relay.target = port
        own = {
            "node.id": number,
            "process.roles": "broker,controller",
            "controller.quorum.voters": ",".join(f"{one}@127.0.0.1:{at}" for one, at in quorum.items()),
            "listeners": _listeners(ports | {"CONTROLLER": controller}),
            "advertised.listeners": _listeners(ports | {"PLAINTEXT": relay.port if relay else port}),
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT," + ",".join(f"{p}:{p}" for p in ports),
            "default.replication.factor": size,
            "offsets.topic.replication.factor": size,
            "transaction.state.log.replication.factor": size,
        }
        given = PROPERTIES | own | dict(properties)
        nodes.append(Node(Path(directory) / f"kafka-{number}", port, given, cluster_id, options))
    with ExitStack() as stack:
        for node in nodes:
            stack.push(node)
        with ThreadPoolExecutor() as pool:  # none is ready until most are
            list(pool.map(Node.start, nodes))
        yield nodes


def _listeners(ports):
    return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())


@contextmanager
def broker(directory, options=SMALL_JVM):
    """HOST:PORT of the broker that STREAMCLUST_TEST_KAFKA names, else of Apache Kafka, else of Tansu."""
    if address := own_broker():
        yield address
    elif reason := why_no_kafka():
        warnings.warn(f"Tansu stands in for Apache Kafka, because {reason}.", stacklevel=1)
        with Tansu(directory) as server:
            yield server.address
    else:
        patient = {"broker.session.timeout.ms": 600_000}  # or on a busy machine it takes itself for dead
        with cluster(directory, properties=patient, options=options) as [node]:
            yield node.address
