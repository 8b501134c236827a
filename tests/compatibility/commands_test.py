"""Each release's commands end as they did, write the same files and pixels, and print the same keys."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
from replay import RELEASES, document_of, options_by_command, replay

# Keys that come and go with the timing or the machine. Where they are there, their types count.
OPTIONAL = re.compile(r"\.devices\[]\.(kernels\[]\.(winner|default_ms|tuned_ms)|wins_from\.)"
                      r"|\.baseline\.changes\[]")


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def leaves(value, path=""):
    """Yields each path of an outline with its type and value."""
    yield path, type(value).__name__, None if isinstance(value, (dict, list)) else value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    if isinstance(value, list):
        for item in value:
            yield from leaves(item, f"{path}[]")


def losses(old, new):
    """What a reader of the old outline misses in the new one. A null promises only the key."""
    found = set(leaves(new))
    for path, kind, value in sorted(set(leaves(old)) - found, key=str):
        now = {leaf[1:] for leaf in found if leaf[0] == path}
        if OPTIONAL.match(path) and now <= {("NoneType", None)} or kind == "NoneType" and now:
            continue
        yield f"{path} was {kind} {value!r}, and is {now or 'missing'}"


class Commands(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.assertTrue(RELEASES)
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.libvips = document_of("cvocl --version", self.folder)["libraries"]["libvips"]

    def assert_alike(self, name, old, new):
        """The rule of `cvocl check`, since devices and versions of OpenCV round differently."""
        self.assertEqual((new.shape, new.dtype), (old.shape, old.dtype), name)
        level = (1 if old.dtype.kind == "f" else np.iinfo(old.dtype).max) / 255
        self.assertLessEqual(np.mean(~(np.abs(new.astype(float) - old) <= level)), 0.01, name)

    def writable(self, files):
        """Less the formats that Ubuntu 22.04's libvips lacks."""
        if not self.libvips.startswith("8.12."):
            return dict(files)
        return {name: value for name, value in files.items() if not re.search(r"\b(jp2|jxl)\b", name)}

    def check(self, outcome, recorded, pixels):
        self.assertIsNone(outcome.fault, outcome.fault)
        self.assertEqual(outcome.facts.get("files", {}), self.writable(recorded.get("files", {})))
        self.assertEqual(list(losses(recorded.get("json"), outcome.facts.get("json"))), [])
        columns = recorded.get("columns", [])
        self.assertEqual(outcome.facts.get("columns", [])[:len(columns)], columns)
        for name, image in outcome.pixels.items():
            with self.subTest(image=name):
                self.assert_alike(name, pixels.pop(name), image)

    def test_scripts(self):
        for release in RELEASES:
            pixels = self.writable(np.load(release / "pixels.npz"))
            for script in sorted(release.glob("*.txt")):
                recording = lines_of(script.with_suffix(".jsonl"))
                for outcome, recorded in zip(replay(script), recording, strict=True):
                    with self.subTest(release=release.name, command=outcome.command):
                        self.check(outcome, recorded, pixels)
            self.assertEqual(list(pixels), [], "these images were not written")

    def test_each_command_keeps_its_options(self):
        today = options_by_command(self.folder)
        for release in RELEASES:
            for command, options in lines_of(release / "interface.json")[0]["options"].items():
                with self.subTest(release=release.name, command=command):
                    self.assertEqual(set(options) - set(today[command]), set())

    def test_each_filter_takes_what_it_took(self):
        today = {declared["name"]: declared for declared in document_of("cvocl list", self.folder)["filters"]}
        for release in RELEASES:
            for declared in lines_of(release / "filters.jsonl"):
                with self.subTest(release=release.name, filter=declared["name"]):
                    params, count = today[declared["name"]]["params"], len(declared["params"])
                    self.assertFalse(any(param["required"] for param in params[count:]))
                    for old, new in zip(declared["params"], params[:count], strict=True):
                        self.assertEqual((new["name"], new["default"]), (old["name"], old["default"]))
                        self.assertLessEqual(new["required"], old["required"])
                        self.assertLessEqual(set(old.get("choices", [])), set(new.get("choices", [])))
                        if "min" in old:
                            self.assertTrue(new["min"] <= old["min"] and old["max"] <= new["max"], new)

    def test_a_loss_is_noticed(self):
        old = {"a": 0, "b": [{"c": ""}], "d": None, "status": "done"}
        self.assertEqual(list(losses(old, {**old, "d": 0.0, "more": 0})), [])
        for change in {"a": 0.0}, {"a": None}, {"b": []}, {"b": [{"e": ""}]}, {"status": "ok"}:
            self.assertTrue(list(losses(old, {**old, **change})), change)
        self.assertTrue(list(losses(old, {key: old[key] for key in old if key != "d"})))
