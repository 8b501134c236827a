"""Every sample type and layout at its true value; pages, levels and labels; and what is refused."""

import struct
import subprocess
import zlib

import numpy as np
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support import ProgramTest, photograph


def noise(shape, dtype=np.uint8, end=None):
    return np.random.default_rng(1).integers(0, end or np.iinfo(dtype).max, shape).astype(dtype)


def plain_tiff(width, height, bits, data, photometric=1, samples=1, more=()):
    """One uncompressed strip."""
    tags = sorted([(256, width), (257, height), (258, bits), (259, 1), (262, photometric), (273, 8),
                   (277, samples), (279, len(data)), *more])
    data += bytes(len(data) % 2)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory


class ReadingTest(ProgramTest):
    def run_on(self, name, *options, chain="copy", output="out.npy", status=0):
        return self.cvocl(chain, name, "-o", output, "--backend", "cpu", *options, status=status).stderr

    def seen(self, name, *options, chain="copy", warns=None):
        said = self.run_on(name, *options, chain=chain)
        if warns:
            self.assertRegex(said, "warning: .*" + warns)
        else:
            self.assertNotIn("warning", said)
        return np.load(self.folder / "out.npy")

    def refusal(self, name, *options):
        return self.run_on(name, *options, status=1)

    def tiff(self, pixels, name="in.tif", **options):
        options = {"photometric": "minisblack", "metadata": None, **options}
        tifffile.imwrite(self.folder / name, pixels, **options)
        return name

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def array(self, pixels, name="in.npy"):
        np.save(self.folder / name, pixels)
        return name

    def ffmpeg(self, *arguments):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], cwd=self.folder, check=True)

    def all_seen(self, arrays, write, suffix, *options):
        """One run on a folder, since starting the program takes longer than reading."""
        (self.folder / "in").mkdir()
        for number, pixels in enumerate(arrays):
            write(pixels, f"in/{number}.{suffix}")
        self.run_on("in", "--format", "npy", *options, output="out/")
        return [np.load(self.folder / f"out/{number}.npy") for number in range(len(arrays))]


