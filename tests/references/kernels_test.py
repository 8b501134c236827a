"""Kernels as tutorials write them, run unchanged against NumPy, on the usual device and under Oclgrind."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock, skipUnless

import numpy as np
from PIL import Image
from scipy import ndimage
from support import CVOCL, ROOT, ProgramTest

needs_oclgrind = skipUnless(shutil.which("oclgrind"), "this system has no Oclgrind")
TUTORIALS = Path(__file__).with_name("tutorial_kernels.cl")
SAMPLES = ROOT / "samples/kernels"


def noise(width, height, channels):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, channels), np.uint8)
    return pixels[..., 0] if channels == 1 else pixels


def tutorial(name, values=""):
    return f"{TUTORIALS}:kernel={name}{values}"


def moved(pixels, dx):
    return pixels[:, np.clip(np.arange(pixels.shape[1]) + dx, 0, pixels.shape[1] - 1)]


def weighed(pixels, mask):
    mask = np.array(mask, float)
    return ndimage.correlate(
        pixels.astype(float), mask.reshape(mask.shape + (1,) * (pixels.ndim - 2)), mode="nearest"
    )


def cross(gray):
    """Rows follow each other in memory, between rows of zeros."""
    width = gray.shape[1]
    flat = np.pad(gray.astype(int).ravel(), width)
    at = np.arange(gray.size) + width
    return ((flat[at - width] + flat[at - 1] + flat[at + 1] + flat[at + width]) // 4).reshape(gray.shape)


def block_corners(gray, side):
    return gray[::side, ::side].repeat(side, 0).repeat(side, 1)[: gray.shape[0], : gray.shape[1]]


def black_corner(gray):
    y, x = np.indices(gray.shape)
    return np.where((x < 3) & (y < 2), 0, gray)


# The chain, the input's channels, the reference, and how far the result may lie from it.
PICTURES = [
    (tutorial("swap_red_and_blue"), 3, lambda p: moved(p, 1)[..., ::-1], 0),
    (tutorial("shift", ":0.5:sampler=linear"), 4, lambda p: p / 2 + moved(p, 1) / 2, 1),
    (tutorial("green"), 3, lambda p: p[..., 1], 0),
    (tutorial("grayscale"), 3, lambda p: p @ np.array([1, 2, 1]) // 4, 0),
    (tutorial("brightest"), 3, lambda p: p.max(2), 0),
    (tutorial("cross"), 1, cross, 0),
    (
        tutorial("filter_rows", ":mask=0.5/0.3/0.2:maskWidth=3"),
        1,
        lambda p: weighed(p, [[0.5, 0.3, 0.2]]),
        0.51,
    ),
    (tutorial("mirror"), 4, lambda p: p[:, ::-1], 0),
    (tutorial("brighten", ":40"), 3, lambda p: np.minimum(p.astype(int) + 40, 255), 0),
    (tutorial("negate", ":in=rgb8:out=rgb8"), 3, lambda p: 255 - p, 0),
    (tutorial("halve"), 3, lambda p: p // 2, 0),
    (tutorial("running_maximum"), 1, lambda p: np.maximum.accumulate(p, 1), 0),
    (tutorial("left_neighbour"), 1, lambda p: moved(p, -1), 0),
    (tutorial("block_corner"), 1, lambda p: block_corners(p, 8), 0),
    (tutorial("upside_down"), 3, lambda p: p[::-1], 0),
    (tutorial("low_byte", ":in=rgba8"), 4, lambda p: p * [1, 0, 0, 1], 0),
    ("invert," + tutorial("difference", ":b=@in"), 3, lambda p: abs(255 - 2 * p.astype(int)), 0),
    (tutorial("split", ":out=high"), 1, lambda p: p >> 4, 0),
    (tutorial("look_up", ":lut=9/7/5/3"), 1, lambda p: 9 - 2 * (p // 64), 0),
    (tutorial("by_macro_and_helper"), 3, lambda p: p[:, ::-1], 0),
    (tutorial("by_pointers"), 3, lambda p: p[..., ::-1], 0),
    (tutorial("by_scaling"), 4, lambda p: p[..., 1:], 0),
    (tutorial("by_casts"), 3, lambda p: p[..., ::-1], 0),
    (tutorial("drop_green"), 3, lambda p: p * [1, 0, 1], 0),
    (tutorial("sixteen_at_once"), 1, lambda p: 255 - p, 0),
    (tutorial("blue_less_red"), 3, lambda p: np.maximum(p @ [-1, 0, 1], 0), 0),
    (tutorial("to_planes"), 4, lambda p: p, 0),
    (tutorial("half_turn"), 1, lambda p: p[::-1, ::-1], 0),
    (tutorial("down_a_column"), 1, lambda p: p[::-1], 0),
    (tutorial("along_a_row"), 1, lambda p: p[:, ::-1], 0),
    (tutorial("reverse_rows"), 1, lambda p: p[:, ::-1], 0),
    (tutorial("transpose"), 3, lambda p: p.swapaxes(0, 1), 0),
    (tutorial("two_further"), 1, lambda p: moved(p, 2), 0),
    (tutorial("black_corner", ":w=3:h=2"), 1, black_corner, 0),
    (tutorial("x_alone"), 1, lambda p: moved(p, 1), 0),
    (tutorial("float_levels", ":in=rgb8"), 3, lambda p: 255 - p, 0),
    (
        f"{SAMPLES}/convolution.cl:0/1/0/2/3/0/0/0/4",
        3,
        lambda p: weighed(p, [[0, 1, 0], [2, 3, 0], [0, 0, 4]]) / 10,
        0.51,
    ),
    (f"{SAMPLES}/tiled_mean.cl", 4, lambda p: weighed(p, np.ones((5, 5))) / 25, 0.5),
]


class KernelTest(ProgramTest):
    def setUp(self):
        super().setUp()
        # PoCL would compile each kernel again for each size of work-group.
        self.set_variables(POCL_WORK_GROUP_SPECIALIZATION=0)

    def kernel(self, source, name="my.cl"):
        (self.folder / name).write_text(source)
        return name

    def explained(self, chain, *options, size="37x21"):
        return json.loads(
            self.cvocl("explain", chain, f"test:{size}", "--json", "--no-opencl", *options).stdout
        )

    def roles(self, chain):
        return {one["name"]: one["role"] for one in self.explained(chain)["kernels"][0]["arguments"]}

    def refusal(self, chain, *options):
        return self.cvocl("explain", chain, "test:37x21", "--no-opencl", *options, status=2).stderr


class Tutorials(KernelTest):
    SIZES = ((37, 21), (64, 32), (1, 1))

    def inputs(self, channels):
        pictures = {f"{width}.tif": noise(width, height, channels) for width, height in self.SIZES}
        for name, pixels in pictures.items():
            self.write(f"in/{name}", pixels)
        return pictures

    def test_give_numpys_pixels(self):
        for channels in (1, 3, 4):
            cases = [case for case in PICTURES if case[1] == channels]
            pictures = self.inputs(channels)
            steps = [
                f"from:in,{case[0]},save:{channels}/{index}-{{name}}.tif" for index, case in enumerate(cases)
            ]
            self.cvocl(",".join(steps), "in", "-j", 1)
            for index, (chain, _, reference, tolerance) in enumerate(cases):
                for name, pixels in pictures.items():
                    with self.subTest(chain=chain, picture=name):
                        result, expected = self.read(f"{channels}/{index}-{name}"), reference(pixels)
                        self.assertEqual((result.shape, result.dtype), (expected.shape, np.uint8))
                        np.testing.assert_allclose(result.astype(float), expected, rtol=0, atol=tolerance)

    def test_histograms_become_columns_and_pass_their_pixels(self):
        pictures = self.inputs(1)
        self.cvocl(
            f"{SAMPLES}/histogram.cl,{tutorial('count_levels')}",
            "in",
            "-o",
            "out",
            "--table",
            "t.csv",
            "-j",
            1,
        )
        rows = {Path(row["input"]).name: row for row in self.table("t.csv")}
        for name, pixels in pictures.items():
            np.testing.assert_array_equal(self.read(f"out/{name}"), pixels)
            for result in ("bins", "histogram"):
                self.assertEqual(
                    [int(rows[name][f"{result}_{level}"]) for level in range(256)],
                    list(np.bincount(pixels.ravel(), minlength=256)),
                )


@needs_oclgrind
class TutorialsUnderOclgrind(Tutorials):
    """It reports each access outside a buffer, and each race."""

    SIZES = ((19, 9), (1, 1))

    def cvocl(self, *arguments, status=0):
        done = subprocess.run(
            [ROOT / "tests/under-oclgrind", CVOCL, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def test_a_read_past_the_margin_would_be_found(self):
        far = self.kernel(
            "kernel void k(global const uchar* in, global uchar* out) { out[0] = in[1 << 24]; }"
        )
        self.assertIn("Invalid read", self.cvocl(far, "test:1x1:gray", "--discard", status=1).stdout)

    def test_a_wrong_format_stays_inside_its_buffers(self):
        self.cvocl(tutorial("brightest", ":in=gray8"), "test:70x70", "--discard")


class Formats(KernelTest):
    def test_gray_is_the_gray_filters(self):
        pixels = noise(37, 21, 3)
        np.testing.assert_array_equal(
            self.filtered(tutorial("negate"), pixels, "auto"), self.filtered("gray,invert", pixels, "cpu")
        )

    def test_depth_follows_the_input_unless_it_is_named(self):
        deep = noise(37, 21, 1).astype(np.uint16) * 251
        chain = tutorial("filter_rows", ":mask=2:maskWidth=1")
        self.assert_gives(chain, deep, np.minimum(deep * 2.0, 65535).astype(np.uint16), backends=["auto"])
        self.assert_gives(chain + ":out=grayf", deep, np.float32(deep * 2.0 / 65535), 1e-6, ["auto"])

    def test_wide_elements_hold_levels(self):
        gray = noise(37, 21, 1)
        self.assert_gives(tutorial("low_byte", ":in=gray8"), gray, gray, backends=["auto"])
        self.assert_gives(
            tutorial("filter_rows", ":mask=1:maskWidth=1:in=gray8:out=grayf"),
            gray,
            np.float32(gray),
            backends=["auto"],
        )

    def test_alpha_is_added_only_on_request(self):
        self.assertEqual(self.explained(tutorial("mirror"))["output"]["channels"], 3)
        self.assertEqual(self.explained(tutorial("mirror", ":out=rgba8"))["output"]["channels"], 4)


class Jobs(KernelTest):
    def test_strips_give_the_whole_pictures_pixels(self):
        source = "// @radius 2\n" + (SAMPLES / "tiled_mean.cl").read_text()
        pixels = noise(67, 301, 4)
        self.cvocl(
            self.kernel(source), self.write("in.tif", pixels), "-o", "out.tif", "--max-device-memory", "120K"
        )
        np.testing.assert_allclose(self.read("out.tif"), weighed(pixels, np.ones((5, 5))) / 25, atol=0.5)
        plan = self.explained("my.cl", "--max-device-memory", "120K", size="67x301")
        self.assertEqual(plan["sections"][0]["cut"], "strips")

    def test_each_page_starts_from_zeros(self):
        pages = [Image.fromarray(np.full((5, 7), level, np.uint8)) for level in (3, 3, 200)]
        pages[0].save(self.folder / "stack.tif", save_all=True, append_images=pages[1:])
        self.cvocl(f"{SAMPLES}/histogram.cl,keep:bins_3:min=1", "stack.tif", "--table", "t.csv")
        self.assertEqual([row["bins_3"] for row in self.table("t.csv")], ["35", "35"])

    def test_ffmpegs_convention_takes_pictures_samplers_and_lists(self):
        self.kernel(
            "kernel void k(write_only image2d_t dst, uint index, image2d_t src, image2d_t other,\n"
            " sampler_t s, constant float* gain) { int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
            "  write_imagef(dst, at, gain[1] * read_imagef(other, s, at)); }"
        )
        small = noise(5, 3, 1)
        expected = np.dstack([np.pad(small, ((0, 6), (0, 27)), "edge")] * 3)
        self.assert_gives(
            f"my.cl:{self.write('b.tif', small)}:0/1", noise(32, 9, 3), expected, backends=["auto"]
        )

    def test_a_batch_of_jpegs_gives_each_files_results(self):
        (self.folder / "in").mkdir()
        for width in (24, 37):
            Image.new("RGB", (width, 9), "white").save(self.folder / f"in/{width}.jpg")
        self.cvocl(f"{SAMPLES}/clipped.cl", "in", "--table", "t.csv", "--codec-on", "device", "--strict")
        self.assertEqual([row["clipped"] for row in self.table("t.csv")], ["216", "333"])

    def test_check_runs_it(self):
        self.assertIn(": ok", self.cvocl("check", f"{SAMPLES}/histogram.cl", "--device", 0).stdout)

    @needs_oclgrind
    def test_check_compares_results_between_devices(self):
        (self.folder / "drivers").mkdir()
        (self.folder / "drivers/pocl.icd").write_text("libpocl.so.2")
        (self.folder / "drivers/oclgrind.icd").write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
        self.kernel(
            "// @result seen int[1]\nkernel void k(global const uchar* in) {\n"
            "if (get_global_id(0) > 0) return;\n"
            "#ifdef POCL_DEVICE_ADDRESS_BITS\nseen[0] = 5;\n#else\nseen[0] = 6;\n#endif\n}"
        )
        with mock.patch.dict(os.environ, OCL_ICD_VENDORS=str(self.folder / "drivers")):
            self.assertRegex(self.cvocl("check", "my.cl", status=4).stdout, "differs from .* first in seen")


class Results(KernelTest):
    def test_a_color_function_counts_each_pixel_once(self):
        pixels = noise(37, 21, 3)
        self.cvocl(
            f"{SAMPLES}/clipped.cl:0.9", self.write("in.tif", pixels), "-o", "out.tif", "--table", "t.csv"
        )
        is_clipped = pixels.max(2) / 255 >= 0.9
        self.assertEqual(int(self.table("t.csv")[0]["clipped"]), is_clipped.sum())
        np.testing.assert_array_equal(
            self.read("out.tif"), np.where(is_clipped[..., None], [255, 0, 0], pixels)
        )

    def test_a_result_needs_no_argument_and_keeps_its_type(self):
        self.kernel(
            "// @result seen float[N]\n// @result least int\n"
            "kernel void k(global const float* in) {\n"
            "  if (get_global_id(0) < N) seen[get_global_id(0)] = in[get_global_id(0)];\n"
            "  atomic_min(least, -(int)get_global_id(0));\n}"
        )
        self.cvocl(
            "my.cl", self.write("in.tif", np.float32([[0.25, -3, 7]])), "--table", "t.csv", "-D", "N=2"
        )
        self.assertEqual(
            self.table("t.csv"), [{"input": "in.tif", "seen_0": "0.25", "seen_1": "-3", "least": "-2"}]
        )

    def test_writing_past_it_is_an_error(self):
        done = self.cvocl(tutorial("count_levels", ":histogram=16"), "test:37x21", "--table", "-", status=2)
        self.assertIn("past the 16 numbers of histogram; give their count as histogram=N", done.stderr)

    def test_mistakes_are_told_at_their_line(self):
        code = "\nkernel void k(global const uchar* in, global uint* hist) { atomic_inc(hist + in[0]); }"
        for comment, words in {
            "hist uint[0]": "from 1 to 4096",
            "hist uint[4097]": "from 1 to 4096",
            "hist uint4[2]": "TYPE is a scalar",
            "hist float[2]": "declare it as global float*",
            "hits uint[2]": "never uses",
        }.items():
            self.assertRegex(self.refusal(self.kernel(f"// @result {comment}{code}")), f"my.cl:1: .*{words}")
        self.explained(self.kernel("/// @result Counts in [0, n]" + code))


class Macros(KernelTest):
    SOURCE = (
        "#ifdef TINTED\nfloat4 color(float4 p, float tint) { return tint; }\n"
        "#else\nfloat4 color(float4 p) { return (float4)(A, B(2), C, 1); }\n#endif"
    )

    def test_reach_the_compiler_in_every_spelling(self):
        self.kernel(self.SOURCE)
        black = np.zeros((1, 1, 3), np.float32)
        result = self.filtered(
            "my.cl:define=C", black, "auto", "-D", "A=1.0/4", "-DB(x)=max(x,3)", "--define=C=7"
        )
        np.testing.assert_array_equal(result, [[[0.25, 3, 1]]])

    def test_decide_the_parameters(self):
        self.kernel(self.SOURCE)
        self.assertNotIn("tint", self.cvocl("help", "my.cl").stdout)
        self.assertIn("tint", self.cvocl("help", "my.cl", "-D", "TINTED").stdout)
        self.assertIn("tint needs a value", self.refusal("gray,my.cl", "-D", "TINTED"))

    def test_reach_an_expression(self):
        plan = self.explained("expr:p*GAIN", "-D", "GAIN=2", "--source")
        self.assertIn("#define GAIN 2\n", plan["passes"][0]["source"])

    def test_a_wrong_or_idle_one_is_told(self):
        self.assertIn('"3D=1" defines no macro', self.refusal(self.kernel(self.SOURCE), "-D", "3D=1"))
        self.assertIn("-D changes nothing", self.cvocl("gray", "test:8x8", "--discard", "-D", "A=1").stderr)


class Binding(KernelTest):
    def test_explain_shows_each_argument(self):
        kernel = self.explained(tutorial("halve"))["kernels"][0]
        self.assertEqual(
            [(one["name"], one["role"], one["value"]) for one in kernel["arguments"]],
            [
                ("src", "input", "37x21 RGB 8-bit"),
                ("srcPitch", "input pitch", "111"),
                ("dst", "output", "37x21 RGB 8-bit"),
                ("dstPitch", "output pitch", "111"),
                ("width", "width", "37"),
                ("height", "height", "21"),
                ("channels", "channels", "3"),
            ],
        )
        text = self.cvocl("explain", tutorial("block_corner"), "test:37x21", "--no-opencl").stdout
        self.assertRegex(text, r"(?s)in groups of 8x8.*width +int +width +40")

    def test_explain_shows_the_other_conventions_too(self):
        self.assertEqual(
            list(self.roles(f"{SAMPLES}/ffmpeg_scroll.cl").values())[:3], ["output", "frame", "input"]
        )
        self.assertEqual(
            list(self.roles(f"{SAMPLES}/opencv_sepia.cl").values())[:4],
            ["input", "input pitch", "offset", "output"],
        )

    def test_names_with_other_meanings_stay_parameters(self):
        self.kernel(
            "// @param h 2\nkernel void k(global const uchar* in, global uchar* out, int n_cols, int h,\n"
            "  int size, int step, int filterWidth, int depth, float w, int offset) {\n"
            "  out[get_global_id(1) * n_cols + get_global_id(0)] = in[size - depth] / step * step; }"
        )
        roles = self.roles("my.cl:size=1:step=1:filterWidth=1:depth=1:w=1:offset=1")
        self.assertEqual(
            [name for name, role in roles.items() if role != "parameter"], ["in", "out", "n_cols"]
        )

    def test_n_is_the_count_only_where_it_ends_the_range(self):
        self.kernel(
            "kernel void k(global uchar* p, int size, int n) { int i = get_global_id(0);\n"
            "  if (size > i) for (int k = 0; k < n; ++k) p[i] /= 2; }"
        )
        self.assertEqual(self.roles("my.cl:3"), {"p": "input and output", "size": "pixels", "n": "parameter"})

    def test_completion_offers_the_formats(self):
        words = self.cvocl("completion", "words", "--", tutorial("low_byte", ":in=rgba")).stdout
        self.assertIn("in=rgba8", words)

    def test_macros_hide_nothing(self):
        self.kernel(
            "#define A(i) a[i]\n#define B(i) b[i]\n"
            "kernel void k(global float* a, global float* b) { B(get_global_id(0)) = A(0); }"
        )
        self.assertEqual(self.roles("my.cl"), {"a": "input", "b": "output"})

    def test_blocks_of_four_are_no_channels(self):
        self.kernel(
            "kernel void k(global const uchar* in, global uchar* out, int w) {\n"
            "  int x = get_global_id(0), y = get_global_id(1), left = x / 4, top = y / 4, sum = 0;\n"
            "  for (int i = 0; i < 4; ++i) sum += in[(top * 4 + i) * w + left * 4 + i];\n"
            "  out[y * w + x] = sum / 4; }"
        )
        self.assertEqual(self.explained("my.cl")["kernels"][0]["arguments"][0]["value"], "37x21 gray 8-bit")

    def test_helpers_hide_nothing(self):
        self.kernel(
            "void put(global float* to, global float* from) { to[get_global_id(1)] = *from; }\n"
            "kernel void k(global float* a, global float* b) { put(b, a); }"
        )
        self.assertEqual(self.roles("my.cl"), {"a": "input", "b": "output"})
        self.assertEqual(self.explained("my.cl")["kernels"][0]["range"], "37x21, as xy")
        self.assertEqual(
            self.explained("my.cl:global=yx:local=3x1")["kernels"][0]["range"],
            "21x37, as yx, in groups of 3x1",
        )

    def test_a_doubt_is_a_warning_until_the_chain_settles_it(self):
        self.kernel(
            "kernel void k(global uchar* p) { int i = get_global_id(0); i = i * 3; p[i] = p[i + 1]; }"
        )
        for chain, words, answer in (
            (tutorial("float_levels"), "mentions 255.*in=gray8", ":in=gray8"),
            (tutorial("x_alone"), "only x .* result.*out=gray8", ":out=gray8"),
            ("my.cl", "how many channels p has.*in=rgb8", ":in=rgb8"),
        ):
            self.assertRegex(self.cvocl(chain, "test:37x21", "--discard").stderr, words)
            self.assertNotIn("warning", self.cvocl(chain + answer, "test:37x21", "--discard").stderr)

    def test_a_transposition_for_squares_takes_no_other(self):
        self.kernel(
            "kernel void k(global const uchar* in, global uchar* out, int width) {\n"
            "  int x = get_global_id(0), y = get_global_id(1); out[x * width + y] = in[y * width + x]; }"
        )
        self.assertIn("to a square", self.refusal("my.cl"))
        self.explained("my.cl", size="21x21")

    def test_an_open_question_names_the_argument_and_the_option(self):
        self.kernel(
            "kernel void k(global const uchar* in, global int* counts) {\n"
            "  local int sum[64]; atomic_inc(&counts[in[get_global_id(0)]]); }"
        )
        for chain, words in {
            tutorial("low_byte"): "pSrc may hold .* in=rgba8 or in=gray8",
            tutorial("split"): "low .* out=high or out=low",
            tutorial("look_up"): "lut needs a value",
            tutorial("look_up", ":lut=1/256"): 'lut "256" is out of range',
            tutorial("negate", ":in=gray9"): 'Did you mean "gray8"',
            tutorial("brighten", ":1:in=rgb8:out=gray8"): "pixels is both .* must agree",
            tutorial("shift", ":1:sampler=repeat"): "add /normalized",
            tutorial("upside_down", ":local=8x8"): "reqd_work_group_size",
            tutorial("cross", ":local=0"): "such as 16x16",
            "my.cl": "counts needs a value",
            "my.cl:256": "checks no bounds.* local=",
        }.items():
            with self.subTest(chain=chain):
                self.assertRegex(self.refusal(chain), words)
