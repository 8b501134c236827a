"""Devices that allow little, or that cannot be used at all, as tests/fakes/fake_limits.cpp makes of PoCL."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from support import CVOCL, ProgramTest, photograph

TUTORIALS = Path(__file__).with_name("tutorial_kernels.cl")
GRAY = np.ascontiguousarray(photograph(83, 37)[..., 1])


class FakeTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.set_variables(LD_PRELOAD=CVOCL.parent / "tests/libfake_limits.so",
                           OCL_ICD_VENDORS="libpocl.so.2", CVOCL_DEVICE="", POCL_WORK_GROUP_SPECIALIZATION=0)

    def tuned(self, chain, pixels):
        return self.filtered(chain, pixels, "tuned", "--strict")

    def assert_as_on_the_cpu(self, chain, pixels=GRAY):
        np.testing.assert_array_equal(self.tuned(chain, pixels), self.filtered(chain, pixels, "cpu"))


class SmallLimits(FakeTest):
    def test_a_kernel_gets_the_groups_that_it_may_have(self):
        self.set_variables(FAKE_GPU=1, FAKE_GROUP_SIDE=16, FAKE_KERNEL_GROUP_SIZE=1)
        self.assert_as_on_the_cpu("threshold:90")

    def test_a_kernel_leaves_the_local_memory_that_its_driver_adds(self):
        self.set_variables(FAKE_GPU=1, FAKE_LOCAL_MEMORY=16384, FAKE_LOCAL_RESERVE=9000)
        self.assert_as_on_the_cpu("median:11")

    def test_a_long_row_of_points_keeps_within_the_bytes_for_arguments(self):
        self.set_variables(FAKE_GPU=1)
        chain = ",".join(["levels:1:254"] * 13)
        # Bytes would go through a table.
        deep = GRAY * np.uint16(257)
        np.testing.assert_array_equal(self.tuned(chain, deep),
                                      self.filtered(chain, deep, "tuned", "--strict", "--no-fuse"))

    def test_batches_and_the_codec_stay_on_the_device(self):
        self.set_variables(FAKE_KERNEL_GROUP_SIZE=2, FAKE_LOCAL_MEMORY=16384)
        (self.folder / "in").mkdir()
        for width in (83, 200):
            Image.fromarray(photograph(width, 61)).save(self.folder / f"in/{width}.jpg", quality=97)
        self.cvocl("invert", "in", "-o", "cpu/", "--backend", "cpu")
        self.cvocl("invert", "in", "-o", "device/", "--backend", "tuned", "--codec-on", "device", "--strict")
        for name in ("83.jpg", "200.jpg"):
            self.assertEqual(*((self.folder / side / name).read_bytes() for side in ("device", "cpu")))

    def test_a_users_kernel_gets_smaller_groups_unless_it_counts_on_its_own(self):
        self.set_variables(FAKE_KERNEL_GROUP_SIZE=32, FAKE_LOCAL_MEMORY=16384, FAKE_LOCAL_RESERVE=512)
        np.testing.assert_array_equal(self.tuned(f"{TUTORIALS}:kernel=left_neighbour", GRAY),
                                      GRAY[:, np.maximum(np.arange(83) - 1, 0)])
        for values, words in (("block_corner", "has groups of 64 work-items"),
                              ("left_neighbour:local=8x8", "takes 32; give a smaller local="),
                              ("upside_down:local=16x4", "takes 32; change the kernel"),
                              ("left_neighbour:tile=5000", "has 16384; give its local arguments fewer")):
            done = self.cvocl(f"{TUTORIALS}:kernel={values}", "in.tif", "-o", "no.tif", status=3)
            self.assertIn(words, done.stderr)

    def test_a_stored_tuning_that_no_longer_fits_is_survived(self):
        cache = self.folder / "cache"
        self.set_variables(FAKE_GPU=1, FAKE_KERNEL_GROUP_SIZE=8, XDG_CACHE_HOME=cache)
        device = json.loads(self.cvocl("devices", "--json").stdout)["platforms"][0]["devices"][0]
        name = f"tuning-{device['platform'][:60]}-{device['name'][:120]}"
        path = cache / "cvocl" / ("".join(letter if letter.isalnum() else "-" for letter in name) + ".json")
        path.parent.mkdir(parents=True, exist_ok=True)
        tiling = {"span": 4, "rows": 1, "group_x": 64, "group_y": 4}
        path.write_text(json.dumps({"format": 1, "device": device, "tilings": {"map/1x8": tiling}}))
        self.assertIn("tuned", self.cvocl("explain", "threshold:90", self.write("in.tif", GRAY)).stdout)
        self.assert_as_on_the_cpu("threshold:90")


class Drivers(FakeTest):
    def test_a_rusticl_that_refuses_the_option_for_older_ones_goes_without(self):
        # PoCL refuses it as Mesa 26 does.
        self.set_variables(FAKE_PLATFORM="rusticl")
        self.assertIn("rusticl", self.cvocl("devices").stdout)
        self.assert_as_on_the_cpu("invert")


class UnusableDevices(FakeTest):
    def devices(self):
        return json.loads(self.cvocl("devices", "--json").stdout)["platforms"][0]["devices"]

    def test_each_lack_is_named(self):
        for lack, words in (("1.2", "it has OpenCL 1.1 Fake, and cvocl needs 1.2; install a newer driver"),
                            ("compiler", "no compiler"), ("endian", "big-endian"),
                            ("processor", "older than this processor"),
                            ("int64", "no 64-bit integers"), ("rounding", "rounding to nearest")):
            self.set_variables(FAKE_GPU=1, FAKE_LACK=lack)
            [device] = self.devices()
            self.assertEqual((device["available"], device["default"]), (False, False))
            self.assertIn(words, device["why_unusable"])
        self.set_variables(FAKE_LACK="none")
        self.assertEqual([(one["available"], one["why_unusable"]) for one in self.devices()], [(True, None)])

    def test_an_old_gpu_is_passed_over_and_refused_by_name(self):
        self.set_variables(FAKE_GPU=1, FAKE_LACK="1.2", POCL_DEVICES="pthread pthread")
        self.assertEqual([device["default"] for device in self.devices()], [False, True])
        self.assertIn("It cannot be used, since it has OpenCL 1.1", self.cvocl("devices").stdout)
        findings = json.loads(self.cvocl("doctor", "--no-check", "--json").stdout)["findings"]
        self.assertIn("unusable-device", [finding["id"] for finding in findings])
        for request in ("", "all"):
            self.set_variables(CVOCL_DEVICE=request)
            self.assert_as_on_the_cpu("invert")
        for request in ("0", "gpu"):
            done = self.cvocl("invert", "in.tif", "-o", "no.tif", "--device", request, status=3)
            self.assertIn("cannot be used, since it has OpenCL 1.1", done.stderr)

    def test_with_only_an_old_gpu_filters_run_on_the_cpu(self):
        self.set_variables(FAKE_GPU=1, FAKE_LACK="1.2")
        np.testing.assert_array_equal(self.filtered("invert", GRAY, "auto"), 255 - GRAY)
        done = self.cvocl("invert", "in.tif", "-o", "no.tif", "--backend", "tuned", status=3)
        self.assertIn("install a newer driver", done.stderr)
        for command, status in (("devices", 0), ("doctor", 3)):
            done = self.cvocl(command, status=status)
            self.assertEqual(" ".join((done.stdout + done.stderr).split()).count("it has OpenCL 1.1"), 1)
