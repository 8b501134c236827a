"""The Python examples of every page, as they stand there. A page's blocks run in order and share names."""

import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import cvocl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
PAGES = {page.name: blocks for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
         if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))}


def check_arrays(names):
    assert_array_equal(names["second"], names["soft"])
    assert_array_equal(names["brighter"], np.minimum(names["image"].astype(int) * 2, 255))
    assert len(names["rows"]) == names["labels"].max() > 0


def check_devices(names):
    assert_array_equal(names["pixels"], cvocl.apply(cvocl.read("photo.jpg"), "gray,blur:2,sobel,dilate:3"))
    assert_array_equal(names["blurred"], cvocl.blur(names["tensor"], 2))
    assert_array_equal(names["outlines"], cvocl.apply(np.load("slide.npy"), "gray,blur:2,sobel"))


def check_loader(names):
    assert names["loss"] == ((2, 3, 224, 224), [7, 9])


CHECKS = {"python.md": check_arrays, "python-devices.md": check_devices, "loader.md": check_loader}


@pytest.mark.parametrize("page", {**PAGES, **CHECKS})
def test_the_examples_run(page, folder, photo, monkeypatch):
    (folder / "samples").symlink_to(ROOT / "samples")
    cvocl.write("photo.jpg", photo)
    shutil.copy("photo.jpg", "other.jpg")
    np.save("slide.npy", np.tile(photo, (60, 1, 1)))
    # NumPy takes DLPack as PyTorch does, which the tests do not need.
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(from_dlpack=np.from_dlpack))
    # What the loader's page takes from the reader's own program.
    names = {"paths": ["photo.jpg", "other.jpg"], "labels": np.array([7, 9]), "rank": 0, "world_size": 1,
             "model": np.shape, "criterion": lambda shape, labels: (shape, sorted(labels))}
    for block in PAGES[page]:
        exec(block, names)
    CHECKS[page](names)
