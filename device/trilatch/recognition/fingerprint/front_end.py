"""Finds the finger in an image, and judges how much it can tell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trilatch.errors import PoorSampleError
from trilatch.recognition.fingerprint.ridge_field import ridge_band, ridge_flow
from trilatch.recognition.fingerprint.segmentation import crop_to_finger, finger_mask
from trilatch.recognition.submodule import FrontEnd, Prepared
from trilatch.traits import Array, Sample

SENSOR_AREA = 256 * 288  # pixels of an R307
SMALLEST_AREA = 80 * 80  # pixels, 16 square millimetres: room for three or four minutiae
LEAST_CLARITY = 0.2  # mean coherence; noise has 0.13, and the worst of 1,325 real and generated prints over 0.2


@dataclass(frozen=True, kw_only=True)
class PreparedPrint(Prepared):
    """All planes have the same shape, whose sides are multiples of 32."""

    image: Array  # uint8, the sample cut down to the finger
    mask: Array  # bool, True on the finger
    ridges: Array  # float32 at even contrast: about +1 on a ridge, -1 in a valley, and 0 off the finger
    flow: Array  # complex64, coherence * exp(2j * orientation), and 0 off the finger

    @cached_property
    def orientation(self) -> Array:
        """Radians in [-pi/2, pi/2]: ridges run along (cos, sin), with x to the right and y down."""
        return np.asarray(np.angle(self.flow) / 2)

    @cached_property
    def coherence(self) -> Array:
        """From 0 for noise to 1 for parallel ridges."""
        return np.asarray(np.abs(self.flow))


class PrintFrontEnd(FrontEnd[PreparedPrint]):
    measures = ("area", "clarity")

    def prepare(self, sample: Sample) -> PreparedPrint:
        mask = finger_mask(sample)
        if not mask.any():
            raise PoorSampleError("no finger")
        image, mask = crop_to_finger(sample, mask)
        if mask.sum() < SMALLEST_AREA:
            raise PoorSampleError("too little of the finger: press it flat on the sensor")
        ridges = ridge_band(image)
        flow = ridge_flow(ridges) * mask
        clarity = np.abs(flow[mask]).mean()
        if clarity < LEAST_CLARITY:
            raise PoorSampleError("no clear ridges: wipe the finger and the sensor")
        quality = np.array([min(mask.sum() / SENSOR_AREA, 1), clarity], np.float32)
        return PreparedPrint(quality=quality, image=image, mask=mask, ridges=ridges * mask, flow=flow)
