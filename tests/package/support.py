"""What the package tests share. CVOCL_BUILD names the build folder, as ctest sets it."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Optional, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CVOCL_BUILD", ROOT / "build")).resolve()
PHOTO = ROOT / "samples/coffee.png"


def run(*command: Union[str, Path], status: int = 0, folder: Optional[Path] = None, **variables: str) -> str:
    """Returns stdout and stderr together, and fails on any other exit status."""
    done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != status:
        raise AssertionError(f"{command} ended with {done.returncode}, not {status}:\n{done.stdout}")
    return done.stdout


def install(prefix: Path) -> None:
    """Leaves alone the list of files from the user's own installation."""
    run("cmake", "--install", BUILD, "--prefix", prefix, "--component", "Unspecified")


class InScratch(unittest.TestCase):
    """Tests that share a temporary folder."""

    scratch: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="cvocl-package-")
        cls.addClassCleanup(folder.cleanup)
        cls.scratch = Path(folder.name).resolve()


def check_jobs(case: InScratch, program: Path) -> None:
    """The main job, and a job through each module."""
    folder = case.scratch
    case.assertIn("identical", run(program, "sobel", PHOTO, "--compare", "--runs", "1", folder=folder))
    clip = folder / "clip.mp4"
    run(program, "invert", "test:64x48", "--frames", "3", "--no-opencl", "-o", clip)
    case.assertIn("3 frames", run(program, "gray", clip, "--no-opencl", "-o", folder / "gray.mkv"))
    # Only the module itself can find out that there is no display.
    shown = run(program, "gray", clip, "--no-opencl", "--show", status=1, DISPLAY="", QT_QPA_PLATFORM="")
    case.assertIn("there is no display", shown)
