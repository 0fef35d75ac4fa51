"""The ridges of a print and the way they flow, by filtering alone."""

import cv2
import numpy as np

from trilatch.traits import Array

# Gaussian widths in pixels. At 500 dpi ridges repeat every 7 to 12 pixels, which the first two pass between them.
PORE_SIGMA = 1.0
SHADING_SIGMA = 3.5
CONTRAST_SIGMA = 6.0
FLOW_SIGMA = 7.0
FAINTEST_GREYS = 1.0  # root mean square; rounding to 16 greys alone leaves about this much in the ridge band


def blur(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def local_mean(plane: Array, sigma: float) -> Array:
    """A wide Gaussian blur, done at a quarter of the size, where it costs a fraction."""
    height, width = plane.shape
    small = cv2.resize(plane, (-(-width // 4), -(-height // 4)), interpolation=cv2.INTER_AREA)
    return cv2.resize(blur(small, sigma / 4), (width, height), interpolation=cv2.INTER_LINEAR)


def ridge_band(image: Array) -> Array:
    """The ridges at even contrast: positive on a ridge and negative in a valley."""
    grey = image.astype(np.float32)
    band = blur(grey, SHADING_SIGMA) - blur(grey, PORE_SIGMA)
    contrast = np.sqrt(local_mean(band * band, CONTRAST_SIGMA))
    return np.asarray(band / (contrast + np.float32(FAINTEST_GREYS)))


def ridge_flow(ridges: Array, sigma: float = FLOW_SIGMA) -> Array:
    """Per pixel, coherence * exp(2j * angle): the ridges run along (cos angle, sin angle), with y pointing down."""
    smooth = blur(ridges, PORE_SIGMA)  # a derivative brings the pores back
    dx, dy = cv2.Scharr(smooth, cv2.CV_32F, 1, 0), cv2.Scharr(smooth, cv2.CV_32F, 0, 1)
    xx, yy = dx * dx, dy * dy
    energy = local_mean(xx + yy, sigma) + np.float32(1)
    flow = np.empty(ridges.shape, np.complex64)
    flow.real = local_mean(yy - xx, sigma) / energy
    flow.imag = local_mean(-2 * dx * dy, sigma) / energy
    return flow
