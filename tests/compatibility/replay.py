"""Runs a release's scripts with the program that $CVOCL names, and notes what a caller could rely on.

A script has one command a line, which ends in `# status N` unless it succeeds. Its first paragraph makes the
inputs. Each further one runs in a copy of that folder.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CVOCL = Path(os.environ.get("CVOCL", ROOT / "build/cvocl")).resolve()
RELEASES = sorted(folder for folder in HERE.glob("*.*.*") if folder.is_dir())

# The JSON values that follow from the command alone. Of all others only the type counts.
STEADY = re.compile(r"(\.files\[])?\.(status|input|output|backend|pages|stages\[]\.(name|ran_on))"
                    r"|\.(done|skipped|failed|planned|frames|format|chain|ok|checks\[].*\.verdict)"
                    r"|(\.files\[]|\.input|\.output)?\.(width|height|channels|bits)|.*\.within_tolerance")


@dataclass
class Outcome:
    command: str
    # Why the status was not the script's.
    fault: str | None
    # The files written, and what stdout held: `files`, `json` and `columns`, where there are any.
    facts: dict
    # The images written to the folder pixels/, by name.
    pixels: dict


def shell(command, folder):
    """Tuning goes to the folder, not to the user's cache. PoCL's kernels are shared with other tests."""
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    environment = {"POCL_CACHE_DIR": f"{cache}/pocl/kcache", "OPENCV_OPENCL_CACHE_WRITE": "0", **os.environ,
                   "PATH": f"{CVOCL.parent}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(folder / ".cache"),
                   "CVOCL": str(CVOCL)}
    display = ["xvfb-run", "--auto-servernum"] if re.search("--show|--watch", command) else []
    return subprocess.run([*display, "timeout", "600", "bash", "-e", "-o", "pipefail", "-c", command],
                          cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", check=False)


def document_of(command, folder):
    """The JSON of a command that must succeed with no warning."""
    done = shell(f"{command} --json --quiet", folder)
    if done.returncode != 0 or "cvocl: warning" in done.stderr:
        raise AssertionError(f"`{command}` ended with status {done.returncode}:\n{done.stderr}")
    return json.loads(done.stdout)


def options_by_command(folder):
    def usage(command):
        return shell(f"cvocl {command} --help", folder).stdout

    listing = usage("").partition("\nCommands")[2].partition("\n\n")[0]
    return {command: sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage(command))))
            for command in ["", *re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)]}


def soname_of(library):
    return re.search(r"SONAME +(\S+)", subprocess.check_output(["objdump", "-p", library], text=True))[1]


def kernels_of(chain, folder):
    """The names under which a GPU's tuning file has the chain's kernels."""
    return [one["kernel"] for one in document_of(f"cvocl explain {chain} --no-opencl", folder)["passes"]]


def outline(value, path=""):
    """A JSON value with each number and text blanked, unless it is steady, and no list item twice."""
    if isinstance(value, dict):
        return {key: outline(item, f"{path}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        items = [outline(item, f"{path}[]") for item in value]
        return [item for index, item in enumerate(items) if item not in items[:index]]
    return value if value is None or STEADY.fullmatch(path) else type(value)()


def description(file):
    if file.suffix in (".mp4", ".mkv", ".webm", ".mov", ".y4m"):
        entries = "stream=codec_name,width,height,pix_fmt"
        return " ".join(subprocess.check_output(
            ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "csv=p=0", file], text=True).split())
    if file.suffix in (".png", ".jpg", ".tif", ".webp", ".bmp", ".ppm", ".pgm"):
        pixels = cv2.imread(str(file), cv2.IMREAD_UNCHANGED)
        return "no image" if pixels is None else f"{'x'.join(map(str, pixels.shape))} {pixels.dtype}"
    return "bytes" if file.stat().st_size else "empty"


def files_in(folder):
    return {(file, file.stat().st_mtime_ns) for file in folder.rglob("*")
            if file.is_file() and file.relative_to(folder).parts[0] != ".cache"}


def outcome_of(line, folder):
    command, _, status = line.partition("  # status ")
    before = files_in(folder)
    done = shell(command, folder)
    if done.returncode != int(status or 0):
        return Outcome(command, f"status {done.returncode}, not {status or 0}:\n{done.stderr}", {}, {})
    written = sorted(file for file, _ in files_in(folder) - before)
    pictures = [file for file in written if file.parent.name == "pixels"]
    facts = {"files": {str(file.relative_to(folder)): description(file)
                       for file in written if file not in pictures}}
    if "--json" in command and done.stdout:
        facts["json"] = outline(json.loads(done.stdout))
    if "--csv" in command:
        facts["columns"] = csv_columns(done.stdout)
    return Outcome(command, None, {name: fact for name, fact in facts.items() if fact},
                   {file.name: cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in pictures})


def csv_columns(text):
    """Each column's name, and whether it holds text, which is quoted, or numbers."""
    header, *rows = [re.findall(r'(?:^|,)("(?:[^"]|"")*"|[^,]*)', line) for line in text.splitlines()]
    return [[name, *sorted({"text" if cell[0] == '"' else "number" for cell in cells if cell})]
            for name, *cells in zip(header, *rows)]


def replay(script):
    """Yields an Outcome for each command."""
    paragraphs = [[line for line in paragraph.splitlines() if not line.startswith("#")]
                  for paragraph in script.read_text().split("\n\n")]
    with tempfile.TemporaryDirectory(prefix="cvocl-compatibility-") as scratch:
        inputs = shutil.copytree(script.parent / "inputs", Path(scratch, "inputs"))
        for index, lines in enumerate(paragraphs):
            folder = shutil.copytree(inputs, Path(scratch, str(index))) if index else inputs
            for line in lines:
                yield outcome_of(line, folder)
