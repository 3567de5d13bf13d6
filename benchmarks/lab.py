"""What each workbench command costs, on a small input and on a large one.

    python -m benchmarks.lab [--small 1000] [--large 10000] [--only WORD ...]

Sizes are in messages. The vector files hold 20 times as many words, of 300 numbers each, and get 0.45 classes
for each message, so the large one makes 4,500 classes of 200,000 words. All data is made up, from a seed.
Each case is the whole command in a process of its own, start-up included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import get_args

from streamclust.lab.plan import Method, ThemeMethod

DIMENSIONS = 300


def word(number):
    return "".join("bdfgklmnprtvz"[number // 39**i % 13] + "aou"[number // 39**i // 13 % 3] for i in range(4))


def write_inputs(folder, size):
    """A message has five words of its story, and seven drawn from a Zipf-like language."""
    import numpy as np

    random = np.random.default_rng(0)
    words = np.array([word(number) for number in range(20 * size)])
    stories = random.integers(len(words), size=(max(size // 60, 2), 15))
    for name, count in (("posts", size), ("test", size // 3)):
        with (folder / f"{name}.jsonl").open("w") as posts:
            for label in random.integers(len(stories), size=count).tolist():
                common = (len(words) ** random.random(7)).astype(int) - 1
                text = " ".join(words[[*random.choice(stories[label], 5, replace=False), *common]])
                print(json.dumps({"text": text, "label": label}), file=posts)
    centres = random.standard_normal((size, DIMENSIONS), np.float32)
    numbers = " %.4f" * DIMENSIONS
    with (folder / "vectors.bin").open("wb") as binary, (folder / "glove.txt").open("w") as glove:
        binary.write(f"{len(words)} {DIMENSIONS}\n".encode())
        for spelling in words:
            vector = centres[random.integers(size)] + random.standard_normal(DIMENSIONS, np.float32)
            binary.write(f"{spelling} ".encode() + vector.tobytes())
            print(spelling + numbers % tuple(vector.tolist()), file=glove)


def cases(size):
    classes = max(size * 45 // 100, 4)
    yield "evaluate", "evaluate posts.jsonl"
    for method in get_args(Method):
        yield f"cluster --method {method}", f"cluster posts.jsonl --method {method}"
    yield "compare", "compare posts.jsonl"
    for method in get_args(ThemeMethod):
        yield f"themes --method {method}", f"themes posts.jsonl --method {method}"
    yield "themes --topics auto", "themes posts.jsonl --topics auto"
    yield "similar", f"similar {word(0)} posts.jsonl"
    yield "similar --stories", f"similar {word(0)} posts.jsonl --stories"
    yield "model build, binary", f"model build vectors.bin --classes {classes} --words {20 * size}"
    yield "model build, text", f"model build glove.txt --classes {classes} --words {20 * size}"
    yield "model train", "model train posts.jsonl"
    yield "model show", "model show bank"
    yield "model classify", "model classify posts.jsonl test.jsonl"
    yield (
        "model sweep, 2 sizes",
        f"model sweep vectors.bin posts.jsonl test.jsonl --classes {classes // 2},{classes}",
    )


def measure(arguments, folder):
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "streamclust", *arguments.split()]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"streamclust {arguments} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--small", type=int, default=1_000)
    parser.add_argument("--large", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="cases whose name holds one")
    options = parser.parse_args()
    print(f"{'command':32}{'messages':>9}{'wall s':>8}{'CPU s':>8}{'MB':>7}")
    for size in (options.small, options.large):
        with tempfile.TemporaryDirectory() as folder:
            # A child starts with its parent's peak memory, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_inputs, Path(folder), size).result()
            for name, arguments in cases(size):
                if any(wanted in name for wanted in options.only):
                    wall, cpu, megabytes = measure(arguments, folder)
                    print(f"{name:32}{size:9,}{wall:8.2f}{cpu:8.2f}{megabytes:7.0f}", flush=True)


if __name__ == "__main__":
    main()
