"""Seeded folders of pictures for scripts/benchmark-codecs, cut from a mosaic of photographs or drawn."""

import hashlib
import os
import random
import shutil
import string
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarking import full_chroma, in_workers, workers

Image = Any
UHD = (3840, 2160)
TILE = 192
JPEG_BYTES_PER_PIXEL = 1.9e6 / (UHD[0] * UHD[1])


def jpeg(image: Image, quality: int = 90, *options: int) -> bytes:
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality, *options])[1].tobytes())


def png(image: Image) -> bytes:
    return bytes(cv2.imencode(".png", image)[1].tobytes())


def crop(image: Image, rng: random.Random, width: int, height: int) -> Image:
    x, y = rng.randint(0, image.shape[1] - width), rng.randint(0, image.shape[0] - height)
    return image[y:y + height, x:x + width]


def write_mosaic(photographs: list[Path], path: Path) -> None:
    """Unscaled tiles, less the busiest or the calmest, so as to come near JPEG_BYTES_PER_PIXEL."""
    rng = random.Random(0)
    images: list[Image] = [cv2.imread(str(photograph)) for photograph in photographs]
    for photograph, image in zip(photographs, images):
        if image is None or min(image.shape[:2]) < TILE:
            raise ValueError(f"{photograph} is not a picture of at least {TILE}x{TILE} that OpenCV reads")
    header = len(jpeg(np.zeros((1, 1, 3), np.uint8)))
    tiles = [crop(rng.choice(images), rng, TILE, TILE) for _ in range(1024)]
    # Rolling puts a seam inside the JPEG blocks, as a crop of the mosaic will.
    surplus = [len(jpeg(np.roll(tile, (4, 4), (0, 1)))) - header - JPEG_BYTES_PER_PIXEL * TILE * TILE
               for tile in tiles]
    sign = 1 if sum(surplus) > 0 else -1
    kept = sorted(range(len(tiles)), key=lambda i: sign * surplus[i])
    while len(kept) > 48 and sign * sum(surplus[i] for i in kept) > 0:
        kept.pop()
    # No tile is twice in a row, where PNG would find it again.
    mosaic = np.vstack([np.hstack([np.rot90(tiles[i], rng.randrange(4))[::rng.choice((1, -1))]
                                   for i in rng.sample(kept, 24)]) for _ in range(18)])
    np.save(path.with_name("unfinished.npy"), np.ascontiguousarray(mosaic))
    path.with_name("unfinished.npy").rename(path)


@cache
def read_mosaic(path: Path) -> Image:
    return np.load(path, mmap_mode="r")


def exif_directory(start: int, fields: dict[int, int | bytes], following: int = 0) -> bytes:
    """A TIFF directory at offset `start`, then its strings, which must be longer than four bytes."""
    entries, strings = b"", b""
    strings_start = start + 6 + 12 * len(fields)
    for tag, value in sorted(fields.items()):
        if isinstance(value, bytes):
            entries += struct.pack("<HHII", tag, 2, len(value) + 1, strings_start + len(strings))
            strings += value + b"\0" * (2 - len(value) % 2)
        else:
            is_short = tag in (0x103, 0x112)
            entries += struct.pack("<HHII", tag, 3 if is_short else 4, 1, value)
    return struct.pack("<H", len(fields)) + entries + struct.pack("<I", following) + strings


def exif_segment(index: int, orientation: int, preview: bytes) -> bytes:
    taken = f"2024:{1 + index % 12:02}:{1 + index % 28:02} 12:{index // 60 % 60:02}:{index % 60:02}"
    fields: dict[int, int | bytes] = {0x10E: b"Photo %d" % index, 0x10F: b"Example", 0x110: b"Phone 12",
                                      0x112: orientation, 0x132: taken.encode()}
    second = 8 + len(exif_directory(8, fields))
    preview_fields: dict[int, int | bytes] = {0x103: 6, 0x201: second + 6 + 12 * 3, 0x202: len(preview)}
    body = (b"Exif\0\0II*\0\x08\0\0\0" + exif_directory(8, fields, second)
            + exif_directory(second, preview_fields) + preview)
    return b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body


