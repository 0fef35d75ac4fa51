"""Faces and prints, from the pictures that phones, cameras and scanners make."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageFilter, ImageOps, UnidentifiedImageError

from trilatch.errors import InputError
from trilatch.media.files import check_file, images_in
from trilatch.traits import PRINT_DPI, Array, Sample

FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF", "JPEG2000", "AVIF", "HEIF")
MOST_PIXELS = 110_000_000  # a 108-megapixel phone, or an A4 page at 1,000 dpi
FACE_SIDE = 1_600  # pixels; larger photos are scaled down to it
MOST_FRAMES = 32  # of a burst; later ones are not read
PRINT_SIDE = 1_024  # pixels, or 5 cm; larger scans are cropped to it around the print
BELIEVABLE_DPI = (200, 10_000)  # lower tags, such as 72 and 96, are a program's default and say nothing of the finger
DPI_SLACK = 0.02  # less than skin stretches, and not worth the blur of resampling
BLOCK = 32  # pixels: three ridges

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes that MOST_PIXELS rules on


def load_face(path: Path) -> Sample:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        return _photo(path)[None]
    files = sorted(images_in(path), key=_counting_order)[:MOST_FRAMES]
    if not files:
        raise InputError(f"{path}: the folder holds no pictures")
    frames = [_photo(file) for file in files]
    for file, frame in zip(files, frames, strict=True):
        if frame.shape != frames[0].shape:
            raise InputError(f"{file}: differs in size from {files[0].name}, so they are not frames of one burst")
    return np.stack(frames)


def load_print(path: Path) -> Sample:
    with _opened(path) as image:
        across, down = map(_scale, image.info.get("dpi", (0, 0)))
        if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):  # stored on its side
            across, down = down, across
        grey = _plain(image, "L")
        size = max(1, round(grey.width * across)), max(1, round(grey.height * down))
        if size[0] * size[1] > MOST_PIXELS:
            raise InputError(f"{path}: far too large for a fingerprint at its stated resolution")
        return _around_print(np.asarray(grey.resize(size, Image.Resampling.LANCZOS)))


def _photo(path: Path) -> Array:
    with _opened(path) as image:
        scale = min(1, FACE_SIDE / max(image.size))
        image.draft(None, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))  # a quicker JPEG
        photo = _plain(image, "RGB")
        photo.thumbnail((FACE_SIDE, FACE_SIDE))
        return np.asarray(photo)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    check_file(path)
    too_large = InputError(f"{path}: larger than the limit of {MOST_PIXELS // 1_000_000} megapixels")
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: damaged, or not a picture in a format such as JPEG, PNG, HEIC or TIFF") from error
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except Exception as error:  # Pillow's decoders report damage with errors of many kinds
        raise InputError(f"{path}: damaged picture ({' '.join(str(error).split())})") from error


def _plain(image: Image.Image, mode: str) -> Image.Image:
    """Upright, in 8 bits, and on white where it was transparent."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(min=0)
        white = next((top for top in (1, 255, 1023, 4095, 65535) if values.max() <= top), values.max())
        image = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return (image.convert("RGB") if image.mode == "LAB" else image).convert(mode)


def _scale(dpi: float) -> float:
    if not BELIEVABLE_DPI[0] <= float(dpi) <= BELIEVABLE_DPI[1] or abs(float(dpi) / PRINT_DPI - 1) <= DPI_SLACK:
        return 1.0
    return PRINT_DPI / float(dpi)


def _around_print(scan: Array) -> Array:
    if max(scan.shape) <= PRINT_SIDE:
        return scan
    edges = Image.fromarray(scan).filter(ImageFilter.FIND_EDGES)
    texture = np.asarray(ImageOps.expand(ImageOps.crop(edges, 1), 1).reduce(BLOCK), np.float32)  # the rim is unfiltered
    finger = tuple(min(PRINT_SIDE // 3 // BLOCK, side) for side in texture.shape)
    totals = np.lib.stride_tricks.sliding_window_view(texture, finger).sum(axis=(2, 3))
    middle = (np.unravel_index(totals.argmax(), totals.shape) + np.array(finger) / 2) * BLOCK
    top, left = np.minimum(middle - PRINT_SIDE // 2, np.array(scan.shape) - PRINT_SIDE).clip(min=0).astype(int)
    return scan[top : top + PRINT_SIDE, left : left + PRINT_SIDE].copy()


def _counting_order(path: Path) -> list[str]:
    """Frame 10 comes after frame 9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name.casefold())]
