"""Feed damaged files to what reads them, under caps on memory and time. It needs Linux, and no server.

    python -m benchmarks.fuzz [GROUP...] [--cases 300] [--seed 0] [--keep FOLDER]

A file must be read, or be refused with a one-line `UserError`. Anything else is a fault: another exception, a
warning, the end of the process, or passing a cap. `--seed N --cases 1` runs case N again.
"""

import argparse
import multiprocessing
import random
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections import defaultdict
from pathlib import Path

from benchmarks.fuzz.targets import GROUPS
from streamclust.errors import UserError

HEADROOM = 400 << 20  # bytes of address space, over what the sound files need
CPU_SECONDS = 3  # for one case; a sound file takes milliseconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--cases", type=int, default=300, help="for each kind of file")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first case")
    parser.add_argument("--keep", type=Path, help="a folder for one file of each kind of fault")
    options, faults = parser.parse_args(), 0
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"there is no group {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        for target in (one for group in options.groups or GROUPS for one in GROUPS[group](Path(folder))):
            target.path.write_bytes(target.sound)
            target.use(target.path)  # which also loads and compiles all that the cases need
            found = outcomes(target, range(options.seed, options.seed + options.cases))
            target.path.write_bytes(target.sound)
            read, refused = (len(found.pop(outcome, ())) for outcome in ("read", "refused"))
            print(f"{target.path.name}: {read} read, {refused} refused", flush=True)
            for fault, cases in found.items():
                faults += len(cases)
                print(f"  {len(cases)} faults, first in case {cases[0]}: {fault}", flush=True)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / f"{cases[0]}-{target.path.name}").write_bytes(damaged(target, cases[0]))
    sys.exit(f"{faults} faults" if faults else 0)


def damaged(target, case):
    return target.damage(target.sound, random.Random(case))


def outcomes(target, cases):
    """The cases by their outcome. They run in a child, and after one that ends it, the rest in another."""
    found, cases = defaultdict(list), list(cases)
    while cases:
        ours, theirs = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=run, args=(target, cases, theirs))
        with ours:
            with theirs:
                child.start()
            try:
                while cases:
                    found[ours.recv()].append(cases.pop(0))
            except EOFError:
                child.join()
                is_slow = child.exitcode in (-signal.SIGPROF, -signal.SIGALRM)
                found["too slow" if is_slow else f"the process ended with {child.exitcode}"].append(
                    cases.pop(0)
                )
        child.join()
    return found


def run(target, cases, pipe):
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", ResourceWarning)  # the traceback of a refusal holds its file for a while
    for case in cases:
        target.path.write_bytes(damaged(target, case))
        signal.setitimer(
            signal.ITIMER_PROF, CPU_SECONDS
        )  # its signal ends the process, even in compiled code
        signal.alarm(60)  # for a case that waits, or whose work is done in another process
        result = outcome(target)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send(result)


def outcome(target):
    try:
        target.use(target.path)
    except UserError as error:
        causes = [error]
        while causes[-1].__context__:
            causes.append(causes[-1].__context__)
        if isinstance(causes[-1], MemoryError):
            return described(causes[-1])
        return (
            "a refusal of several lines, or of over 1,000 characters" if is_unclear(str(error)) else "refused"
        )
    except BaseException as error:  # a panic in Rust is no Exception
        return described(error)
    return "read"


def is_unclear(text):
    return "\n" in text or len(text) > 1000


def described(error):
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((one for one in reversed(frames) if "/streamclust/" in one.filename), frames[-1])
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


if __name__ == "__main__":
    main()
