#!/usr/bin/env python3
"""Shows that ./check can fail: it must find each fault of a bad page, at its line, and nothing else."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

# Each line of the page, with a part of the message that it must earn.
PAGE = [
    ("# A `bad` page", None),
    ("[Here](#a-bad-page), `--compare` and `scripts/run` are right.", None),
    ("![A picture](gone.webp)", "leads nowhere"),
    ("[A heading](page.md#gone)", "no heading #gone"),
    ("`--gone`", "no option --gone"),
    ("`cvocl help FILTER` and `CVOCL_DEVICE` are right.", None),
    ("| `cvocl CHAIN INPUT --quality 200` |", "status 2"),
    ("`CVOCL_GONE`", "nothing uses CVOCL_GONE"),
    ("`scripts/benchmark-video gone`", "there is no part gone"),
    ("`src/gone.cpp`", "there is no src/gone.cpp"),
    ("", None),
    ("    cvocl sobl photo.jpg", "status 2"),
    ("", None),
    ("```sh", None),
    ("cvocl invert photo.jpg \\", None),
    ("  -o out.png  # right", None),
    ("cvocl invert gone.jpg -o - | cat", "status 1"),
    ("cvocl invert photo.jpg -o out.png --help", "did not write out.png"),
    ("cvocl invert cam:0 --gone", "status 2"),
    ("scripts/test", None),
    ("scripts/fuzz --gone", "no option --gone"),
    ("cmake --build build --parallel 2", None),
    ("sudo cmake --install build --gone", "no option --gone"),
    ("build/gone_benchmark", "no program"),
    ("cvocl gray set/ --gone", "no option --gone"),
    ("make coffee", "gives no reason"),
    ("```", None),
    ("```cpp", None),
    ("int nowhere();", "in no file of samples/"),
    ("```", None),
    ("```cmake", None),
    ("find_package(gone)", "in no file of samples/"),
    ("```", None),
    ("```json", None),
    ("{gone}", "not JSON"),
    ("```", None),
    ("```console", None),
    ("$ cvocl list", "nothing checks"),
    ("```", None),
    ("```c", None),
    ("float4 color(float4 p, int levels) {", "status 2"),
    ("```", None),
]


class Check(unittest.TestCase):
    def test_finds_each_fault_and_no_other(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.md")
            page.write_text("".join(f"{line}\n" for line, _ in PAGE))
            result = subprocess.run([sys.executable, "-B", Path(__file__).with_name("check"), page],
                                    stdout=subprocess.PIPE, text=True, check=False)
        found = {int(line): fault for line, fault in re.findall(r"page\.md:(\d+): (.*)", result.stdout)}
        expected = {line: fault for line, (_, fault) in enumerate(PAGE, 1) if fault}
        self.assertEqual(result.returncode, 1)
        self.assertEqual(found.keys(), expected.keys(), result.stdout)
        for line, fault in expected.items():
            self.assertIn(fault, found[line])


if __name__ == "__main__":
    unittest.main()
