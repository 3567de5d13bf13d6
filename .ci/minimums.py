"""Print constraints.txt, but with each direct dependency at the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
TIED = ("llvmlite", "pydantic-core")  # each to one version of a direct dependency

dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
lowest = dict(re.findall(r"(?m)^([\w-]+)(?:\[.*\])?>=([\d.]+)", "\n".join(dependencies)))
for line in (ROOT / "constraints.txt").read_text().splitlines():
    if line.partition("==")[0] not in (*lowest, *TIED):
        print(line)
for name, version in lowest.items():
    print(f"{name}=={version}")
