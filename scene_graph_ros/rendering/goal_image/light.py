"""A frame's light: its level, its tint and the side that it comes from."""

import math
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Colors, Directions, Fractions, Mask
from scene_graph_ros.rendering.arrays import RgbaImage

WHITE, EXPOSURE = 205, 0.45  # a well-lit room's bright pixels; the power of their ratio that counts
PALE = 0.3  # the log of a ratio of two channels; a more vivid pixel says little of the light
PAINTED = 0.09  # the same; a fainter tint is more likely the walls' paint than the light's
SOFT_RANGE, HARDEST = 7, 1.7  # a softly lit image's bright over its dark; the most contrast
SOFTEST = 0.3  # the share of a hard light's side and highlights that the softest has
BLACK = 8  # the most that a black surface is lifted by flare
AMBIENT, FACING, ABOVE, BELOW, ASIDE = 0.6, 0.2, 0.24, 0.15, 0.1  # shares of a surface's light
USUAL = 0.85  # the share that more contrast leaves as it is
HIGHLIGHT, SHININESS = 70, 40  # levels on a glossy surface, and the exponent of its lobe
FEWEST, SAME_HUE = 10, 0.12  # pixels of a support; the log of a ratio of two channels
DIMMEST, BRIGHTEST = 0.8, 1.07  # a thing's gain in deep shade, and in full light


class Light(NamedTuple):
    """A room's light, which comes mostly from above.

    `gain` is RGB, and `black` the image's darkest level. `side` is -1 for the left, or 1.
    `contrast` is the power that deepens shading and shadows, as this camera and room do.
    """

    gain: Colors
    black: float
    side: float
    contrast: float

    @classmethod
    def of(cls, color: ColorImage) -> 'Light':
        """The tint is that of the pale pixels, and the side is the image's brighter one."""
        image = color[::8, ::8].astype(np.float32) + 1
        pixels, value = image.reshape(-1, 3), image.max(axis=2).ravel()
        hues = np.log(pixels / pixels.mean(axis=1, keepdims=True))
        pale = np.exp(-((np.ptp(hues, axis=1) / PALE) ** 4)) * (value < 254)
        weights = pale * value**2
        tint = weights @ hues / (weights.sum() + 0.02 * (value**2).sum())
        tint *= np.ptp(tint) ** 2 / (np.ptp(tint) ** 2 + PAINTED**2)
        dark, bright = np.quantile(value, (0.02, 0.9)).tolist()
        level = np.clip(bright / WHITE, 0.1, 1.15) ** EXPOSURE
        side = 1.0 if image.mean(axis=(0, 2)) @ np.linspace(-1, 1, image.shape[1]) > 0 else -1.0
        contrast = min(max(math.log(bright / dark, SOFT_RANGE), 1), HARDEST)
        return cls(level * np.exp(tint), min(dark / 3, BLACK), side, contrast)

    def lit(
        self,
        paint: Colors,
        normals: Directions,
        towards: Directions,
        up: Directions,
        gloss: Fractions,
    ) -> Colors:
        """The colours of points with this paint, which are seen from the direction `towards`.

        Directions are of unit length, in the camera's axes.
        """
        up, facing = up.astype(np.float32), np.einsum('ij,ij->i', normals, towards)
        upward = normals @ up
        # Soft light comes from all round, so it has little side, and gives faint highlights.
        hard = SOFTEST + (1 - SOFTEST) * (self.contrast - 1) / (HARDEST - 1)
        shade = AMBIENT + FACING * facing + ASIDE * hard * self.side * normals[:, 0]
        shade += upward * np.where(upward > 0, np.float32(ABOVE), np.float32(BELOW))
        shade = USUAL * (shade / USUAL) ** self.contrast
        key = 0.4 * up + np.array([0.6 * self.side, 0, -0.7], np.float32)
        half = towards + key / np.linalg.norm(key)
        mirrored = np.einsum('ij,ij->i', normals, half) / np.linalg.norm(half, axis=1).clip(1e-6)
        shine = HIGHLIGHT * hard * gloss * np.exp(SHININESS * (mirrored - 1))
        return np.asarray((paint * shade[:, None] + shine[:, None]) * self.gain + self.black)

    def matched(self, rgba: RgbaImage) -> RgbaImage:
        """A cut-out from an ordinary photo, as it would look here."""
        return np.dstack(
            [(rgba[..., :3] * np.minimum(self.gain, 1)).astype(np.uint8), rgba[..., 3]]
        )


def lit_share(colors: Colors, under: Mask) -> float:
    """The gain for a thing on a surface of these colours, of which some are `under` the thing."""
    if under.sum() < FEWEST:
        return 1.0
    logs = np.log(colors + 12)
    ratios = logs - np.median(logs[under], axis=0)
    alike = np.ptp(ratios, axis=1) < SAME_HUE  # another material says nothing of the light
    if alike.sum() < FEWEST:
        return 1.0
    return float(
        np.clip(
            BRIGHTEST / np.exp(np.quantile(ratios[alike].mean(axis=1), 0.75)), DIMMEST, BRIGHTEST
        )
    )