class Painter:
    """Each public method without arguments gives one file's bytes, which depend only on the index."""

    def __init__(self, mosaic: Path, index: int) -> None:
        self.mosaic = read_mosaic(mosaic)
        self.index = index
        self.rng = random.Random(index)

    def photo(self, width: int, height: int) -> Image:
        return crop(self.mosaic, self.rng, width, height)

    def write_text(self, area: Image, line_height: int, colour: tuple[int, ...]) -> None:
        for y in range(line_height, area.shape[0], line_height):
            count = area.shape[1] // (2 * line_height)
            words = ("".join(self.rng.choices(string.ascii_lowercase, k=self.rng.randint(2, 9)))
                     for _ in range(self.rng.randint(count // 2, count)))
            cv2.putText(area, " ".join(words), (8, y), cv2.FONT_HERSHEY_SIMPLEX, line_height / 44, colour,
                        1 + line_height // 40, cv2.LINE_AA)

    def page(self) -> Image:
        """A4 at 300 dots an inch."""
        page = np.full((3508, 2480), 255, np.uint8)
        self.write_text(page[250:-250, 250:-250], 56, (20,))
        return page

    def large(self) -> bytes:
        return jpeg(self.photo(*UHD))

    def small(self) -> bytes:
        return jpeg(self.photo(500, 375))

    def full_chroma(self) -> bytes:
        return jpeg(self.photo(*UHD), 95, *full_chroma())

    def lossless(self) -> bytes:
        return png(self.photo(1920, 1080))

    def screenshot(self) -> bytes:
        screen = np.full((1080, 1920, 3), (120, 84, 48), np.uint8)
        for _ in range(5):
            window = crop(screen, self.rng, self.rng.randint(600, 1300), self.rng.randint(400, 900))
            paper, ink = self.rng.choice(((250, (30, 30, 30)), (36, (200, 220, 160))))
            window[:] = paper
            window[:32] = [self.rng.randint(90, 220) for _ in range(3)]
            self.write_text(window[32:], 20, ink)
            for x in range(8, 200, 32):
                window[4:28, x:x + 24] = self.photo(24, 24)
        return png(screen)

    def phone(self) -> bytes:
        image = self.photo(4032, 3024)
        orientation = (1, 6, 1, 8, 1, 3, 6, 1)[self.index // 5 % 8]
        restart_interval = 252 if self.index % 3 == 0 else 0
        data = jpeg(image, 92, cv2.IMWRITE_JPEG_RST_INTERVAL, restart_interval)
        after_jfif = 4 + int.from_bytes(data[4:6], "big")
        preview = jpeg(cv2.resize(image, (160, 120)), 75)
        return data[:2] + exif_segment(self.index, orientation, preview) + data[after_jfif:]

    def web(self) -> bytes:
        width = round(200 * 10 ** self.rng.random())
        image = self.photo(width, round(width * self.rng.uniform(0.5, 1.4)))
        coding = ((cv2.IMWRITE_JPEG_PROGRESSIVE, 1), (cv2.IMWRITE_JPEG_OPTIMIZE, 1), ())[self.index % 3]
        sampling = full_chroma() if self.rng.random() < 0.2 else ()
        return jpeg(image, self.rng.randint(70, 92), *coding, *sampling)

    def scan(self) -> bytes:
        page = self.page()
        grain = np.random.default_rng(self.index).integers(8, 18, page.shape, np.uint8)
        return jpeg(cv2.GaussianBlur(page - grain, (3, 3), 0.7), 85)

    def mixed(self) -> bytes:
        if self.index % 5 == 0:
            return self.phone()
        return self.scan() if self.index % 10 == 1 else self.web()

    def white(self) -> bytes:
        return jpeg(np.full((UHD[1], UHD[0], 3), 255, np.uint8))

    def product(self) -> bytes:
        image = np.full((UHD[1], UHD[0], 3), 255, np.uint8)
        crop(image, self.rng, 1000, 1200)[:] = self.photo(1000, 1200)
        return jpeg(image)

    def text(self) -> bytes:
        return jpeg(cv2.cvtColor(self.page(), cv2.COLOR_GRAY2BGR))

    def gradient(self) -> bytes:
        corners = np.random.default_rng(self.index).integers(0, 256, (2, 2, 3), np.uint8)
        ramp = np.linspace(corners[:, 0], corners[:, 1], UHD[0], axis=1)
        return jpeg(np.linspace(ramp[0], ramp[1], UHD[1], dtype=np.float32).astype(np.uint8))

    def stripes(self) -> bytes:
        across = self.index % 2
        stripe = np.arange(UHD[across]) // (1, 2, 3, 4, 8, 16, 25, 64)[self.index // 2 % 8] % 2
        line = np.array([(255, 255, 255), (90, 20, 0)], np.uint8)[stripe]
        return jpeg(np.ascontiguousarray(np.broadcast_to(line[:, None] if across else line, (*UHD[::-1], 3))))


@dataclass(frozen=True)
class Kind:
    paint: Callable[[Painter], bytes]
    distinct: int  # Later files are hard links to these, so no writing back disturbs a measurement.
    extension: str = "jpg"


KINDS = {"large": Kind(Painter.large, 256), "small": Kind(Painter.small, 1000),
         "full-chroma": Kind(Painter.full_chroma, 128), "mixed": Kind(Painter.mixed, 1000),
         "png": Kind(Painter.lossless, 96, "png"), "screenshots": Kind(Painter.screenshot, 32, "png"),
         "white": Kind(Painter.white, 1), "product": Kind(Painter.product, 16),
         "text": Kind(Painter.text, 16), "gradient": Kind(Painter.gradient, 16),
         "stripes": Kind(Painter.stripes, 16)}


@dataclass(frozen=True)
class Folder:
    path: Path
    kind: str
    count: int

    def name(self, index: int) -> str:
        return f"{index:06}.{KINDS[self.kind].extension}"

    def names(self) -> list[str]:
        return [self.name(index) for index in range(self.count)]

    def file(self, index: int) -> str:
        return f"{self.path}/{self.name(index)}"


def make_file(mosaic: Path, folder: Folder, earlier: Folder, index: int) -> None:
    kind = KINDS[folder.kind]
    if index < earlier.count:
        os.link(earlier.file(index), folder.file(index))
    elif index < kind.distinct:
        Path(folder.file(index)).write_bytes(kind.paint(Painter(mosaic, index)))
    else:
        os.link(folder.file(index % kind.distinct), folder.file(index))


class Pictures:
    """The folders under `work`. Folders of one kind start with the same files, which take space once."""

    def __init__(self, photographs: list[Path], work: Path) -> None:
        recipe = hashlib.sha256(b"".join(path.read_bytes() for path in (Path(__file__), *photographs)))
        self.root = work / f"pictures-{recipe.hexdigest()[:8]}"
        self.root.mkdir(parents=True, exist_ok=True)
        self.mosaic = self.root / "mosaic.npy"
        if not self.mosaic.exists():
            workers().submit(write_mosaic, photographs, self.mosaic).result()

    def folder(self, kind: str, count: int) -> Folder:
        def place(count: int) -> Folder:
            return Folder(self.root / kind / str(count), kind, count)

        if not place(count).path.exists():
            earlier = place(max((int(path.name) for path in (self.root / kind).glob("[0-9]*")), default=0))
            draft = Folder(self.root / kind / "unfinished", kind, count)
            shutil.rmtree(draft.path, ignore_errors=True)
            draft.path.mkdir(parents=True)
            originals = min(count, KINDS[kind].distinct)
            for indices in (range(originals), range(originals, count)):
                in_workers(partial(make_file, self.mosaic, draft, earlier), indices)
            draft.path.rename(place(count).path)
        return place(count)


def psnr(first: str, second: str) -> float:
    """Zero if the files are not pictures of one size."""
    a, b = (cv2.imread(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION) for path in (first, second))
    return float(cv2.PSNR(a, b)) if a is not None and b is not None and a.shape == b.shape else 0
