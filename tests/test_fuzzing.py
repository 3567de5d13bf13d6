"""A short run of the fuzzer, so that it keeps working. With `--long`, a full one."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_damaged_files_are_read_or_clearly_refused(long):
    command = [sys.executable, "-m", "benchmarks.fuzz", "--cases", "300" if long else "8"]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    lines = result.stdout.splitlines()
    assert sum(", 0 refused" not in line for line in lines) > len(lines) / 2 > 15
