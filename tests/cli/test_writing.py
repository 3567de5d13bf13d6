"""A command that cannot finish its output says so in one line, and leaves nothing behind."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from streamclust.service.demo import SAMPLE
from tests.servers import until

COMMAND = [sys.executable, "-m", "streamclust"]


def cluster_to(output, **options):
    done = subprocess.run(
        [*COMMAND, "cluster", SAMPLE, "-o", output], capture_output=True, text=True, **options
    )
    return done.returncode, [line for line in done.stderr.splitlines() if ": columns: " not in line]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(tmp_path):
    assert cluster_to(tmp_path / "fine.xlsx")[0] == 0  # compiles the engine, which the limit would prevent

    (tmp_path / "full.xlsx").symlink_to("/dev/full")
    expected = ["streamclust: cannot write the results: No space left on device"]
    assert cluster_to(tmp_path / "full.xlsx") == (1, expected)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    expected = ["streamclust: cannot write the results: File too large"]
    assert cluster_to(tmp_path / "large.xlsx", preexec_fn=limit) == (1, expected)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["fine.xlsx", "full.xlsx"]


def test_sigterm_leaves_no_draft(tmp_path):
    os.mkfifo(vectors := tmp_path / "vectors.txt")  # nothing ever comes through it
    with subprocess.Popen([*COMMAND, "model", "build", vectors, "-o", tmp_path / "model"]) as building:
        try:
            until(lambda: list(tmp_path.glob(".*.part")))
        finally:
            building.terminate()
        assert building.wait(60) == 143
    assert list(tmp_path.iterdir()) == [vectors]
