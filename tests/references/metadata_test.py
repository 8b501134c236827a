"""What becomes of a file's colours, places and descriptions."""

import io
import json
import struct
import subprocess
import xml.etree.ElementTree as ElementTree
import zlib

import numpy as np
import tifffile
from numpy.testing import assert_allclose
from PIL import ExifTags, Image, ImageCms, IptcImagePlugin, PngImagePlugin

from support import ProgramTest, written_here

RED = (200, 40, 40)
TAG = ExifTags.Base
CAMERA, GPS = 0x8769, 0x8825
SPACES = {"dc": "http://purl.org/dc/elements/1.1/", "e": "http://ns.adobe.com/exif/1.0/",
          "ps": "http://ns.adobe.com/photoshop/1.0/", "GPano": "http://ns.google.com/photos/1.0/panorama/",
          "cam": "http://ns.google.com/photos/1.0/camera/", "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
          "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
          "a": "http://ns.adobe.com/xmp/sType/Area#", "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#"}
XMP_MARK = b"http://ns.adobe.com/xap/1.0/\0"


def xmp(attributes="", elements=""):
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in SPACES.items())
    return (f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {spaces}><rdf:Description rdf:about="" '
            f"{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>").encode()


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def iptc(**texts):
    numbers = {"city": 90, "rights": 116, "caption": 120}
    sets = [struct.pack(">BBBH", 28, 2, numbers[key], len(text)) + text for key, text in texts.items()]
    return resource(0x404, b"".join(sets))


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def gray_profile(gamma):
    d50 = struct.pack(">3i", 63190, 65536, 54061)
    curve = b"curv" + struct.pack(">IIHH", 0, 1, round(256 * gamma), 0)
    body = struct.pack(">I4sII4sII", 2, b"wtpt", 156, 20, b"kTRC", 176, 16) + b"XYZ " + bytes(4) + d50 + curve
    head = struct.pack(">III", 128 + len(body), 0, 0x02100000) + b"mntrGRAYXYZ " + bytes(12) + b"acsp"
    return head + bytes(28) + d50 + bytes(48) + body


def camera_exif(**camera):
    exif = Image.Exif()
    exif.update({TAG.Make: "Acme", TAG.Copyright: "Exif rights"})
    exif[CAMERA] = {TAG.DateTimeOriginal: "2020:01:02 03:04:05", TAG.ExposureTime: 0.004,
                    **{TAG[name]: value for name, value in camera.items()}}
    exif[GPS] = {1: "N", 2: (48.0, 51.0, 29.5), 18: "Exif place"}
    return exif


class MetadataTest(ProgramTest):
    def run_on(self, chain, source, output, *options):
        """Returns the warnings."""
        done = self.cvocl(chain, source, "-o", output, "--backend", "cpu", *options)
        return "\n".join(line for line in done.stderr.splitlines() if "warning" in line)

    def bytes_of(self, name):
        return (self.folder / name).read_bytes()

    def opened(self, name):
        return Image.open(io.BytesIO(self.bytes_of(name)))

    def jpeg(self, *segments, trailer=b"", name="in.jpg", **settings):
        file = io.BytesIO()
        Image.new("RGB", (96, 64), RED).save(file, "jpeg", quality=98, **settings)
        whole = file.getvalue()
        (self.folder / name).write_bytes(whole[:20] + b"".join(segments) + whole[20:] + trailer)
        return name

    def png(self, *chunks, mode="RGB", colour=RED, **settings):
        file = io.BytesIO()
        Image.new(mode, (64, 64), colour).save(file, "png", **settings)
        (self.folder / "in.png").write_bytes(file.getvalue()[:33] + b"".join(chunks) + file.getvalue()[33:])
        return "in.png"

    def properties(self, name):
        """Of its XMP, by their local names."""
        text = self.bytes_of(name)
        root = ElementTree.fromstring(text[text.index(b"<x:xmpmeta"):text.index(b"</x:xmpmeta>") + 12])
        return [(key.split("}")[-1], value) for node in root.iter()
                for key, value in [*node.attrib.items(), (node.tag, node.text)]]

    def photograph(self):
        text = xmp('e:GPSLatitude="Xmp place" ps:City="Xmp city"',
                   "<dc:rights>Xmp rights</dc:rights><dc:title>Xmp title</dc:title>")
        captions = iptc(city=b"Iptc city", rights=b"Iptc rights", caption=b"Iptc caption")
        return self.jpeg(segment(0xE1, XMP_MARK + text), segment(0xED, b"Photoshop 3.0\0" + captions),
                         segment(0xFE, b"A comment"), exif=camera_exif(), dpi=(300, 300))