class Samples(ReadingTest):
    def assert_numbers_stay(self, write, suffix):
        ramp = np.arange(96).reshape(8, 12)
        arrays = [(ramp * 2 - (0 if kind[0] == "u" else 90)).astype(order + kind) for order in "<>"
                  for kind in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8")]
        for pixels, seen in zip(arrays, self.all_seen(arrays, write, suffix)):
            assert_array_equal(seen, pixels, str(pixels.dtype))

    def test_every_type_of_a_tiff(self):
        self.assert_numbers_stay(lambda pixels, name: self.tiff(pixels, name, compression="zlib"), "tif")

    def test_every_type_of_an_array(self):
        self.assert_numbers_stay(self.array, "npy")
        assert_array_equal(self.seen(self.array(np.eye(5, dtype=bool))), np.eye(5) * 255)

    def test_unsigned_32_bits_come_back(self):
        numbers = noise((20, 30), np.uint32, 2**24) << 8
        self.run_on(self.tiff(numbers), chain="flip:h", output="out.tif")
        assert_array_equal(self.read("out.tif"), numbers[:, ::-1])
        self.run_on("in.tif", output="out.png")
        assert_allclose(self.read("out.png"), numbers / 65537, atol=1)
        assert_allclose(self.seen("in.tif", chain="invert", warns="divided"), 1 - numbers / 2**32, atol=1e-6)

    def test_a_display_table_hides_no_intensities(self):
        planes = noise((3, 20, 30))
        fire = noise((3, 256)).astype("u2") * 257
        gray = np.tile(np.arange(256, dtype="u2") * 256, (3, 1))

        def write(pixels, axes, kind, table=fire):
            return self.tiff(pixels, photometric="palette", colormap=table, metadata={"axes": axes},
                             **{kind: True})
        for kind in ("imagej", "ome"):
            assert_array_equal(self.seen(write(planes, "CYX", kind), warns="LUT"), planes)
            assert_array_equal(self.seen("in.tif", "--strip", chain="channel:2"), planes[2])
            assert_array_equal(self.seen(write(planes[0], "YX", kind), warns="channel:0"),
                               fire.T[planes[0]] >> 8)
            assert_array_equal(self.seen("in.tif", "--strip", chain="channel:0"), planes[0])
        assert_array_equal(self.seen(write(planes[0], "YX", "imagej", gray)), planes[0])

    def test_rounding_is_told(self):
        assert_allclose(self.seen(self.tiff(np.full((2, 2), 0.1)), warns="rounded"), 0.1)
        self.seen(self.tiff(np.full((2, 2), 2**24 + 1, "i4")), warns="--labels")

    def test_packed_bits_are_scaled(self):
        for bits in (1, 2, 4, 10, 12):
            values = noise((3, 7), np.uint16, 2**bits)
            rows = np.packbits((values[..., None] >> np.arange(bits)[::-1] & 1).reshape(3, -1), axis=1)
            white = 255 if bits <= 8 else 65535
            expected = np.round(values * (white / (2**bits - 1)))
            name = self.file("a.tif", plain_tiff(7, 3, bits, rows.tobytes()))
            assert_array_equal(self.seen(name), expected)
        inverse = self.file("a.tif", plain_tiff(7, 3, 12, rows.tobytes(), photometric=0))
        assert_allclose(self.seen(inverse), 65535 - expected, atol=1)

    def test_every_layout_whole_and_in_part(self):
        pixels = noise((70, 50, 3), np.uint16)
        layouts = [{**pieces, "planarconfig": planes, "compression": compression}
                   for pieces in ({"tile": (16, 32)}, {"rowsperstrip": 9}, {"rowsperstrip": 70})
                   for planes in ("contig", "separate") for compression in (None, "zlib")]

        def write(layout, name):
            stored = pixels if layout["planarconfig"] == "contig" else np.moveaxis(pixels, 2, 0)
            self.tiff(stored, name, photometric="rgb", **layout)
        for layout, seen in zip(layouts, self.all_seen(layouts, write, "tif")):
            assert_array_equal(seen, pixels, str(layout))

    def test_colours_of_a_tiff(self):
        picture = Image.fromarray(photograph(48, 32))
        for mode, options, within in (("P", {}, 0), ("YCbCr", {}, 2), ("RGB", {"compression": "jpeg"}, 0),
                                      ("CMYK", {}, 0), ("1", {"compression": "group4"}, 0)):
            picture.convert(mode).save(self.folder / "in.tif", **options)
            with Image.open(self.folder / "in.tif") as stored:
                expected = np.asarray((picture.convert(mode) if mode == "YCbCr" else stored).convert("RGB"))
            assert_allclose(self.seen("in.tif", chain="rgb").astype(int), expected, atol=within, err_msg=mode)
        white = self.tiff(np.full((2, 2, 3), (65535, 0, 0), "u2"), photometric="cielab")
        assert_allclose(self.seen(white), 65535, atol=300)
        dark = self.tiff(np.full((2, 2, 4), (50, 20, 10, 51), "u1"), photometric="rgb",
                         extrasamples=["assocalpha"])
        assert_array_equal(self.seen(dark)[0, 0], (250, 100, 50, 51))

    def test_inks_in_tiled_planes(self):
        inks = noise((40, 50, 4))
        expected = self.seen(self.tiff(inks, photometric="separated"), chain="srgb")
        name = self.tiff(np.moveaxis(inks, 2, 0), photometric="separated", planarconfig="separate",
                         tile=(16, 16))
        assert_array_equal(self.seen(name, chain="srgb"), expected)

    def test_a_fourth_band_is_no_alpha(self):
        pixels = noise((20, 30, 4))
        name = self.tiff(pixels, photometric="rgb", extrasamples=["unspecified"])
        blurred = self.seen(name, chain="blur:1")
        assert_array_equal(blurred[..., :3], self.seen(self.array(pixels[..., :3]), chain="blur:1"))
        assert_array_equal(self.seen(name, chain="channel:3,blur:1"), blurred[..., 3])
        assert_array_equal(self.seen(name, chain="invert", warns="no alpha"), 255 - pixels[..., :3])

    def test_what_cannot_be_read_is_named(self):
        self.assertIn("complex", self.refusal(self.tiff(np.ones((2, 2), "c8"))))
        self.assertIn("complex", self.refusal(self.array(np.ones((2, 2), "c8"))))
        self.assertIn("records", self.refusal(self.array(np.ones((2, 2), "i4,f4"))))
        name = self.file("a.tif", plain_tiff(1, 1, 24, bytes(3), more=[(339, 3)]))
        self.assertIn("24-bit floats", self.refusal(name))

    def test_netpbm(self):
        files = {b"P1\n# c\n4 2\n1010\n01 1#x\n1": [[0, 255, 0, 255], [255, 0, 0, 0]],
                 b"P4 3 2\n\xa0\x40": [[0, 255, 0], [255, 0, 255]],
                 b"P2 2 1 1023 0\n1023": [[0, 65535]],
                 b"P5#c\n2 1 255\n\n ": [[10, 32]],
                 b"P6 1 1 65535\n\1\2\3\4\5\6": [[[258, 772, 1286]]],
                 b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 3\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2":
                     [[[85, 170]]],
                 b"P5 1 1 255\n\7P5 1 1 255\n\10": [[[7]], [[8]]]}
        seen = self.all_seen(list(files), lambda content, name: self.file(name, content), "pnm")
        for (content, expected), pixels in zip(files.items(), seen):
            self.assertEqual(pixels.ravel().tolist(), np.ravel(expected).tolist(), content)

    def test_alpha_of_an_avif_in_either_range(self):
        self.need_ffmpeg(5, 1, "writes no AVIF")
        for scale, (clear, opaque) in (("tv", (16, 235)), ("pc", (0, 255))):
            red = "color=red:s=32x32:r=1:d=1"
            alpha = f"{red},format=gray,geq=lum='if(lt(X,16),{clear},{opaque})',setrange={scale}"
            self.ffmpeg("-f", "lavfi", "-i", red, "-f", "lavfi", "-i", alpha, "-map", "0", "-map", "1",
                        "-color_range:1", scale, "-crf", "0", "-cpu-used", "8", "in.avif")
            self.run_on("in.avif", output="out.png")
            assert_allclose(self.read("out.png")[8, [4, 28], 3].astype(int), (0, 255), atol=1)


class Arrays(ReadingTest):
    def test_shapes_in_either_order(self):
        shapes = ((9, 7), (9, 7, 3), (9, 7, 4), (5, 9, 7), (2, 9, 7, 3))
        arrays = [order(noise(shape, np.uint16)) for shape in shapes
                  for order in (np.array, np.asfortranarray)]
        for pixels, seen in zip(arrays, self.all_seen(arrays, self.array, "npy")):
            assert_array_equal(seen, pixels)

    def test_the_last_channel_of_numbers_is_no_alpha(self):
        for dtype, channels in (("f4", 2), ("f4", 4), ("i2", 2), ("i4", 4)):
            field = (noise((8, 12, channels), int, 9) * 4 - 16).astype(dtype)
            assert_allclose(self.seen(self.array(field), chain="resize:0.5"),
                            field.reshape(4, 2, 6, 2, channels).mean((1, 3)), atol=1e-4)
        self.assertEqual(self.seen("in.npy", chain="invert", warns="no alpha").shape, (8, 12, 3))

    def test_alpha_that_cvocl_wrote_stays_alpha(self):
        pixels = noise((8, 12, 4)).astype("f4") / 255
        self.run_on(self.write("in.tif", pixels), output="own.npy")
        assert_array_equal(np.load(self.folder / "own.npy"), pixels)
        assert_array_equal(self.seen("own.npy", chain="invert")[..., 3], pixels[..., 3])

    def test_doubtful_shapes_are_named(self):
        self.seen(self.array(noise((3, 9, 7))), warns=r"\(3, 9, 7\) is ambiguous.*3 gray pages")
        bands = noise((30, 40, 6))
        assert_array_equal(self.seen(self.array(bands), chain="channel:5", warns="ambiguous"), bands[..., 5])
        self.assertIn("(7)", self.refusal(self.array(noise(7))))
        content = (self.folder / self.array(bands)).read_bytes()
        self.assertIn("cut short", self.refusal(self.file("cut.npy", content[:-1])))


class Parts(ReadingTest):
    STACK = noise((6, 16, 24))

    def test_pages(self):
        frames = [Image.fromarray(page) for page in self.STACK]
        frames[0].save(self.folder / "in.gif", save_all=True, append_images=frames[1:],
                       duration=[10, 20, 30, 40, 50, 60])
        name = self.tiff(self.STACK)
        for pages, expected in (("1..3", self.STACK[1:4]), ("4..", self.STACK[4:]), ("2", self.STACK[2])):
            assert_array_equal(self.seen(name, "--pages", pages), expected)
        self.run_on("in.gif", "--pages", "2..3", output="out.gif")
        with Image.open(self.folder / "out.gif") as result:
            self.assertEqual((result.n_frames, result.info["duration"]), (2, 30))
            assert_allclose(np.asarray(result.convert("L")).astype(int), self.STACK[2], atol=3)
        assert_array_equal(self.seen(name, "--pages", "4..9", warns=r"0\.\.5"), self.STACK[4:])
        self.assertIn("0..5", self.refusal(name, "--pages", "6"))
        self.assertIn("2..5", self.run_on(name, "--pages", "3..1", status=2))

    def test_levels_are_not_pages(self):
        for subifds in (2, None):
            with tifffile.TiffWriter(self.folder / "in.tif") as file:
                for page in self.STACK[:2]:
                    file.write(page, subifds=subifds, metadata=None)
                    for step in (2, 4):
                        file.write(page[::step, ::step], subfiletype=1, metadata=None)
            assert_array_equal(self.seen("in.tif"), self.STACK[:2])
            assert_array_equal(self.seen("in.tif", "--level", "2"), self.STACK[:2, ::4, ::4])
            self.assertIn("0..2", self.refusal("in.tif", "--level", "3"))
        Image.fromarray(photograph(64, 48)).save(self.folder / "in.jp2", num_resolutions=3)
        self.assertEqual(self.seen("in.jp2", "--level", "1").shape, (24, 32, 3))
        self.assertIn("no pyramid", self.refusal(self.array(self.STACK), "--level", "1"))

    def test_labels_stay_ids(self):
        ids = noise((16, 24), end=13)
        paletted = Image.fromarray(ids, "P")
        paletted.putpalette(noise(13 * 3).tolist())
        suffixes = ("png", "gif", "bmp", "tif")

        def write(suffix, name):
            paletted.save(self.folder / name, {"tif": "tiff"}.get(suffix, suffix), optimize=False)
        for suffix, seen in zip(suffixes, self.all_seen(suffixes, write, "png", "--labels")):
            assert_array_equal(seen, ids, suffix)
        self.file("ids.raw", ids.astype("<u2").tobytes())
        self.ffmpeg("-f", "rawvideo", "-pix_fmt", "gray12le", "-s", "24x16", "-i", "ids.raw", "-c:v",
                    "libopenjpeg", "-numresolution", "2", "in.jp2")
        assert_array_equal(self.seen("in.jp2", "--labels"), ids)
        assert_array_equal(self.seen("in.jp2"), ids.astype("u2") << 4)
        large = ids.astype("i8") + 2**30
        doubled = self.seen(self.array(large), "--labels", chain="resize:2,flip:h")
        assert_array_equal(doubled, large.repeat(2, 0).repeat(2, 1)[:, ::-1])
        self.assertIn("whole numbers", self.refusal(self.array(large * 2), "--labels"))
        self.assertIn("3 channels", self.refusal(self.array(photograph(8, 8)), "--labels"))

    def test_a_preview_never_stands_for_the_picture(self):
        for photometric in (32803, "minisblack"):
            with tifffile.TiffWriter(self.folder / "in.nef") as file:
                file.write(self.STACK[0, ::4, ::4], subfiletype=1, subifds=1, metadata=None)
                file.write(self.STACK[0], photometric=photometric, metadata=None)
            if photometric == "minisblack":
                assert_array_equal(self.seen("in.nef"), self.STACK[0])
            else:
                self.assertIn("raw file", self.refusal("in.nef"))
        self.assertIn("raw file", self.refusal(self.file("in.raf", b"FUJIFILMCCD-RAW " + bytes(99))))

    def test_nor_does_the_first_of_several(self):
        picture = Image.fromarray(photograph(32, 32))
        picture.save(self.folder / "in.mpo", save_all=True, append_images=[picture])
        self.seen("in.mpo", warns="2 pictures")
        with self.subTest("AVIF"):
            self.need_ffmpeg(5, 1, "writes no AVIF")
            self.ffmpeg("-f", "lavfi", "-i", "testsrc2=s=32x32:r=2:d=1", "-cpu-used", "8", "in.avif")
            self.seen("in.avif", warns="animation")
        self.seen(self.tiff(self.STACK, imagej=True, truncate=True, metadata={}), warns="first page")

        def unit(first):
            cards = [first, "BITPIX  = 8", "NAXIS   = 2", "NAXIS1  = 4", "NAXIS2  = 4", "END"]
            return "".join(card.ljust(80) for card in cards).ljust(2880).encode() + bytes(2880)
        self.seen(self.file("in.fits", unit("SIMPLE  = " + "T".rjust(20)) + unit("XTENSION= 'IMAGE   '")),
                  warns="2 images")

    def test_nor_the_first_of_files_in_a_row(self):
        picture = Image.fromarray(noise((600, 600, 3)))
        picture.save(self.folder / "a.jpg", quality=100, progressive=True, comment=b"\xff\xd9\xff\xd8\xff")
        picture.resize((8, 8)).convert("CMYK").save(self.folder / "b.jpg")
        picture.resize((8, 8)).save(self.folder / "a.png")
        for name, gap in (("a.jpg", b""), ("b.jpg", b"\r\n--frame\r\n\r\n"), ("a.png", b""),
                          (self.array(self.STACK), b"")):
            self.assertNotIn("several", self.run_on(name))
            content = (self.folder / name).read_bytes()
            self.seen(self.file("two", content + gap + content), warns="several.*only the first")

    def test_a_frame_out_of_reach_is_not_called_missing(self):
        frames = [Image.fromarray(page) for page in self.STACK]
        frames[0].save(self.folder / "in.png", save_all=True, append_images=frames[1:])
        self.assertIn("only page 0 can be read: it is an animated", self.refusal("in.png", "--pages", "1"))

    def test_a_pdf_says_its_dpi(self):
        Image.fromarray(photograph(300, 200)).save(self.folder / "in.pdf", resolution=300)
        self.assertEqual(self.seen("in.pdf", warns="72 dpi.*pdfimages").shape[:2], (48, 72))

    def test_a_slide_is_rgb_and_names_what_is_left(self):
        pixels = photograph(64, 48)
        with tifffile.TiffWriter(self.folder / "in.svs") as file:
            file.write(pixels, tile=(32, 32), description="Aperio Image Library\n|MPP = 0.5", metadata=None)
            for name in ("thumbnail", "label"):
                file.write(pixels[::4, ::4], description=f"Aperio Image Library\n{name} 16x12", metadata=None)
        assert_array_equal(self.seen("in.svs", warns="description.*label"), pixels)

    def test_help_knows_formats_that_are_not_written(self):
        self.assertIn("Only read", self.cvocl("help", "exr").stdout)
        self.assertIn("Refused", self.cvocl("help", "dng").stdout)


class Limits(ReadingTest):
    def test_all_pages_count_before_any_is_decoded(self):
        name = self.tiff(noise((3, 10, 10)))
        self.assertIn("3 pages", self.run_on(name, "--max-pixels", "299", output="{page}.png", status=1))
        self.assertEqual(list(self.folder.glob("*.png")), [])
        self.seen(name, "--max-pixels", "299", "--pages", "1..")

    def test_a_long_side_is_not_called_damage(self):
        header = b"IHDR" + struct.pack(">IIBBBBB", 10_000_001, 1, 8, 0, 0, 0, 0)
        png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))
        for content in (png, b"P5 10000001 1 255\n", plain_tiff(1, 10_000_001, 1, bytes(10_000_001))):
            self.assertIn("10,000,000 pixels a side", self.refusal(self.file("long", content)))
