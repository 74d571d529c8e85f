"""Checking that colour is registered to depth: object outlines must coincide in both."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, DepthImage, Scores, thin

WIDTH = 160  # of the images that are compared
STEP = 1.1  # a ratio of neighbouring depths that makes an outline
OUTLINE_POINTS, FEWEST_POINTS = 150, 30  # for each of the two directions
FEWEST_VIEWS, MOST_VIEWS = 6, 40
TOLERATED = 0.02  # of the width; a Kinect's raw depth is off by 0.05
CHANCE = 0.6  # the gain in contrast that the best guess may have by luck, in one view
_ZOOMS = 1.05 ** np.arange(-10, 11)
# Each guess is a zoom about the centre, then a shift in pixels.
GUESSES = np.stack(np.meshgrid(_ZOOMS, range(-16, 17, 2), range(-8, 9, 2)), -1).reshape(-1, 3)
DISPLACEMENT = np.hypot(np.log(GUESSES[:, 0]) / 3, np.hypot(*GUESSES[:, 1:].T) / WIDTH)  # widths


def outline_contrast(color: ColorImage, depth: DepthImage) -> Scores | None:
    """For each guess, the colour's contrast at the depth's outlines; about 0 by chance.

    None if the view has too few outlines.
    """
    scale = WIDTH / max(depth.shape)
    size = max(round(depth.shape[1] * scale), 2), max(round(depth.shape[0] * scale), 2)
    grey = cv2.resize(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    # The gap beside an outline is the background, hidden from the projector or the other eye.
    depth = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((5, 5), np.uint8)))
    zoom, right, down = GUESSES.astype(np.float32).T[..., None]
    middle_u, middle_v = (size[0] - 1) / 2, (size[1] - 1) / 2
    samples = []
    for order in ((1, 0), (0, 1)):
        pair = np.ones((1 + 2 * order[1], 1 + 2 * order[0]), np.uint8)
        near, far = cv2.erode(depth, pair), cv2.dilate(depth, pair)
        pixels = thin(np.argwhere((near > 0) & (far > STEP * near)), OUTLINE_POINTS)
        if len(pixels) < FEWEST_POINTS:
            continue
        edges = cv2.GaussianBlur(abs(cv2.Sobel(grey, cv2.CV_32F, *order)), (0, 0), 1)
        contrast = np.log((edges + 8) / (cv2.blur(edges, (25, 25)) + 8))
        v, u = pixels.astype(np.float32).T
        moved = (u - middle_u) * zoom + middle_u + right, (v - middle_v) * zoom + middle_v + down
        samples.append(cv2.remap(contrast - contrast.mean(), *moved, cv2.INTER_NEAREST))
    return np.hstack(samples).mean(axis=1) if samples else None


class RegistrationCheck:
    """Accumulates evidence over the first distinct views, and stops once they are aligned."""

    def __init__(self) -> None:
        self._contrast, self._views, self._looks = np.zeros(len(GUESSES)), 0, 0
        self.problem = ''

    def add(self, color: ColorImage, depth: DepthImage) -> None:
        if self._looks >= MOST_VIEWS and not self.problem:
            return
        self._looks += 1
        if (contrast := outline_contrast(color, depth)) is None:
            return
        self._views += 1
        self._contrast += (contrast - self._contrast) / min(self._views, MOST_VIEWS)
        best, given = self._contrast.max(), self._contrast[DISPLACEMENT < TOLERATED].max()
        chance = 0.03 + CHANCE / np.sqrt(min(self._views, MOST_VIEWS))
        self.problem = ''
        if self._views >= FEWEST_VIEWS and best - given > max(chance, best / 3):
            self.problem = (
                f'the colour is not registered to the depth: outlines are about '
                f'{DISPLACEMENT[self._contrast.argmax()]:.0%} of the width apart; use the '
                "camera's aligned depth, or give each image its own CameraInfo and frame, or set "
                'input.color to none'
            )
        elif self._views >= FEWEST_VIEWS and given > max(chance, 0.9 * best):
            self._looks = MOST_VIEWS
