"""Every benchmark of speed and memory, one after another.

    python -m benchmarks FILE...

Give it some tens of thousands of real short messages. It takes about half an hour and 14 GB of memory,
on an idle machine. Each part also runs alone, such as `python -m benchmarks.engine FILE...`.
"""

import subprocess
import sys


def main():
    if not (files := sys.argv[1:]) or files[0].startswith("-"):
        sys.exit(__doc__)
    parts = {"engine": files, "commands": files[:1], "formats": [], "queries": files[:1]}
    parts |= {
        "service": files,
        "up": files,
        "sources": [],
        "soak": [],
        "soak_year": [],
        "subscriptions": files,
        "web": files,
        "brief": files,
        "reading": files,
        "alerts": files,
        "lab": [],
    }
    failed = []
    for name, arguments in parts.items():
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=False).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()
