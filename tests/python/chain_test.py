import ast
import copy
import inspect
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import cvocl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
GAIN = "float4 color(float4 p, float gain) { return (float4)(p.xyz * gain, p.w); }"


def times(image, gain):
    return np.minimum(image.astype(int) * gain, 255)


def test_pixels_and_rows_are_the_programs(photo, program):
    text = "gray,blur:1,otsu,label,objects:of=@in"
    np.save("in.npy", photo)
    program(text, "in.npy", "-o", "out.npy", "--table", "rows.jsonl", "--backend", "cpu", "-q")
    rows = [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]
    assert len(rows) > 1 and {row.pop("input") for row in rows} == {"in.npy"}
    result = cvocl.Chain(text, "cpu").run(photo)
    assert_array_equal(result.image, np.load("out.npy"))
    assert repr(result.rows) == repr(rows) == repr(cvocl.Chain(text).measure(photo))


def test_set_changes_a_value_or_nothing(photo):
    chain = cvocl.Chain("dilate:3,dilate:3", "cpu")
    chain.set("dilate#2.size", np.int64(5))
    with pytest.raises(cvocl.UsageError, match="dilate#1.size"):
        chain.set("dilate.sise", 5)
    with pytest.raises(cvocl.UsageError, match="step 1"):
        chain.set("dilate#1.size", -1)
    assert_array_equal(chain(photo), cv2.dilate(photo, np.ones((7, 7))))
    assert repr(chain) == "cvocl.Chain('dilate:size=3,dilate:size=5')"


def test_a_size_may_be_width_and_height(photo):
    for result in (
        cvocl.resize(photo, (60, 40)),
        cvocl.resize(photo, cover=[60, 40]),
        cvocl.resize(photo, contain=(np.int64(60), 40)),
        cvocl.crop(photo, (60, 40)),
        cvocl.pad(photo, (60, 40)),
        cvocl.affine(photo, np.eye(3)[:2], (60, 40)),
    ):
        assert result.shape == (40, 60, 3)
    chain = cvocl.Chain("resize:0.5")
    chain.set("resize.size", (60, 40))
    assert pickle.loads(pickle.dumps(chain))(photo).shape == (40, 60, 3)


def test_raw_units():
    image = np.array([[100, 1000, 3000]], np.uint16)
    chain = cvocl.Chain("threshold:500", units="raw")
    assert (chain(image) > 0).tolist() == [[False, True, True]]
    chain.set("threshold.level", 2000)
    assert (chain(image) > 0).tolist() == [[False, False, True]]


def test_further_images_come_from_the_call_the_chain_or_a_file(photo, folder):
    other = photo[::-1]
    expected = cv2.absdiff(photo, other.copy())
    cvocl.write("a,b.png", other)
    assert_array_equal(cvocl.apply(photo, "absdiff:@sky", inputs={"sky": other}), expected)
    assert_array_equal(cvocl.Chain("absdiff:sky", images={"sky": other})(photo), expected)
    assert_array_equal(cvocl.absdiff(photo, other), expected)
    assert_array_equal(cvocl.absdiff(photo, Path("a,b.png")), expected)
    assert_array_equal(cvocl.absdiff(photo[..., ::-1], "a,b.png", order="bgr"), expected[..., ::-1])
    cvocl.write("a,b.png", photo)
    assert not cvocl.absdiff(photo, "a,b.png").any()
    with pytest.raises(cvocl.UsageError, match='no file or image has that name; pass "gone.png"'):
        cvocl.absdiff(photo, "gone.png")


def test_named_outputs_and_keep(photo):
    chain = cvocl.Chain("invert,as:negative,flip,save:mirror,from:in")
    result = chain.run(photo, outputs=["negative", "mirror"])
    assert_array_equal(result.image, photo)
    assert_array_equal(result.outputs["negative"], 255 - photo)
    assert_array_equal(result.outputs["mirror"], 255 - photo[:, ::-1])
    bright = cvocl.Chain("gray,measure:mean,keep:mean:min=200")
    assert bright(photo) is None and bright.measure(photo) == []
    assert bright.measure(np.full((2, 2), 250, np.uint8)) == [{"mean": 250}]


