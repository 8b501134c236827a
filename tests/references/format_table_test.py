"""The manual's table of formats says what the program does."""

import json
import re

import numpy as np
import tifffile
from PIL import Image, ImageCms

from support import ROOT, ProgramTest, version_of, written_here

XMP = (b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
       b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
       b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="A source"/>'
       b'</rdf:RDF></x:xmpmeta>')


def manual_rows():
    """For each extension, its cells up to their first comma, and all of what it keeps."""
    text = (ROOT / "docs/files.md").read_text()
    lines = text[text.index("| Format | Deepest samples"):].split("\n\n")[0].splitlines()
    head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {extension: {key: cell if key == "Keeps" else cell.split(",")[0] for key, cell in zip(head, row)}
            for row in rows for extension in re.findall(r"`(\w+)`", row[0])}


class FormatTable(ProgramTest):
    def copy(self, source, output):
        return self.cvocl("copy", source, "-o", output, "--no-opencl")

    def written_rows(self):
        """Those of the manual, less what docs/install.md says that Ubuntu 22.04's libvips lacks."""
        rows = manual_rows()
        for extension in set(rows) - set(written_here(*rows)):
            error = self.cvocl("copy", "test:8x8", "-o", f"no.{extension}", status=1).stderr
            self.assertIn("this system's libvips writes no JPEG", error)
            del rows[extension]
        return rows

    def test_it_has_every_format(self):
        error = self.cvocl("copy", "test:8x8", "-o", "a.unknown", status=2).stderr
        self.assertCountEqual(re.search(r"the formats are ([\w, ]+)", error)[1].split(", "), manual_rows())

    def test_samples_alpha_and_pages(self):
        pages = np.empty((2, 64, 128, 4), "f4")
        pages[..., :3] = np.linspace(0, 1, 64 * 128).reshape(64, 128, 1)
        pages[..., 3] = 1
        pages[1, ..., :3] /= 2
        pages[:, 0, :2, 3] = (0, 0.5)
        tifffile.imwrite(self.folder / "in.tif", pages, photometric="rgb", extrasamples=["unassalpha"])
        for extension, row in self.written_rows().items():
            with self.subTest(extension):
                self.cvocl("copy", "in.tif", "-o", f"out.{extension}", "--no-opencl", "--quality", 100)
                self.copy(f"out.{extension}", "back.tif")
                with tifffile.TiffFile(self.folder / "back.tif") as file:
                    count, page = len(file.pages), np.atleast_3d(file.pages[0].asarray())
                levels = len(np.unique(page[1:, :, 0]))
                samples = ("float" if page.dtype == "f4" else "1 bit" if levels <= 2 else
                           "8 bits" if levels <= 256 else "12 bits" if levels <= 4096 else "16 bits")
                alphas = len(np.unique(page[..., -1])) if page.shape[2] % 2 == 0 else 1
                is_shallow = extension in ("heic", "avif") and version_of("libvips") < (8, 13)
                self.assertEqual((samples, {1: "no", 2: "on or off"}.get(alphas, "yes"), count == 1),
                                 ("8 bits" if is_shallow else row["Deepest samples"], row["Alpha"],
                                  row["Pages"] == "one"))
                facts = json.loads(self.cvocl("help", extension, "--json").stdout)
                self.assertEqual([facts[key] for key in ("samples", "alpha", "pages")],
                                 [row[key] for key in ("Deepest samples", "Alpha", "Pages")])

    def test_what_is_kept_and_what_goes_by_rows(self):
        exif = Image.Exif()
        exif[0x010F] = "A maker"
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        Image.new("RGB", (64, 48), "red").save(self.folder / "in.webp", exif=exif,
                                               icc_profile=profile, xmp=XMP)
        for extension, row in self.written_rows().items():
            with self.subTest(extension):
                name = f"out.{extension}"
                self.copy("in.webp", name)
                self.copy(name, "back.jpg")
                back = (self.folder / "back.jpg").read_bytes()
                marks = {"ICC": b"ICC_PROFILE", "EXIF": b"A maker", "XMP": b"A source"}
                self.assertEqual(", ".join(kind for kind in marks if marks[kind] in back) or "nothing",
                                 row["Keeps"])
                # Only a large job has these notes.
                notes = self.cvocl("explain", "resize:12000x12000", name, "-o", f"large.{extension}",
                                   "--no-opencl").stdout
                self.assertEqual([f"In memory: {deed}" not in notes for deed in ("reading", "writing")],
                                 [row[key] == "yes" for key in ("Read by rows", "Written by rows")])
