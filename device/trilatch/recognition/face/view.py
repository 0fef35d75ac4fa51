"""One face in one frame."""

from dataclasses import dataclass

import numpy as np

from trilatch.recognition.face.imaging import cut, similarity
from trilatch.traits import Array

# FaceMesh landmarks. Left and right are the picture's.
LEFT_EYE, RIGHT_EYE = [33, 133], [263, 362]  # outer corner, inner corner
NOSE_TIP, MOUTH_CORNERS, FOREHEAD, CHIN = 1, [61, 291], 10, 152


@dataclass(frozen=True)
class View:
    image: Array  # the whole frame, uint8 RGB
    landmarks: Array  # shaped (468, 3): x, y and depth in the frame's pixels

    @property
    def five_points(self) -> Array:
        """The eyes' centres, the tip of the nose and the corners of the mouth."""
        points = self.landmarks[:, :2]
        eyes = [points[corners].mean(axis=0) for corners in (LEFT_EYE, RIGHT_EYE)]
        return np.vstack([*eyes, points[NOSE_TIP], points[MOUTH_CORNERS]])

    @property
    def in_frame(self) -> bool:
        """Whether the eyes, nose and mouth are seen, and not guessed."""
        points = self.five_points
        return bool((points >= 0).all() and (points < self.image.shape[1::-1]).all())

    @property
    def across(self) -> Array:
        """From the left eye to the right, in three dimensions."""
        return np.asarray(self.landmarks[RIGHT_EYE].mean(axis=0) - self.landmarks[LEFT_EYE].mean(axis=0))

    @property
    def eye_distance(self) -> float:
        """In pixels, as it would be if the face looked at the camera."""
        return float(np.linalg.norm(self.across))

    @property
    def facing(self) -> Array:
        """The unit vector out of the back of the head: (0, 0, 1) for a face that looks at the camera."""
        normal = np.cross(self.across, self.landmarks[CHIN] - self.landmarks[FOREHEAD])
        return np.asarray(normal / np.linalg.norm(normal))

    def aligned(self, source: Array, target: Array, size: tuple[int, int]) -> Array:
        """A chip of `size` (width, height), in which the frame's `source` points come closest to `target`."""
        return cut(self.image, similarity(source, target), size)