class Groups(MetadataTest):
    PLACES = {"Exif place", "Xmp place", "Xmp city", "Iptc city"}
    RIGHTS = {"Exif rights", "Xmp rights", "Iptc rights"}
    ALL = PLACES | RIGHTS | {"Acme", "Xmp title", "Iptc caption", "A comment"}

    def words_in(self, name):
        return {word for word in self.ALL if word.encode() in self.bytes_of(name)}

    def test_each_list_leaves_its_groups(self):
        cases = {"": self.ALL, "--drop gps": self.ALL - self.PLACES,
                 "--drop copyright": self.ALL - self.RIGHTS,
                 "--drop exif": self.ALL - {"Acme", "Exif place"},
                 "--drop xmp --drop iptc": self.RIGHTS | {"Acme", "Exif place", "A comment"},
                 "--keep exif": self.RIGHTS | {"Acme"}, "--keep gps": self.RIGHTS | self.PLACES,
                 "--strip --keep copyright": self.RIGHTS, "--strip --keep xmp": {"Xmp title"},
                 "--strip": set()}
        for options, words in cases.items():
            with self.subTest(options=options):
                self.assertEqual(self.run_on("copy", self.photograph(), "out.jpg", *options.split()), "")
                self.assertEqual(self.words_in("out.jpg"), words)

    def test_every_format_drops_the_place_and_keeps_the_rest(self):
        for ending in written_here("png", "tif", "webp", "heic", "jxl", "jp2"):
            with self.subTest(ending=ending):
                self.run_on("copy", self.photograph(), f"all.{ending}")
                self.run_on("copy", f"all.{ending}", "all.jpg")
                self.assertLessEqual({"Exif place", "Xmp place"}, self.words_in("all.jpg"))
                self.run_on("copy", f"all.{ending}", f"less.{ending}", "--drop", "gps")
                self.run_on("copy", f"less.{ending}", "less.jpg")
                self.assertEqual(self.words_in("less.jpg"), self.words_in("all.jpg") - self.PLACES)
                self.assertLessEqual({"Acme", "Exif rights", "Xmp rights"}, self.words_in("less.jpg"))

    def test_jpeg_xl_with_a_profile_gets_no_exif_but_the_inputs(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        source = self.jpeg(exif=camera_exif(), icc_profile=profile)
        for ending in written_here("jxl"):
            for options, boxes in (((), 1), (("--strip", "--keep", "icc"), 0)):
                self.run_on("copy", source, f"out.{ending}", *options)
                self.assertEqual(self.bytes_of(f"out.{ending}").count(b"Exif\0\0\0\0"), boxes, options)
                self.assertEqual(self.run_on("copy", f"out.{ending}", "back.jpg"), "")

    def test_the_devices_codec_obeys_and_warns(self):
        source = self.jpeg(exif=camera_exif(), trailer=b"\0\0\0\x18ftypmp42" * 9)
        done = self.cvocl("copy", source, "-o", "out.jpg", "--drop", "gps", "--codec-on", "device",
                          "--strict")
        self.assertIn("motion photo", done.stderr)
        self.assertEqual(self.words_in("out.jpg"), {"Acme", "Exif rights"})

    def test_a_pngs_raw_profiles_and_texts(self):
        data = camera_exif().tobytes()
        texts = PngImagePlugin.PngInfo()
        texts.add_text("Raw profile type exif", f"\nexif\n{len(data)}\n{data.hex()}\n", zip=True)
        texts.add_text("exif:GPSLatitude", "48/1")
        texts.add_text("Title", "Mine")
        self.run_on("copy", self.png(pnginfo=texts), "out.png", "--drop", "gps")
        image = self.opened("out.png")
        self.assertEqual((image.text, image.getexif()[TAG.Make]), ({"Title": "Mine"}, "Acme"))
        self.assertNotIn(GPS, image.getexif())

    def test_places_go_whatever_their_schema_in_xmp_and_png_text(self):
        places = ("photoshop:City", "xmpDM:shotLocation", "Iptc4xmpExt:ProvinceState", "dwc:dctermsLocation",
                  "dwc:verbatimLocality", "prism:location", "drone-dji:LRFTargetLat", "dc:coverage")
        others = ("camera:SubjectLocation", "Iptc4xmpCore:CiAdrCity", "crs:Opacity", "dc:rights")
        prefixes = {name.split(":")[0] for name in places + others}
        spaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
        values = {name: "Secret" for name in places} | {name: "Stays" for name in others}
        text = xmp(spaces, "".join(f"<{name}>{value}</{name}>" for name, value in values.items()))
        texts = [chunk(b"tEXt", f"{name}\0{value}".encode())
                 for name, value in {**values, "iptc:2:90": "Secret", "City": "Secret"}.items()]
        for source in (self.jpeg(segment(0xE1, XMP_MARK + text)), self.png(*texts)):
            self.run_on("copy", source, "out.png", "--drop", "gps")
            self.assertEqual([self.bytes_of("out.png").count(word) for word in (b"Secret", b"Stays")], [0, 4])
        self.run_on("copy", "in.png", "out.png", "--strip", "--keep", "copyright")
        self.assertEqual(self.opened("out.png").text, {"dc:rights": "Stays"})

    def test_bad_lists(self):
        for options, words in (("--drop gsp", "gps"), ("--keep gps --drop gps", "both name gps")):
            self.assertIn(words,
                          self.cvocl("copy", "test:8x8", "-o", "no.png", *options.split(), status=2).stderr)


class Colours(MetadataTest):
    WIDE = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600))

    def shown(self, name):
        image = self.opened(name)
        if profile := image.info.get("icc_profile"):
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"),
                                              outputMode="RGB")
        return image.convert("RGB").getpixel((9, 9))

    def test_a_gray_profile_is_converted_where_it_goes(self):
        for mode, colour in (("L", 100), ("LA", (100, 255)), ("I;16", 25700)):
            source = self.png(mode=mode, colour=colour, icc_profile=gray_profile(1.8))
            for output, *options in (["out.webp"], ["out.bmp"], ["out.jpg", "--drop", "icc"]):
                with self.subTest(mode=mode, output=output):
                    self.assertEqual("sRGB" in self.run_on("copy", source, output, *options), not options)
                    assert_allclose(self.shown(output), 119, atol=2)

    def test_png_keeps_its_chunks_and_others_get_their_colours(self):
        linear = chunk(b"gAMA", struct.pack(">I", 100000))
        for stated, colour in ((self.WIDE, (247, 0, 24)), (linear, (229, 110, 110)),
                               (chunk(b"cICP", bytes([12, 13, 0, 1])), (218, 0, 26))):
            with self.subTest(stated=stated[4:8]):
                self.assertEqual(self.run_on("copy", self.png(stated), "out.png"), "")
                self.assertIn(stated, self.bytes_of("out.png"))
                self.run_on("copy", "in.png", "out.tif")
                self.run_on("copy", "in.png", "out.png", "--strip")
                self.assertNotIn(stated, self.bytes_of("out.png"))
                assert_allclose([self.shown("out.tif"), self.shown("out.png")], [colour] * 2, atol=3)

    def test_the_gamma_of_a_gray_png(self):
        self.run_on("copy", self.png(chunk(b"gAMA", struct.pack(">I", 100000)), mode="L", colour=40),
                    "out.jpg")
        assert_allclose(self.shown("out.jpg"), 110, atol=2)

    def test_hdr_is_kept_or_warned_of(self):
        stated = chunk(b"cICP", bytes([9, 16, 0, 1]))
        self.assertEqual(self.run_on("copy", self.png(stated), "out.png"), "")
        self.assertIn(stated, self.bytes_of("out.png"))
        self.assertIn("HDR (PQ)", self.run_on("copy", "in.png", "out.jpg"))

    def test_adobe_rgb_by_other_marks(self):
        exif = Image.Exif()
        exif[CAMERA] = {TAG.ColorSpace: 0xFFFF, 0xA005: {1: "R03"}}
        points = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
        tifffile.imwrite(self.folder / "in.tif", np.full((16, 16, 3), RED, np.uint8),
                         extratags=[(319, 5, 6, [n for point in points for n in (round(100 * point), 100)])])
        ends = [round(n * 2 ** 30) for x, y in zip(points[::2], points[1::2]) for n in (x, y, 1 - x - y)]
        header = struct.pack("<IiiHH40xI9I3I", 108, 16, 16, 1, 24, 0, *ends, *[144179] * 3)
        (self.folder / "in.bmp").write_bytes(
            struct.pack("<2sIII", b"BM", 890, 0, 122) + header + bytes(RED[::-1]) * 256)
        for source in (self.jpeg(exif=exif), "in.tif", "in.bmp"):
            with self.subTest(source=source):
                self.run_on("copy", source, "out.png", "--drop", "icc")
                assert_allclose(self.shown("out.png"), (232, 37, 37), atol=5)
                self.assertNotIn(b"R03", self.bytes_of("out.png"))

    def test_boxes_of_heif_and_jpeg_2000(self):
        self.need_ffmpeg(5, 1, "writes no AVIF")
        subprocess.run(["ffmpeg", "-v", "error", "-i", self.folder / self.png(), "-vf",
                        "format=yuv444p,"
                        "setparams=color_primaries=smpte432:color_trc=iec61966-2-1:colorspace=smpte170m",
                        "-crf", "0", "-c:v", "libaom-av1", "-cpu-used", "8", self.folder / "in.avif"],
                       check=True)
        self.run_on("copy", "in.avif", "out.png")
        assert_allclose(self.shown("out.png"), (218, 0, 26), atol=4)
        self.run_on("copy", self.png(mode="L", colour=100), "in.jp2")
        file, profile = self.bytes_of("in.jp2"), gray_profile(1.8)
        header, colour = file.index(b"jp2h") - 4, file.index(b"colr") - 4
        size = struct.pack(">I", int.from_bytes(file[header:header + 4], "big") + len(profile) - 4)
        stated = struct.pack(">I4s3B", 11 + len(profile), b"colr", 2, 0, 0) + profile
        (self.folder / "in.jp2").write_bytes(file[:header] + size + file[header + 4:colour] + stated
                                             + file[colour + 15:])
        self.run_on("copy", "in.jp2", "out.png")
        assert_allclose(self.shown("out.png"), 119, atol=2)

    def test_a_gray_result_warns_only_where_tones_shift(self):
        self.run_on("copy", self.png(chunk(b"gAMA", struct.pack(">I", 100000))), "linear.tif")
        self.assertIn("shifts the tones", self.run_on("gray", "linear.tif", "out.png"))
        self.run_on("copy", self.png(self.WIDE), "wide.tif")
        self.assertEqual(self.run_on("gray", "wide.tif", "out.png"), "")


