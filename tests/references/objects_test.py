"""label, fillholes, distance, skeleton, watershed and objects, against SciPy and scikit-image."""

import shutil
import sys

import numpy as np
from scipy import ndimage
from skimage import measure, morphology

from support import BACKENDS, ROOT, ProgramTest, photograph

sys.path.append(str(ROOT / "scripts"))
import recipe_inputs  # noqa: E402

CORNERS_TOO = np.ones((3, 3))
CELL_RECIPE = ("channel:0,project:max,as:dna,tophat:51:shape=ellipse,blur:1.5,otsu,fillholes,watershed,"
               "label:min=30,objects:of=@dna")


def noise(height, width, share=0.5):
    return np.random.default_rng([height, width]).random((height, width)) < share


def blobs(height, width, sigma):
    return ndimage.gaussian_filter(np.random.default_rng(sigma).standard_normal((height, width)), sigma) > 0


def checkerboard(height, width):
    return np.indices((height, width)).sum(0) % 2 == 0


def spiral(height, width):
    mask = np.zeros((height, width), bool)
    for inset in range(0, height // 2 - 2, 2):
        right, bottom = width - 1 - inset, height - 1 - inset
        mask[inset, max(0, inset - 2):right] = mask[inset:bottom, right] = True
        mask[bottom, inset:right + 1] = mask[inset + 2:bottom, inset] = True
    return mask


def discs(height, width, *circles):
    ys, xs = np.indices((height, width))
    return np.any([np.hypot(xs - x, ys - y) <= radius for x, y, radius in circles], 0)


def masks():
    """The larger ones span several of a device's blocks both ways."""
    ys, xs = np.indices((139, 523))
    return {"spiral": spiral(139, 523), "around-spiral": ~spiral(140, 300),
            "checkerboard": checkerboard(67, 290), "comb": (xs % 2 == 0) | (ys == 138),
            "rising": (xs + ys) % 3 == 0, "falling": (xs - ys) % 3 == 0,
            "rings": np.hypot(xs - 256, ys - 64) // 3 % 2 == 0,
            "full": np.ones((70, 257), bool), "empty": np.zeros((70, 257), bool),
            "one-black-pixel": ~discs(300, 270, (200, 31, 0)),
            "white-dot": np.ones((1, 1), bool), "black-dot": np.zeros((1, 1), bool),
            "row": noise(1, 700, 0.8), "column": noise(700, 1, 0.8), "two-rows": noise(2, 64, 0.7),
            **{f"noise-{share}": noise(131, 541, share / 100) for share in (10, 41, 59, 80, 98)},
            **{f"blobs-{sigma}": blobs(200, 545, sigma) for sigma in (2, 5, 20)},
            "photograph": photograph()[..., 1] > 100}


def white(mask):
    return mask * np.uint8(255)


def in_raster_order(labels, least_area=1):
    ids, firsts, areas = np.unique(labels, return_index=True, return_counts=True)
    by_first = np.argsort(firsts)
    kept = ids[by_first][(ids[by_first] > 0) & (areas[by_first] >= least_area)]
    numbers = np.zeros(ids[-1] + 1, np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    return numbers[labels]


def exact_distances(mask):
    """With no background, SciPy measures from a point outside the image."""
    return (np.full(mask.shape, np.inf) if mask.all() else ndimage.distance_transform_edt(mask)).astype("f4")


class MaskTest(ProgramTest):
    def results(self, chain, backend, pictures):
        """In one process, since starting OpenCL takes longer than all of them."""
        for folder in ("masks", "results"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        for name, pixels in pictures.items():
            self.write(f"masks/{name}.tif", white(pixels) if pixels.dtype == bool else pixels)
        self.cvocl(chain, "masks", "-o", "results/", "--backend", backend, "--strict")
        return {name: self.read(f"results/{name}.tif") for name in pictures}

    def assert_on_masks(self, chain, reference, pictures=None, backends=BACKENDS):
        pictures = pictures or masks()
        expected = {name: reference(mask) for name, mask in pictures.items()}
        for backend in backends:
            for name, result in self.results(chain, backend, pictures).items():
                with self.subTest(chain=chain, backend=backend, mask=name):
                    self.assertEqual(result.dtype, expected[name].dtype)
                    np.testing.assert_array_equal(result, expected[name])


class Label(MaskTest):
    def test_gives_scipys_numbers(self):
        self.assert_on_masks("label", lambda mask: ndimage.label(mask, CORNERS_TOO)[0])
        self.assert_on_masks("label:connectivity=4", lambda mask: ndimage.label(mask)[0])

    def test_drops_small_objects_and_leaves_no_gaps(self):
        for least in (2, 30, 20000):
            self.assert_on_masks(f"label:min={least}",
                                 lambda mask: in_raster_order(ndimage.label(mask, CORNERS_TOO)[0], least))

    def test_keeps_different_labels_apart(self):
        pictures = {name: mask for name, mask in masks().items() if name.startswith(("blobs", "noise"))}
        split = self.results("watershed:0", "cpu", pictures)
        for chain, reach, least in (("label:connectivity=4:min=5", 1, 5), ("label:min=40", 2, 40)):
            for backend in BACKENDS:
                for name, result in self.results(f"watershed:0,{chain}", backend, pictures).items():
                    expected = in_raster_order(measure.label(split[name], connectivity=reach), least)
                    np.testing.assert_array_equal(result, expected, f"{chain} on {name}, {backend}")

    def test_a_file_keeps_touching_labels_apart(self):
        pair = discs(61, 100, (30, 30, 20), (65, 30, 20))
        self.cvocl("watershed", self.write("in.tif", white(pair)), "-o", "labels.tif", "--backend", "cpu")
        self.cvocl("label,threshold", "labels.tif", "-o", "mask.png", "--table", "t.csv", "--backend", "cpu")
        self.assertEqual(self.table("t.csv")[0]["count"], "2")
        np.testing.assert_array_equal(self.read("mask.png"), white(pair))

    def test_counts(self):
        self.write("in.tif", white(checkerboard(40, 50)))
        for backend in BACKENDS:
            self.cvocl("label:connectivity=4", "in.tif", "--table", "t.csv", "--backend", backend)
            self.assertEqual(self.table("t.csv")[0]["count"], "1000")

    def test_whatever_is_not_black_is_foreground(self):
        floats = np.array([[np.nan, 0, np.inf, -0.0, -np.inf, 0, -1, 0, 1e-30]], "f4")
        self.assert_gives("label", floats, np.array([[1, 0, 2, 0, 3, 0, 4, 0, 5]], "i4"))
        self.assert_gives("label", np.array([[1, 256, 0, 65535]], "u2"), np.array([[1, 1, 0, 2]], "i4"),
                          backends=["cpu"])
        colours = np.array([[[0, 0, 9, 0], [0, 0, 0, 255], [0, 1, 0, 255], [0, 0, 1, 255]]], "u1")
        self.assert_gives("label", colours, np.array([[1, 0, 2, 0]], "i4"), backends=["cpu"])

    def test_refusals(self):
        mask = white(noise(5, 5))
        self.assert_refuses("label:connectivity=6", mask, "label", "6", "4", "8")
        self.assert_refuses("label:min=-1", mask, "min", "-1")
        self.assert_refuses("label,fillholes", mask, "fillholes", "threshold")


class Shapes(MaskTest):
    def test_fillholes(self):
        self.assert_on_masks("fillholes", lambda mask: white(ndimage.binary_fill_holes(mask)))

    def test_distance(self):
        self.assert_on_masks("distance", exact_distances)

    def test_distance_in_levels(self):
        mask = blobs(60, 70, 5)
        self.assert_gives("distance:white=255,threshold:5,depth:8", white(mask),
                          white(exact_distances(mask) > 5), backends=["cpu"])

    def test_distance_at_the_longest_side(self):
        line = np.arange(32767)[None] > 0
        self.assert_on_masks("distance", exact_distances, {"row": line, "column": line.T[::-1]})
        self.assert_refuses("distance", np.zeros((1, 32768), "u1"), "32768x1", "32767", "crop")

    def test_skeleton(self):
        self.assert_on_masks("skeleton", lambda mask: white(morphology.skeletonize(mask)))


class Watershed(MaskTest):
    def test_keeps_the_mask_and_gives_connected_objects_in_raster_order(self):
        pictures = masks()
        for tolerance in (0, 1, 3.5):
            chain = f"watershed:{tolerance}"
            on_cpu, tuned = (self.results(chain, backend, pictures) for backend in BACKENDS)
            for name, labels in on_cpu.items():
                with self.subTest(tolerance=tolerance, mask=name):
                    np.testing.assert_array_equal(labels > 0, pictures[name])
                    np.testing.assert_array_equal(labels, in_raster_order(measure.label(labels)))
                    np.testing.assert_array_equal(tuned[name], labels)

    def test_has_an_object_for_each_peak_that_outlasts_the_tolerance(self):
        """Those are the peaks left once the distance is lowered by that much and rebuilt from below."""
        pictures = {sigma: blobs(150, 200, sigma) for sigma in (2, 4, 9)}
        for tolerance in (0.3, 1.1, 2.7):
            for name, labels in self.results(f"watershed:{tolerance}", "cpu", pictures).items():
                heights = np.where(pictures[name], ndimage.distance_transform_edt(pictures[name]), -9)
                peaks = measure.label(morphology.local_maxima(
                    morphology.reconstruction(heights - tolerance, heights)))
                pairs = np.unique([peaks[peaks > 0], labels[peaks > 0]], axis=1)
                self.assertEqual(labels.max(), peaks.max())
                self.assertEqual(len(np.unique(pairs[1])), peaks.max())

    def test_a_large_tolerance_splits_nothing(self):
        self.assert_on_masks("watershed:1000", lambda mask: ndimage.label(mask, CORNERS_TOO)[0])

    def test_cuts_at_the_neck(self):
        pair = discs(61, 100, (30, 30, 20), (65, 30, 20))
        halves = (pair * (1 + (np.arange(100) > 47))).astype("i4")
        self.assert_gives("watershed", white(pair), halves)

    def test_leaves_convex_shapes_whole(self):
        ys, xs = np.indices((121, 121)) - 60.3
        shapes = {}
        for degrees in range(0, 91, 7):
            along, across = (xs * np.cos(turn) + ys * np.sin(turn)
                             for turn in np.radians([degrees, degrees + 90]))
            shapes[f"ellipse-{degrees}"] = np.hypot(along / 55, across / 17) < 1
            shapes[f"rod-{degrees}"] = (abs(along) < 50) & (abs(across) < 8)
        self.assert_on_masks("watershed", np.int32, shapes, ["cpu"])


class Objects(MaskTest):
    def columns(self, *names):
        return np.array([[row[name] for name in names] for row in self.table("t.csv")], float)

    def test_gives_regionprops(self):
        picture = photograph(300, 200)[..., 1].astype("u2") * 200 + 7
        labels = ndimage.label(picture > 25000, CORNERS_TOO)[0]
        expected = [(r.label, r.area, r.bbox[1], r.bbox[0], *r.image.shape[::-1], *r.centroid[::-1],
                     r["mean_intensity"]) for r in measure.regionprops(labels, picture)]
        self.write("in.tif", picture)
        for backend in BACKENDS:
            self.cvocl("threshold:25000,label,objects:of=@in", "in.tif", "--units", "raw", "--table", "t.csv",
                       "--backend", backend)
            found = self.columns("label", "area", "x", "y", "width", "height", "cx", "cy", "mean")
            np.testing.assert_allclose(found, expected, rtol=1e-8)

    def test_more_objects_than_16_bits_hold(self):
        """A device has room for the sparse ones' records, and hands the dense ones to the host."""
        for step in (2, 6):
            picture = np.zeros((257 * step, 257 * step), "u2")
            picture[::step, ::step] = 1 + np.arange(257 * 257).reshape(257, 257) % 60000
            ys, xs = np.nonzero(picture)
            expected = np.transpose([np.arange(1, len(xs) + 1), np.ones(len(xs)), xs, ys, picture[ys, xs]])
            self.write("in.tif", picture)
            for backend in BACKENDS:
                self.cvocl("threshold:0,label,objects:of=@in", "in.tif", "--units", "raw", "--table", "t.csv",
                           "-o", "labels.tif", "--backend", backend)
                np.testing.assert_array_equal(self.columns("label", "area", "cx", "cy", "mean"), expected)
                np.testing.assert_array_equal(self.read("labels.tif")[ys, xs], expected[:, 0])

    def test_the_cell_recipe_finds_each_nucleus_once(self):
        for seed in range(3):
            truth = recipe_inputs.cells((512, 384), seed)
            dna = truth.stack[:, 0].max(0)
            truth.save(self.folder / "in.tif")
            self.cvocl(CELL_RECIPE, "in.tif", "--units", "raw", "--table", "t.csv", "--backend", "cpu")
            xs, ys, areas, means = self.columns("cx", "cy", "area", "mean").T
            found = truth.labels[ys.round().astype(int), xs.round().astype(int)]
            self.assertEqual(sorted(found), list(range(1, len(truth.nuclei) + 1)))
            np.testing.assert_allclose(areas, [truth.nuclei[label - 1].area for label in found], rtol=0.12)
            np.testing.assert_allclose(means, ndimage.mean(dna, truth.labels, found), rtol=0.05)
