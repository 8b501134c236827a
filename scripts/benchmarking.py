"""What the benchmarks share: timing a process, peers in one warm process a core, and tables."""

import argparse
import importlib.util
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import TypeVar

CORES = len(os.sched_getaffinity(0))
ROOT = Path(__file__).resolve().parent.parent
Word = str | Path
Item = TypeVar("Item")
Result = TypeVar("Result")


class Failure(Exception):
    """A contender did not do its job."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mb: float = 0
    output: str = ""
    cpu_seconds: float = 0


def say(text: str) -> None:
    print(text, flush=True)


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its heading."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def figure(number: float) -> str:
    """To three digits, or whole."""
    return f"{number:,.{0 if number >= 99.95 else 1 if number >= 9.995 else 2}f}"


def add_cvocl_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cvocl", help="the program to time (default: $CVOCL, or this checkout's build)",
                        default=os.environ.get("CVOCL") or str(ROOT / "build/cvocl"))


def located(parser: argparse.ArgumentParser, program: str) -> Path:
    if path := shutil.which(program):
        return Path(path).absolute()
    parser.error(f"{program} is not a program; build it, or give its path")


def run(*command: Word, timeout: float = threading.TIMEOUT_MAX, keep_stdout: bool = True) -> Usage:
    """Linux counts this process's resident memory into a child's peak, so pictures stay in the workers."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL,
                                   stdout=log if keep_stdout else subprocess.DEVNULL, stderr=log)
        watchdog = threading.Timer(timeout, process.kill)
        watchdog.start()
        try:
            _, status, resources = os.wait4(process.pid, 0)
        finally:
            watchdog.cancel()
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().strip()
    if process.returncode != 0:
        ending = f"ran over {timeout:g} s" if seconds >= timeout else f"gave status {process.returncode}"
        raise Failure(f"{Path(command[0]).name} {ending}: {' '.join(output[-300:].split())}")
    return Usage(seconds, resources.ru_maxrss * 1024 / 1e6, output, resources.ru_utime + resources.ru_stime)


def in_turns(contenders: Mapping[str, Callable[[], Usage]], rounds: int,
             before_each: Callable[[], object] = lambda: None) -> dict[str, Usage]:
    """Each one's median times and highest peak. Taking turns spreads a change in the load over them all."""
    usages: dict[str, list[Usage]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            before_each()
            usages[name].append(contender())
    return {name: Usage(statistics.median(each.seconds for each in own), max(each.peak_mb for each in own),
                        cpu_seconds=statistics.median(each.cpu_seconds for each in own))
            for name, own in usages.items()}


def start_worker(all_started: Barrier) -> None:
    os.environ["VIPS_CONCURRENCY"] = "1"
    if importlib.util.find_spec("cv2"):
        import cv2
        cv2.setNumThreads(1)
    all_started.wait()


@cache
def workers() -> ProcessPoolExecutor:
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(CORES, context, start_worker, (context.Barrier(CORES),))
    pool.submit(os.getpid).result()
    return pool


def in_workers(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(workers().map(function, items, chunksize=max(1, len(items) // (CORES * 32))))


def full_chroma() -> tuple[int, int]:
    """The parameter with which OpenCV writes a JPEG in 4:4:4, and not in 4:2:0."""
    import cv2
    if not hasattr(cv2, "IMWRITE_JPEG_SAMPLING_FACTOR"):
        sys.exit("JPEGs in 4:4:4 need OpenCV 4.7 or later for Python: pip install opencv-python-headless")
    return cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444


def opencv_file(chain: str, quality: int, folder: str, out: str, name: str) -> None:
    import cv2
    image = cv2.imread(f"{folder}/{name}", cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise Failure(f"OpenCV cannot read {folder}/{name}")
    if chain == "blur:5":
        image = cv2.GaussianBlur(image, (31, 31), 5)
    elif chain == "resize:fit=256x256":
        height, width = image.shape[:2]
        scale = 256 / max(width, height)
        image = cv2.resize(image, (round(width * scale), round(height * scale)), interpolation=cv2.INTER_AREA)
    elif chain != "copy":
        raise ValueError(f"no OpenCV calls are written for {chain}")
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, quality, *(full_chroma() if quality >= 95 else ())]
    if not cv2.imwrite(f"{out}/{name}", image, jpeg if name.endswith(".jpg") else []):
        raise Failure(f"OpenCV cannot write to {out}")


def timed_opencv(chain: str, folder: Path, names: Sequence[str], out: Path, quality: int = 90) -> float:
    """Starting Python and importing OpenCV are left out of the time."""
    if importlib.util.find_spec("cv2") is None:
        sys.exit("This needs OpenCV for Python: pip install opencv-python-headless")
    workers()
    start = time.perf_counter()
    in_workers(partial(opencv_file, chain, quality, str(folder), str(out)), names)
    return time.perf_counter() - start
