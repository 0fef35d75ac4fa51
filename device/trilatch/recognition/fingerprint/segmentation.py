"""Where the finger is in an image."""

import cv2
import numpy as np

from trilatch.recognition.fingerprint.ridge_field import PORE_SIGMA, blur, local_mean
from trilatch.traits import Array

CELL = 4  # pixels; the outline needs no finer grain
FAINTEST_DEPTH = 8  # greys from ridge to valley: half a step of a serial sensor
FAINTEST_SHARE = 0.22  # of the median depth; below it lie smudges and what the last finger left
SIDE_MULTIPLE = 32  # pixels; the minutiae network halves its input five times
LARGEST_CROP = (416, 352)  # pixels, 21 x 18 mm: the whole pad of a thumb, and a bound on the work that follows
_PERIOD = np.ones((11, 11), np.uint8)  # pixels; wider than any ridge or valley
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))  # cells; wider than a crease or the edge of a frame


def finger_mask(image: Array) -> Array:
    """True on the largest patch of ridges, with its creases and cores filled in."""
    smooth = blur(image, PORE_SIGMA)
    # Closing paints out the ridges and opening the valleys. Both keep shading and the edge of a frame as they are.
    depth = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, _PERIOD) - cv2.morphologyEx(smooth, cv2.MORPH_OPEN, _PERIOD)
    depth = local_mean(depth.astype(np.float32), 3)[::CELL, ::CELL]
    ridged = depth > FAINTEST_DEPTH
    if ridged.any():
        ridged &= depth > FAINTEST_SHARE * np.median(depth[ridged])
    cells = cv2.morphologyEx(ridged.astype(np.uint8), cv2.MORPH_OPEN, _DISC)
    cells = cv2.morphologyEx(cells, cv2.MORPH_CLOSE, _DISC)
    outlines, _ = cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    finger = np.zeros_like(cells)
    if outlines:
        cv2.drawContours(finger, [max(outlines, key=cv2.contourArea)], 0, (1,), cv2.FILLED)
    return finger.repeat(CELL, 0).repeat(CELL, 1)[: image.shape[0], : image.shape[1]].astype(bool)


def crop_to_finger(image: Array, mask: Array) -> tuple[Array, Array]:
    """Both cut down to the finger, with sides that are multiples of SIDE_MULTIPLE."""
    rows, columns = (_span(mask.sum(axis=1 - axis), LARGEST_CROP[axis]) for axis in (0, 1))
    image, mask = image[rows, columns], mask[rows, columns]
    margins = [(0, -side % SIDE_MULTIPLE) for side in image.shape]
    return np.pad(image, margins, constant_values=np.percentile(image, 90, method="lower")), np.pad(mask, margins)


def _span(coverage: Array, longest: int) -> slice:
    """The stretch of one axis that covers the most finger."""
    covered = np.flatnonzero(coverage)
    extent = int(covered[-1] - covered[0]) + 1
    length = min(extent + -extent % SIDE_MULTIPLE, longest, len(coverage))
    totals = np.convolve(coverage, np.ones(length, int), "valid")
    best = np.flatnonzero(totals == totals.max())
    start = int(best[len(best) // 2])
    return slice(start, start + length)
