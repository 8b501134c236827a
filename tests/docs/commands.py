"""Runs the manual's commands in a scratch folder, or checks as much of them as exceptions.py allows."""

import contextlib
import io
import os
import re
import runpy
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest import mock

from exceptions import ADAPTED, BENCHMARKS, EXEMPT, PLACEHOLDERS, RUN_ELSEWHERE, SETTINGS

ROOT = Path(__file__).resolve().parents[2]
CVOCL = Path(os.environ.get("CVOCL", ROOT / "build" / "cvocl")).resolve()
OPTION = r"(?<![\w-])--[a-z][a-z-]*"
OWN_PROGRAM = r"(?:cvocl|(?:scripts|build|tests|samples|\.ci)/[\w.-]+)"

# The files that the commands may take for granted.
INPUTS = f"""
cp -r {shlex.quote(str(ROOT))}/samples .
ln -s {shlex.quote(str(ROOT))}/{{scripts,tests,.ci}} .
ln -s "${{CVOCL%/*}}" build
ln -s build old
cvocl resize:160x120 samples/coffee.png -o photo.jpg --no-opencl
cvocl flip photo.jpg -o in.png --no-opencl
cvocl resize:640x480 photo.jpg -o map.tif --no-opencl
ffmpeg -f lavfi -i testsrc=size=160x120:duration=0.2 -f lavfi -i sine=duration=0.2 -pix_fmt yuv420p in.mp4
cvocl resize:64x48 in.mp4 -o stack.gif --no-opencl && cvocl copy stack.gif -o stack.tif --no-opencl
mkdir -p photos/trip clips
for copy in in.jpg photos/a.jpg photos/b.jpg photos/trip/c.jpg; do cp photo.jpg "$copy"; done
cp in.mp4 photo.jpg clips/
cp stack.tif cells.tif
cp samples/kernels/vignette.cl .
"""


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    """Tuning goes to the folder, not to the user's cache. PoCL's kernels are shared with other tests."""
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    environment = {"POCL_CACHE_DIR": f"{cache}/pocl/kcache", **os.environ, "CVOCL": str(CVOCL),
                   "PATH": f"{CVOCL.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
                   "XDG_CACHE_HOME": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    display = ["xvfb-run", "--auto-servernum"] if re.search("--show|--watch", command) else []
    return subprocess.run([*display, "timeout", "300", "bash", "-e", "-o", "pipefail", "-c", command],
                          cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", check=False)


@cache
def help_of(*command: str) -> str:
    return subprocess.check_output([CVOCL, *command, "--help"], text=True)


@cache
def program_options() -> set[str]:
    listing = help_of().partition("\nCommands")[2].partition("\n\n")[0]
    commands = re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)
    return set(re.findall(OPTION, help_of() + "".join(map(help_of, commands))))


def command_in_span(text: str) -> str | None:
    """What a sentence or a table shows, if that is a command with arguments."""
    if not re.match(rf"{SETTINGS}({OWN_PROGRAM}|cmake|pip) |\w+=.* {OWN_PROGRAM}$|.*[(|] ?cvocl ", text):
        return None
    return re.sub(r"\b([A-Z]+)\b(?!=)(\.\.\.)?", lambda word: PLACEHOLDERS.get(word[1], word[0]),
                  " ".join(text.split()).replace("\\|", "|"))


def running_fault(command: str, folder: Path) -> str | None:
    only_plans = re.search("--dry-run|cvocl explain ", command)
    outputs = [] if only_plans else re.findall(r" (?:-o|--report|--diff) (\w[\w./-]*)", command)
    for output in outputs:
        shell(f"rm -rf {output}", folder)
    result = shell(command, folder)
    if result.returncode != 0:
        return f"`{command}` ended with status {result.returncode}:\n{result.stdout}"
    absent = [output for output in outputs if not (folder / output).exists()]
    return f"`{command}` did not write {absent[0]}" if absent else None


def option_fault(command: str, folder: Path) -> str | None:
    """For a command that does not run here."""
    program = re.sub(f"^{SETTINGS}", "", command).split()[0]
    if program == "cvocl":
        known = help_of()
    elif program in ("cmake", "cpack"):
        # With no folder, each of CMake's modes prints its own options and fails.
        known = shell(f"{program} --help; cmake --build || cmake --install", folder).stdout
    elif "/" not in program:
        return None
    elif os.access(folder / program, os.X_OK):
        known = (folder / program).read_text(errors="replace")
    else:
        return f"there is no program {program}"
    unknown = set(re.findall(OPTION, command)) - set(re.findall(OPTION, known))
    return f"{program} has no option {min(unknown)}" if unknown else None


def parsing_fault(command: str, folder: Path) -> str | None:
    words = shlex.split(command)
    with (mock.patch.object(sys, "argv", words), mock.patch.dict(os.environ, CVOCL=str(CVOCL)),
          mock.patch.object(sys, "path", [str(ROOT / "scripts"), *sys.path]),
          contextlib.redirect_stderr(io.StringIO()) as complaint):
        home = os.getcwd()
        os.chdir(folder)
        try:
            runpy.run_path(words[0])["parse_options"]()
        except SystemExit:
            return f"`{command}` is refused: {complaint.getvalue().splitlines()[-1]}"
        finally:
            os.chdir(home)
    return None


class Commands:
    """Checks commands, and remembers which exceptions they have needed."""

    def __init__(self) -> None:
        self.unneeded = {*RUN_ELSEWHERE, *EXEMPT, *BENCHMARKS, *(pattern for pattern, _, _ in ADAPTED)}

    def fault(self, command: str, folder: Path) -> str | None:
        for pattern in (*RUN_ELSEWHERE, *EXEMPT):
            if re.search(pattern, command):
                self.unneeded.discard(pattern)
                if pattern in RUN_ELSEWHERE and not (ROOT / RUN_ELSEWHERE[pattern]).exists():
                    return f"there is no {RUN_ELSEWHERE[pattern]} to run `{command}`"
                return option_fault(command, folder)
        if (script := command.split()[0]) in BENCHMARKS:
            fault = parsing_fault(command, folder)
            if not fault and script in self.unneeded:
                self.unneeded.remove(script)
                return running_fault(f"{script} {BENCHMARKS[script]}", folder)
            return fault
        for pattern, replacement, _ in ADAPTED:
            command, count = re.subn(pattern, replacement, command)
            if count:
                self.unneeded.discard(pattern)
        if not re.search(rf"(^|[ ('])({OWN_PROGRAM})( |$)", command):
            return f"`{command}` does not run cvocl, and exceptions.py gives no reason to leave it out"
        return running_fault(command, folder)