class Places(MetadataTest):
    def test_what_points_to_other_data_goes(self):
        for attributes, words in (('cam:MicroVideo="1" cam:MicroVideoOffset="99"', "motion photo"),
                                  ('hdrgm:Version="1.0"', "gain map")):
            source = self.jpeg(segment(0xE1, XMP_MARK + xmp(attributes + ' dc:format="kept"')))
            self.assertIn(words, self.run_on("copy", source, "out.jpg"))
            self.assertEqual([key for key, value in self.properties("out.jpg") if value], ["format"])

    def test_the_subject_follows_its_pixels(self):
        """The mark is found again in the result."""
        pixels = np.zeros((64, 96), np.uint8)
        pixels[16:24, 30:42] = 255
        area = f'<rs:Area a:x="{36 / 96}" a:y="{20 / 64}" a:w="{12 / 96}" a:h="{8 / 64}"/>'
        texts = PngImagePlugin.PngInfo()
        texts.add_itxt("XML:com.adobe.xmp",
                       xmp('e:PixelXDimension="96"', f"<rs:Regions>{area}</rs:Regions>").decode())
        for orientation, chain in ((1, "resize:0.5,pad:7"), (1, "flip:h,crop:40:9:50:50,rotate:90"),
                                   (6, "copy"),
                                   (1, "rotate:30"), (7, "flip:v,resize:cover=40x70"),
                                   (1, "rotate:270,trim:margin=5"),
                                   (1, "affine:2/0/3/0/1.5/1"), (1, "resize:contain=200x64,rotate:180")):
            with self.subTest(chain=chain):
                exif = camera_exif(SubjectLocation=(36, 20, 12, 8), ExifImageWidth=96)
                exif[TAG.Orientation] = orientation
                Image.fromarray(pixels).save(self.folder / "in.png", exif=exif, pnginfo=texts)
                self.assertEqual(self.run_on(chain, "in.png", "out.png"), "")
                image, found = self.opened("out.png"), dict(self.properties("out.png"))
                light = np.asarray(image, float)
                centre = [(light * (index + 0.5)).sum() / light.sum()
                          for index in np.indices(light.shape)[::-1]]
                camera = image.getexif().get_ifd(CAMERA)
                assert_allclose(camera[TAG.SubjectLocation][:2], centre, atol=0.6)
                assert_allclose([float(found["x"]) * image.width, float(found["y"]) * image.height], centre,
                                atol=0.1)
                self.assertEqual([camera[TAG.ExifImageWidth], int(found["PixelXDimension"])],
                                 [image.width] * 2)

    def test_what_cannot_follow_goes(self):
        source = self.jpeg(exif=camera_exif(SubjectLocation=(80, 50)))
        for chain in ("crop:0:0:40:40", "perspective:0/0/90/5/95/60/3/63"):
            self.assertIn("subject area", self.run_on(chain, source, "out.jpg"))
            self.assertNotIn(TAG.SubjectLocation, self.opened("out.jpg").getexif().get_ifd(CAMERA))

    def test_a_panorama(self):
        numbers = {"CroppedAreaImageWidthPixels": 96, "CroppedAreaImageHeightPixels": 64,
                   "CroppedAreaLeftPixels": 10,
                   "CroppedAreaTopPixels": 0, "FullPanoWidthPixels": 200, "FullPanoHeightPixels": 100}
        source = self.jpeg(segment(0xE1, XMP_MARK
                                   + xmp(" ".join(f'GPano:{k}="{v}"' for k, v in numbers.items()))))
        self.run_on("resize:0.5,crop:4:2:40:20", source, "out.jpg", "--fast-shrink")
        found = dict(self.properties("out.jpg"))
        self.assertEqual([int(found[key]) for key in numbers], [40, 20, 9, 2, 100, 50])
        self.assertIn("GPano", self.run_on("rotate:90", source, "out.jpg"))
        self.assertNotIn(b"GPano", self.bytes_of("out.jpg"))

    def test_a_photoshop_path(self):
        def knot(x, y):
            return struct.pack(">H6i", 2, *[round(y * 2 ** 24), round(x * 2 ** 24)] * 3)
        source = self.jpeg(segment(0xED, b"Photoshop 3.0\0" + resource(2000, knot(0.25, 0.5))))
        self.run_on("crop:0:0:48:64,flip:v,pad:48x128:at=top", source, "out.jpg")
        self.assertIn(knot(0.5, 0.25), self.bytes_of("out.jpg"))

    def test_a_scans_resolution_follows_and_a_photographs_stays(self):
        for settings, dpi in (({"dpi": (200, 100)}, (50, 100)), ({"dpi": (72, 72)}, (72, 72)),
                              ({"dpi": (300, 300), "exif": camera_exif()}, (300, 300))):
            self.run_on("resize:0.5,rotate:90", self.jpeg(**settings), "out.png")
            assert_allclose(self.opened("out.png").info["dpi"], dpi, atol=0.02)

    def test_georeferencing(self):
        def geo(name):
            with tifffile.TiffFile(self.folder / name) as file:
                return {tag.code: tag.value for tag in file.pages[0].tags}
        for kind, shift in ((1, 0), (2, 5)):
            tags = [(33550, 12, 3, (10, 10, 0)), (33922, 12, 6, (0, 0, 0, 5000, 9000, 0)),
                    (42113, 2, 0, "255"),
                    (34735, 3, 8, (1, 1, 0, 1, 1025, 0, 1, kind))]
            tifffile.imwrite(self.folder / "in.tif", np.zeros((64, 96), np.uint8), extratags=tags,
                             byteorder=">")
            said = self.run_on("crop:8:4:80:60,resize:0.5,tile:20", "in.tif", "{x}-{y}.tif")
            self.assertRegex(said, r"\A.*NoData.*\Z")
            tile = geo("20-20.tif")
            assert_allclose(tile[33550] + tile[33922], (20, 20, 0, 0, 0, 0, 5480 + shift, 8560 - shift, 0))
            self.assertEqual((tile[42113], tile[34735]), ("255", tags[3][3]))
        self.run_on("rotate:90", "in.tif", "out.tif")
        assert_allclose(geo("out.tif")[34264][:8], (0, 10, 0, 5000, 10, 0, 0, 8370))
        self.assertIn("georeferencing", self.run_on("copy", "in.tif", "out.png"))
        self.run_on("copy", "in.tif", "out.tif", "--drop", "gps")
        self.assertNotIn(33922, geo("out.tif"))

    def test_stacks_keep_their_axes_and_scale(self):
        stack = np.zeros((2, 5, 32, 48), np.uint16)
        tifffile.imwrite(self.folder / "plain.tif", stack, metadata={"who": "me"})
        tifffile.imwrite(self.folder / "fiji.tif", stack, imagej=True, resolution=(2.5, 2.5),
                         metadata={"axes": "TZYX", "unit": "um"})
        tifffile.imwrite(self.folder / "in.ome.tif", stack,
                         metadata={"axes": "TZYX", "PhysicalSizeX": 0.4, "PhysicalSizeY": 0.4})
        for chain, shape in (("resize:0.5,depth:8", (2, 5, 16, 24)), ("resize:0.5,project:max", (16, 24))):
            for name in ("plain.tif", "fiji.tif", "in.ome.tif"):
                with self.subTest(chain=chain, name=name):
                    self.assertEqual(self.run_on(chain, name, "out.tif"), "")
                    with tifffile.TiffFile(self.folder / "out.tif") as file:
                        self.assertEqual(file.asarray().shape, shape)
                        page = file.pages[0]
                        if name == "plain.tif":
                            self.assertEqual(file.shaped_metadata[0]["who"], "me")
                        elif name == "fiji.tif":
                            self.assertEqual((page.resolution, page.resolutionunit), ((1.25, 1.25), 1))
                            self.assertEqual(file.imagej_metadata["unit"], "um")
                        else:
                            self.assertIn('PhysicalSizeX="0.8"', file.ome_metadata)
        self.assertIn("calibration", self.run_on("project:max", "fiji.tif", "out.png"))


