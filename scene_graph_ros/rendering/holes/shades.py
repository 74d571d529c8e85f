"""Colours as materials: which pixels show the same paint, wood or cloth, however they are lit."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Colors, Costs, FeatureRows, Ids, Raster, thin

DARK = np.float32(25)  # added to each value, since a ratio of dark values means little
BRIGHTNESS, HUE = 0.22, 0.07  # logs of the ratios by which two pixels of one material may differ
VIVID = 4  # units of hue from grey, beyond which hue is noisier, and so is compressed
SHADED = np.array([0.3, 0.7, 0.7], np.float32)  # scales shades so that light and shadow are alike
MOST, SAMPLES = 12, 400  # materials; and pixels from which they are found
OTHER_PLANE = np.float32(2)  # added to a squared distance
_AXES = np.array([(1 / 3, 1, 0), (1 / 3, -1, -1), (1 / 3, 0, 1)]) / (BRIGHTNESS, HUE, HUE)


def logs_of(colors: Colors) -> Raster:
    """The log of each value, in which a change of light is the same step for every colour."""
    return np.asarray(np.log(colors + DARK))


def shades_of(colors: Colors) -> FeatureRows:
    """The brightness and the hue of RGB colours, in units of one material's variation."""
    shades = np.asarray(logs_of(colors[..., :3]) @ _AXES.astype(np.float32))
    shades[..., 1:] = VIVID * np.arcsinh(shades[..., 1:] / VIVID)
    return shades


class Materials(NamedTuple):
    """The usual shade of each, and its plane. The commonest come first."""

    shades: FeatureRows
    planes: Ids

    @classmethod
    def of(cls, shades: FeatureRows, planes: Ids) -> 'Materials':
        """The mode of some pixels, then that of those which are unlike it, and so on."""
        samples = cls(thin(shades, SAMPLES), thin(planes, SAMPLES))
        alike, modes = samples.distances(*samples) < 1, list[int]()
        while alike.any() and len(modes) < MOST:
            modes.append(int(alike.sum(axis=0).argmax()))
            taken = alike[:, modes[-1]].copy()
            alike[taken] = alike[:, taken] = False
        return cls(samples.shades[modes], samples.planes[modes])

    @classmethod
    def usual(cls, shades: FeatureRows, share: float) -> 'Materials':
        """Those that more than this share of some pixels show, on whatever plane."""
        found = cls.of(shades, np.zeros(len(shades), np.uint8))
        counts = (found.distances(sample := thin(shades, SAMPLES)) < 1.5).sum(axis=0)
        return cls(*(field[counts > share * len(sample)] for field in found))

    def distances(self, shades: FeatureRows, planes: Ids | None = None) -> Costs:
        """Squared, from each pixel to each material. It is under 1 if the pixel is of that one."""
        squares = np.einsum('...i,...i', shades, shades)[..., None] + (self.shades**2).sum(axis=1)
        apart = 0 if planes is None else OTHER_PLANE * (planes[..., None] != self.planes)
        return np.asarray(squares - 2 * shades @ self.shades.T + apart)

    def least(self, shades: FeatureRows) -> Costs:
        """The squared distance from each pixel to the nearest material."""
        return np.asarray(self.distances(shades).min(axis=-1, initial=np.inf))
