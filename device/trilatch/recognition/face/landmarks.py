"""Fits FaceMesh's 468 landmarks to a face, and follows them from frame to frame."""

import numpy as np

from trilatch.recognition.face.detection import Box
from trilatch.recognition.face.imaging import brighten, cut, magnification, square, to_frame
from trilatch.recognition.face.view import View
from trilatch.recognition.models import Models
from trilatch.traits import Array

SIDE = 192
MARGIN = 1.5  # times the face's box, as the network was trained
LEAST_LOGIT = -5.0  # a small, noisy face scores down to -4


class Landmarker:
    def __init__(self, models: Models) -> None:
        self.network = models.network("face/landmarks.onnx")

    def fit(self, image: Array, box: Box) -> View | None:
        """None if there is no face in the box after all."""
        matrix = square(box.centre, MARGIN * box.width, box.angle, SIDE)
        points, presence = self.network(brighten(cut(image, matrix, (SIDE, SIDE)))[None])
        if not presence[0] > LEAST_LOGIT:
            return None
        landmarks = np.column_stack([to_frame(points[:, :2], matrix), points[:, 2] / magnification(matrix)])
        return View(image, landmarks.astype(np.float32))

    def follow(self, image: Array, earlier: View) -> View | None:
        """Look where the face last was. On the same frame, this refines the landmarks."""
        points = earlier.landmarks[:, :2]
        low, high = points.min(axis=0), points.max(axis=0)
        angle = float(np.arctan2(earlier.across[1], earlier.across[0]))
        return self.fit(image, Box((low + high) / 2, float((high - low).max()), angle))