class Losses(MetadataTest):
    def test_tiff_holds_exif_and_iptc(self):
        self.assertIn("comment", self.run_on("copy", self.photograph(), "out.tif"))
        self.assertEqual(self.run_on("copy", "out.tif", "again.jpg"), "")
        for name in ("out.tif", "again.jpg"):
            image = self.opened(name)
            exif = image.getexif()
            self.assertEqual((exif[TAG.Make], exif.get_ifd(CAMERA)[TAG.ExposureTime], exif.get_ifd(GPS)[2]),
                             ("Acme", 0.004, (48, 51, 29.5)))
        self.assertEqual(IptcImagePlugin.getiptcinfo(self.opened("again.jpg"))[2, 120], b"Iptc caption")

    def test_each_loss_is_named(self):
        for ending, parts in (("png", ""), ("webp", "IPTC data, comment"),
                              ("gif", "EXIF data, IPTC data, resolution"),
                              ("bmp", "EXIF data, XMP data, IPTC data, comment")):
            said = self.run_on("copy", self.photograph(), f"out.{ending}")
            self.assertEqual(said.partition("without the input's ")[2], parts)
        self.assertEqual(self.opened("out.gif").info["comment"], b"A comment")
        self.assertEqual(self.opened("out.png").text["Comment"], "A comment")
        assert_allclose(self.opened("out.bmp").info["dpi"], 300, atol=0.02)
        self.assertIn("PNG text", self.run_on("copy", self.png(chunk(b"tEXt", b"Seed\0Mine")), "out.jpg"))

    def test_a_pngs_copyright_and_captions_become_xmp(self):
        source = self.png(chunk(b"tEXt", b"Copyright\0\xa9 A & <B>"), chunk(b"tEXt", b"Author\0Jane"),
                          chunk(b"zTXt", b"Title\0\0" + zlib.compress(b"Mine")),
                          chunk(b"iTXt", b"Description" + bytes(5) + "世界".encode()))

        def texts(name):
            return [value for key, value in self.properties(name) if key == "li"]
        for name in ("out.jpg", "out.tif", "out.webp"):
            self.assertEqual(self.run_on("copy", source, name), "")
            self.assertEqual(texts(name), ["© A & <B>", "Jane", "Mine", "世界"])
        self.run_on("copy", source, "out.jpg", "--keep", "icc")
        self.assertEqual(texts("out.jpg"), ["© A & <B>"])
        self.assertIn("PNG text", self.run_on("copy", source, "out.bmp"))

    def test_webp_has_bare_exif_and_only_the_inputs(self):
        self.run_on("copy", self.jpeg(exif=camera_exif()), "out.webp")
        self.assertIn(self.opened("out.webp").info["exif"][:2], (b"II", b"MM"))
        self.assertEqual(self.opened("out.webp").getexif()[TAG.Make], "Acme")
        for chunks in ([], [chunk(b"tEXt", b"Title\0Mine")]):
            self.run_on("copy", self.png(*chunks), "out.webp")
            self.assertNotIn("exif", self.opened("out.webp").info)

    def test_pages_keep_their_own_or_warn(self):
        with tifffile.TiffWriter(self.folder / "in.tif") as file:
            for dpi, text in ((300, "one"), (600, "two"), (150, None)):
                file.write(np.zeros((8, 8), np.uint8), resolution=(dpi, dpi), description=text, metadata=None)

        def facts(name):
            image = self.opened(name)
            return round(float(image.info["dpi"][0])), image.getexif().get(TAG.ImageDescription)
        self.assertEqual(self.run_on("resize:2", "in.tif", "p{page}.png"), "")
        names = sorted(path.name for path in self.folder.glob("p*.png"))
        self.assertEqual([facts(name) for name in names], [(600, "one"), (1200, "two"), (300, None)])
        self.run_on("copy", "in.tif", "out.tif", "--pages", "1")
        self.assertEqual(facts("out.tif"), (600, "two"))
        self.assertIn("differ in resolution", self.run_on("copy", "in.tif", "out.tif"))
        self.assertIn("resolution", self.run_on("copy", names[0], "out.tif", names[2], "--join"))

    def test_no_data_and_scale_stay_only_while_true(self):
        items = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
        for void, chain, warns, stays in (
                (-9999, "crop:1:1:9:9,flip,rotate:90,resize:2:method=nearest,pad:2:edge", False, True),
                (-9999, "resize:0.5", True, True), (-9999, "pad:5", True, True), (0, "pad:5", False, True),
                (-9999, "rotate:9:method=nearest", True, True), (-9999, "normalize", True, False)):
            with self.subTest(void=void, chain=chain):
                tifffile.imwrite(self.folder / "in.tif", np.eye(16, dtype="f4"), metadata=None,
                                 extratags=[(42112, 2, 0, items), (42113, 2, 0, str(void))])
                self.assertEqual("NoData" in self.run_on(chain, "in.tif", "out.tif"), warns)
                tags = self.opened("out.tif").tag_v2
                self.assertEqual((42113 in tags, "SCALE" in tags[42112]), (stays, stays))

    def test_channel_names_stay_or_warn(self):
        tifffile.imwrite(self.folder / "in.ome.tif", np.zeros((5, 2, 8, 8), np.uint16),
                         metadata={"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP"]}})
        self.assertEqual(self.run_on("channel:1,project:max", "in.ome.tif", "out.tif"), "")
        self.assertIn(b'Name="GFP"', self.bytes_of("out.tif"))
        self.assertNotIn(b"DAPI", self.bytes_of("out.tif"))
        self.assertIn("names of its channels", self.run_on("project:max", "in.ome.tif", "out.tif"))
        self.assertIn("calibration", self.run_on("channel:0,project:max,otsu,label", "in.ome.tif", "out.tif"))

    def test_labels_keep_imagejs_microns(self):
        tifffile.imwrite(self.folder / "in.tif", np.tile(np.eye(8, dtype="u2"), (5, 2, 1, 1)), imagej=True,
                         resolution=(2.5, 2.5), metadata={"axes": "ZCYX", "unit": "um"})
        self.assertEqual(self.run_on("channel:0,project:max,otsu,label", "in.tif", "ids.tif"), "")
        self.assertEqual(self.run_on("resize:2", "ids.tif", "out.tif"), "")
        with tifffile.TiffFile(self.folder / "out.tif") as file:
            self.assertEqual((file.imagej_metadata["unit"], file.pages[0].resolution, file.asarray().dtype),
                             ("um", (5, 5), np.int32))

    def test_labels_warn_of_a_palette_with_colours(self):
        image = Image.fromarray(np.eye(8, dtype="u1"), "P")
        for colour, ending in ((RED, "png"), (RED, "tif"), (RED, "gif"), ((9, 9, 9), "bmp")):
            image.putpalette((0, 0, 0, *colour))
            image.save(self.folder / f"in.{ending}")
            said = self.run_on("copy", f"in.{ending}", "out.tif", "--labels")
            self.assertEqual("palette" in said, colour == RED)

    def test_nothing_notable_is_no_loss(self):
        routine = chunk(b"tEXt", b"Software\0Paint") + chunk(b"gAMA", struct.pack(">I", 45455))
        source = self.png(routine, dpi=(72, 72))
        for ending in written_here("jpg", "tif", "webp", "jxl", "ppm"):
            self.assertEqual(self.run_on("copy", source, f"out.{ending}"), "")
            self.assertEqual(self.run_on("copy", f"out.{ending}", "out.jpeg"), "")

    def test_files_that_differ_only_in_a_comment(self):
        (self.folder / "in").mkdir()
        for word in ("one", "two"):
            self.jpeg(segment(0xFE, word.encode()), name=f"in/{word}.jpg")
        self.run_on("copy", "in", "out/")
        self.assertEqual([self.opened(f"out/{word}.jpg").app["COM"] for word in ("one", "two")],
                         [b"one", b"two"])

    def test_xmp_that_outgrows_a_segment(self):
        long = "0123456789" * 9000
        text = xmp('dc:format="short"', f"<dc:source>{long}</dc:source>")
        source = self.png(chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + text))
        self.assertEqual(self.run_on("copy", source, "out.jpg") + self.run_on("copy", "out.jpg", "out.png"),
                         "")
        self.assertIn(("format", "short"), self.properties("out.jpg"))
        self.assertIn(("source", long), self.properties("out.png"))

    def test_damaged_xmp_cannot_leak_a_place(self):
        source = self.jpeg(segment(0xE1, XMP_MARK + xmp('e:GPSLatitude="Xmp place"')[:-9]))
        self.assertIn("XMP", self.run_on("copy", source, "out.jpg", "--drop", "gps"))
        self.assertNotIn(b"Xmp place", self.bytes_of("out.jpg"))