def test_frames(photo):
    frames = [photo, photo[::-1], photo[:, ::-1]]
    brightest = cvocl.Chain("project:max")
    with pytest.raises(cvocl.UsageError, match="Chain.add, and then call Chain.project"):
        brightest(photo)
    for frame in frames:
        brightest.add(frame)
    assert_array_equal(brightest.project(), np.max(frames, axis=0))
    change = cvocl.Chain("absdiff:@prev")
    assert not change(frames[0]).any() and change(frames[1]).any()
    change.reset()
    assert not change(frames[2]).any()
    with pytest.raises(cvocl.UsageError, match="make a Chain"):
        cvocl.apply(photo, "absdiff:@prev")


def test_a_seed_decides_the_draws(photo):
    first, again, other = (cvocl.rotate(photo, "-40..40", seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert_array_equal(first, cvocl.Chain("rotate:-40..40", seed=1)(photo))
    assert not np.array_equal(first, other)
    assert_array_equal(cvocl.invert(photo, chance=0), photo)


def test_a_pickle_needs_none_of_the_files(photo, folder):
    Path("gain.h").write_text("// @param gain 0 9 2\n" + GAIN)
    Path("my.cl").write_text('#include "gain.h"\n')
    cvocl.write("other.png", photo[::-1])
    chain = cvocl.Chain("absdiff:other.png,rotate:-40..40,my.cl:gain=2", order="bgr", seed=5)
    chain.set("my.gain", 3)
    expected, pickled = chain(photo), pickle.dumps(chain)
    for file in folder.iterdir():
        file.unlink()
    assert_array_equal(pickle.loads(pickle.dumps(pickle.loads(pickled)))(photo), expected)
    copy.copy(chain).set("my.gain", 1)
    assert_array_equal(chain(photo), expected)


def test_a_kernel_takes_each_calls_values(photo):
    kernel = pickle.loads(pickle.dumps(cvocl.Kernel(GAIN)))
    gains = [2, 3, 3, 1] * 4
    with ThreadPoolExecutor(4) as pool:
        for gain, result in zip(gains, pool.map(lambda gain: kernel(photo, gain=gain), gains)):
            assert_array_equal(result, times(photo, gain))
    with pytest.raises(cvocl.UsageError, match='no parameter "gian"'):
        kernel(photo, gian=2)


def test_a_kernel_takes_images_vectors_and_the_time(photo):
    source = """float4 pixel(Image src, int2 xy, Image other, float3 share) {
        return (float4)(fetch(other, xy).xyz * share, 1);
    }"""
    result = cvocl.Kernel(source)(photo, other=photo[::-1], share=(1, 0, 1))
    assert_array_equal(result, photo[::-1] * [1, 0, 1])
    clock = cvocl.Chain("expr:" + cvocl.escape("frame / 255.0f + t"))
    clock.set_time(7, 0.2)
    assert np.unique(pickle.loads(pickle.dumps(clock))(photo)).tolist() == [58]


def test_a_tutorials_kernel_takes_macros_and_gives_results(photo):
    kernel = cvocl.Kernel("""// @result hist uint[256]
    kernel void k(global const uchar4* in, global uchar* red, global uchar* chosen, global uint* hist) {
        const int i = get_global_id(0);
        red[i] = in[i].x;
        chosen[i] = in[i].CHANNEL;
        atomic_inc(&hist[red[i]]);
    }""")
    assert_array_equal(kernel(photo, out="chosen", define="CHANNEL=z"), photo[..., 2])
    (row,) = kernel.measure(photo, out="red", define="CHANNEL=z")
    counts = np.bincount(photo[..., 0].ravel(), minlength=256)
    assert [row[f"hist_{level}"] for level in range(256)] == counts.tolist()


def test_a_call_keeps_the_values_that_it_began_with(photo):
    chain = cvocl.Chain("dilate:3", "cpu")
    expected = [cv2.dilate(photo, np.ones((size, size))) for size in (3, 5)]

    def work(turn):
        chain.set("dilate.size", 3 + turn % 2 * 2)
        result = chain(photo)
        return any(np.array_equal(result, each) for each in expected)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda image: cvocl.apply(image, "gray,blurr"), "step 2.*blur"),
        (lambda image: cvocl.apply(image, ""), "names no filter"),
        (lambda image: cvocl.apply(image, "\udcff"), "\udcff"),
        (lambda image: cvocl.apply("gray", image), r"apply\(image, "),
        (lambda image: cvocl.apply(image, "gray,channel:2"), "step 2"),
        (lambda image: cvocl.apply(image, "gray", "gpu"), "auto, cpu, tuned"),
        (lambda image: cvocl.apply(image, "expr:p", "cpu"), 'use backend="tuned"'),
        (lambda image: cvocl.apply(image, cvocl.Chain("gray"), "cpu"), "its own settings"),
        (lambda image: cvocl.blur(image, sigma=float("nan")), "sigma"),
        (lambda image: cvocl.convolve(image, np.ones((1, 9))), "square"),
        (lambda image: cvocl.convolve(image, [[1, 2], [3]]), "differ in length"),
        (lambda image: cvocl.blur(image, seed=-1), "seed"),
        (lambda image: cvocl.blur(image, sigam=1), 'Did you mean "sigma"'),
        (lambda image: cvocl.add(image, 5), "the number 5"),
        (lambda image: cvocl.Chain("absdiff:@other")(image, image), "name each image"),
        (lambda image: cvocl.Kernel("int x;"), "defines no"),
    ],
)
def test_mistakes_are_usage_errors(photo, call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call(photo)
    assert type(pickle.loads(pickle.dumps(caught.value))) is cvocl.UsageError


def test_the_lists_are_the_programs(program):
    assert cvocl.filters() == json.loads(program("list", "--json"))["filters"]
    platforms = json.loads(program("devices", "--json"))["platforms"]
    names = [device["name"] for platform in platforms for device in platform["devices"]]
    assert [device["name"] for device in cvocl.devices()] == names != []
    assert cvocl.why_no_device() is None
    with pytest.raises(cvocl.DeviceError, match="the devices are"):
        cvocl.Chain("gray", device="no such device")


def test_each_filter_is_a_documented_function_that_runs_its_example(photo):
    ran = 0
    for each in cvocl.filters():
        if each["family"] in ("Flow", "Numbers"):
            continue
        function = getattr(cvocl, each["name"])
        assert " ".join(function.__doc__.split()).startswith(each["help"])
        names = [name.rstrip("_") for name in inspect.signature(function).parameters][1:-1]
        assert names == [param["name"] for param in each["params"]]
        if re.fullmatch(r"\w+(:[\w./%-]+)*", example := each["examples"][0]):
            try:
                expected = cvocl.apply(photo, example, "cpu")
            except cvocl.UsageError:
                continue
            assert_array_equal(function(photo, *example.split(":")[1:], backend="cpu"), expected)
            ran += 1
    assert ran > 30
    assert cvocl.crop(photo, "4x3").shape == (3, 4, 3)


def test_the_stub_has_the_modules_names():
    stub = ast.parse(Path(cvocl.__file__).with_name("_cvocl.pyi").read_text())
    stated = {getattr(node, "name", None) for node in stub.body} - {None} | {"version"}
    assert stated == {name for name in vars(cvocl._cvocl) if not name.startswith("_")}


def test_compare_gives_the_programs_document_and_a_page(photo, program):
    def keys(value):
        return {key: keys(item) for key, item in value.items()} if isinstance(value, dict) else None

    np.save("in.npy", photo)
    theirs = json.loads(program("invert", "in.npy", "--compare", "--json", "--runs", "1"))
    ours = pickle.loads(pickle.dumps(cvocl.compare(photo[::-1], "invert", runs=1)))
    assert keys(json.loads(json.dumps(ours))) == keys(theirs)
    assert ours["within_tolerance"] and ours["backends"]["tuned"]["max_diff"] == 0
    page = ours._repr_html_()
    assert "<table" in page and page.count('src="data:image/png') == 3


def test_compare_finds_a_kernel_that_differs_from_its_baseline(photo):
    for gain, agrees in (1, True), (2, False):
        found = cvocl.compare(photo, f"k.cl:gain={gain}", against="copy", runs=1, kernels={"k.cl": GAIN})
        assert found["within_tolerance"] == agrees
