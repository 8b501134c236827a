"""The commands of the manual that ./check does not run as they stand, and why.

Patterns are regular expressions. One that matches no command is a fault, so these lists cannot go stale.
"""

import shutil

# What may stand before a program's name.
SETTINGS = r"""(?:\w+=(?:"[^"]*"|\$\([^)]*\)|\S*) )*(?:sudo )?"""

# These need special inputs or servers. That test reads them from the page, runs them and checks the results.
RUN_ELSEWHERE = {
    r"^cvocl \S+ +(set|products|scans|wells)/ ": "tests/references/recipes_test.py",
    r"^cvocl chromakey\S+ cam:0 -o cam:10$": "tests/references/cameras_test.py",
    r"^cvocl motion\S+ 'rtsp://": "tests/references/recording_test.py",
    r"^cvocl .*(clip\.mp4|clip\.gif|again\.mp4)$|^cvocl copy holiday": "tests/references/clips_test.py",
    r"^cvocl .*://": "tests/references/network_test.py",
}

# These cannot run within a test. Only their program, options and variables are checked.
EXEMPT = {
    rf"^{SETTINGS}(apt|modprobe|pip)\b": "changes the system",
    rf"^{SETTINGS}(cmake|cpack)\b": "builds for minutes; tests/package installs and packs the present build",
    rf"^{SETTINGS}(scripts/test|\.ci/run)\b": "runs the tests, these among them",
    rf"^{SETTINGS}scripts/(sanitize|fuzz|check-\w+|build-wheel)\b": "builds for itself, for minutes",
    r"^build/\w+_benchmark$": "measures 4K images, for minutes with no GPU",
    r"^scripts/benchmark-python\b": "measures for minutes, beside libraries that the tests do not need",
    rf"^{SETTINGS}(scripts/draw-recipes|tests/compatibility/record)\b": "writes to the checkout",
}
if not shutil.which("oclgrind"):
    EXEMPT[r"^tests/under-oclgrind\b"] = "Debian 13 and Ubuntu 26.04 offer no Oclgrind"

# These measure for minutes. Each command goes through its script's parse_options, and each script runs once
# with these arguments.
BENCHMARKS = {
    "scripts/benchmark-codecs": "png --scale 0.001",
    "scripts/benchmark-filters": "--only ^channel --no-peers",
    "scripts/benchmark-folder": "renditions --count 1 --rounds 1",
    "scripts/benchmark-large": "--megapixels 1 --layouts plain --only copy --backends cpu",
    "scripts/benchmark-recipes": "cells --size small --count 1 --no-peers",
    "scripts/benchmark-start": "invert --rounds 1",
    "scripts/benchmark-video": "files --scale 0.001 --rounds 1",
}

# What a word in capitals stands for, where a sentence shows a command.
PLACEHOLDERS = {"CHAIN": "invert", "COMMAND": "list", "FILTER": "blur", "FOLDER": "photos/ -o filtered/",
                "FORMAT": "tif", "IMAGE": "photo.jpg", "INPUT": "photo.jpg", "N": "1", "NAME": "0",
                "PART": "files"}

# The rest run after these replacements, in this order: pattern, replacement, reason.
ADAPTED = [
    (r"^scripts/run ", "cvocl ", "the program is built already"),
    (r"^cvocl explain$", r"\g<0> invert", "a sentence names the command alone"),
    (r"^source .* zsh\)$", r"zsh -fec 'autoload compinit; compinit -uD; \g<0>'", "it is for zsh"),
    (r"^cvocl completion fish .*", r"fish -c '\g<0>'", "it is for fish"),
    (r"\bbuild/\w+_tests\b.*", r"\g<0> --gtest_list_tests", "ctest runs the tests themselves"),
    (r"^sbatch( --\S+)*", "SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=8",
     "there is no cluster, so one task of the array runs"),
    (r"-o cam:10\b", "-o virtual.mkv --frames 2", "there is no virtual camera"),
    (r"\bcam:0$", "cam:0 --show", "a camera with no output implies a window, and its stand-in does not"),
    (r"\bcam:0", "in.mp4 --realtime", "there is no camera"),
    (r"--show|--watch", r"\g<0> --frames 2", "nobody is there to close the window"),
    (r"\btest:\d+x\d+", "test:160x120", "a large picture takes long with no GPU"),
    (r"^cvocl doctor$", "cvocl doctor invert", "checking every filter compiles for minutes"),
    (r"^cvocl tune(?! --reset).*", r"\g<0> --size 160x120 --budget 0.1", "takes a minute"),
    (r"(^cvocl bench|scripts/benchmark)(?= -|$)(?!.*--only).*", r"\g<0> --only sobel",
     "the whole table takes minutes"),
    (r"(^cvocl bench|scripts/benchmark)( .*|$)", r"\g<0> --sizes 128x128 --matrix 128",
     "large sizes take minutes with no GPU"),
    (r"--compare(?!.*--runs)", "--compare --runs 1", "stable times take seconds"),
]