class Videos(MetadataTest):
    def clip(self, *options):
        tags = ("title=Mine", "copyright=Me", "com.apple.quicktime.location.ISO6709=+48.85+002.29/", "rig=A")
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=64x64:d=0.1", "-f", "lavfi",
                        "-i",
                        "sine=d=0.1", *[word for tag in tags for word in ("-metadata", tag)], *options,
                        "-movflags", "use_metadata_tags", self.folder / "in.mp4"], check=True)
        return "in.mp4"

    def probed(self, name):
        """Its own tags' last words, and whether it has sound."""
        found = json.loads(subprocess.check_output(
            ["ffprobe", "-v", "error", "-show_format", "-show_streams", "-of", "json", self.folder / name]))
        keys = {key.lower().split(".")[-1] for key in found["format"]["tags"]}
        return keys & {"title", "copyright", "iso6709", "rig"}, len(found["streams"]) == 2

    def test_groups(self):
        source = self.clip()
        for options, expected in (("", ({"title", "copyright", "iso6709", "rig"}, True)),
                                  ("--drop gps,audio", ({"title", "copyright", "rig"}, False)),
                                  ("--keep icc", ({"copyright"}, True)), ("--strip", (set(), True))):
            self.assertEqual(self.run_on("copy", source, "out.mp4", *options.split()), "")
            self.assertEqual(self.probed("out.mp4"), expected)

    def test_losses(self):
        source = self.clip("-vf", "setparams=color_primaries=bt2020:color_trc=arib-std-b67")
        self.assertRegex(self.run_on("copy", source, "out.avi"), "without the input's tags .*rig")
        self.assertIn("without the video's sound, tags", self.run_on("copy", source, "{frame}.png"))
        self.assertIn(chunk(b"cICP", bytes([9, 18, 0, 1])), next(self.folder.glob("*.png")).read_bytes())
        self.assertIn("EXIF", self.run_on("copy", self.photograph(), "out.mp4"))
