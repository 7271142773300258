"""Kill the workflow at random moments. The next invocation must give the same runs.csv and repeat nothing."""

import argparse
import os
import random
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import small_study


def kill_after(folder: Path, seconds: float) -> bool:
    """SIGKILL the workflow with all its jobs, unless it ends first."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(small_study.command("--cores", "2"), cwd=folder, start_new_session=True, **quiet)
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
        return False
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return True


def resume(folder: Path, *targets: str) -> bool:
    """Do as a user would: run again, and if told of a lock, paste the command. Return whether there was one."""
    done = small_study.run(folder, *targets, check=False)
    if done.returncode:
        *_, advice, command = done.stderr.splitlines()
        if not advice.endswith("Clear it with"):
            raise RuntimeError(done.stderr)
        subprocess.run(shlex.split(command), check=True, capture_output=True)
        small_study.run(folder, *targets)
    return bool(done.returncode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills, rng = parser.parse_args().kills, random.Random(0)
    with TemporaryDirectory() as name:
        start = time.perf_counter()
        small_study.run(undisturbed := small_study.prepare(Path(name, "undisturbed")))
        duration = time.perf_counter() - start
        print(f"Undisturbed: {duration:.1f} s\n\n| Killed at, s | Files kept | Made again | Lock | Same runs.csv |")
        print("|--:|--:|--:|---|---|")
        while kills:
            with TemporaryDirectory() as trial:
                if not kill_after(folder := small_study.prepare(Path(trial)), moment := rng.uniform(0, duration)):
                    continue
                before, was_locked, kills = small_study.stored(folder), resume(folder), kills - 1
                again = len(before.items() - small_study.stored(folder).items())
                is_same = small_study.runs_csv(folder) == small_study.runs_csv(undisturbed)
                print(f"| {moment:.1f} | {len(before)} | {again} | {was_locked} | {is_same} |", flush=True)


if __name__ == "__main__":
    main()
