"""What other frames saw behind a thing, copied from their pixels."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    Colors,
    DepthImage,
    DisparityImage,
    Mask,
    Points,
    Pose,
    Raster,
    Scores,
    fast_kernel,
    thin,
)
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.smoothing import interpolated
from scene_graph_ros.sensors.frame import Frame

MARGIN = 0.04  # metres round a thing that another frame is not trusted in
RING = 20  # pixels round the hole, where another frame must agree with this one
LEAST_SHARE = 0.2  # of the hole; a smaller patch adds more seam than truth
THINNEST = 6  # pixels; half the width of the thinnest patch
UNLIKE = 9.0  # the mean difference of colour in the ring at which a frame is refused
BEYOND = 0.75  # a surface with less of the expected disparity was seen under or past another
SHADOW, TINT = 0.35, 0.06  # logs of the ratios of brightness and of hue that a shadow explains
DARK = 20  # added to each value, since a ratio of dark values means little


def recall(
    frame: Frame,
    hole: Mask,
    expected: DisparityImage,
    things: Sequence[Points],
    views: Sequence[KeptFrame],
    tries: int,
) -> tuple[ColorImage, DisparityImage, Mask]:
    """The frame's colour and disparity with parts of the hole filled in, and what is left of it.

    `expected` is a guess at the disparity behind the hole. Nothing is taken from where another
    frame shows one of the `things`, each of which is given as world points.
    """
    assert frame.color is not None and frame.world_T_camera is not None
    color, disparity, hole = frame.color.copy(), reciprocal(frame.depth), hole.copy()
    window = around(hole, 0, 2 * RING)
    left, camera = hole[window], frame.camera.cropped(window)
    rows, columns = thin(np.argwhere(left), 400).T
    rays = camera.unproject(reciprocal(expected[window].copy()))[rows, columns]
    targets, wanted = transform(frame.world_T_camera, rays), np.ones(len(rays), bool)
    offers = [(view.frame, _offer(view, targets, frame, things)) for view in views]
    for _ in range(min(tries, len(offers))):
        source, offer = offers.pop(int(np.argmax([one[wanted].sum() for _, one in offers])))
        if (offer[wanted] > 0).sum() < LEAST_SHARE * len(wanted):
            break
        seen, level = _warped(source, frame.world_T_camera, camera, things)
        ceiling = np.where(disparity[window] > 0, disparity[window] + NOISE, np.inf)
        level *= ~left | ((level > BEYOND * expected[window]) & (level < ceiling))
        _paste(seen, level, color[window], disparity[window], left)
        wanted = left[rows, columns]
    return color, disparity, hole


def exposure_gain(source: Frame, frame: Frame) -> Colors:
    """The gain of each channel that brings one frame to another's exposure, by what both show."""
    size = 80, 60
    camera, here = frame.camera.resized(*size), resized(np.asarray(frame.color), *size)
    there, level = _warped(source, np.asarray(frame.world_T_camera), camera, ())
    depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if (both := abs(level * depth - 1) < 0.1).sum() < 100:
        return np.ones(3, np.float32)
    return np.asarray(
        np.median((here[both] + np.float32(1)) / (there[both] + np.float32(1)), axis=0)
    )


def _offer(view: KeptFrame, targets: Points, frame: Frame, things: Sequence[Points]) -> Scores:
    """How well a view shows each of some world points: 0 if it does not."""
    source, eye = view.frame, np.asarray(view.frame.world_T_camera)
    points = transform(invert(eye), targets)
    pixels = np.rint(source.camera.project(np.maximum(points, (-1e3, -1e3, 1e-2))))
    inside = ((pixels >= 0) & (pixels < source.depth.shape[::-1])).all(axis=1) & (points[:, 2] > 0)
    if not inside.any():
        return np.zeros(len(targets))
    u, v = (pixels * inside[:, None]).astype(int).T
    clear = inside & (abs(source.depth[v, u] - points[:, 2]) < 0.25 * points[:, 2])
    clear &= ~silhouettes(source, things)[v, u]
    here, there = targets - np.asarray(frame.world_T_camera)[:3, 3], targets - eye[:3, 3]
    near, far = np.linalg.norm(here, axis=1), np.linalg.norm(there, axis=1)
    facing = ((here * there).sum(axis=1) / (near * far)).clip(0.05)
    return np.asarray(clear * facing * np.minimum(near / far, 1) * view.sharpness)


def silhouettes(frame: Frame, things: Sequence[Points], metres: float = MARGIN) -> Mask:
    """The convex hull of each thing's world points in a frame, with a margin."""
    covered, camera_T_world = (
        np.zeros(frame.depth.shape, 'u1'),
        invert(np.asarray(frame.world_T_camera)),
    )
    for thing in things:
        points = transform(camera_T_world, thing)
        if points[:, 2].max() > 0:
            pixels = frame.camera.project(np.maximum(points, (-1e3, -1e3, 0.05))).clip(-2e4, 2e4)
            hull = cv2.convexHull(pixels.astype(np.int32))
            margin = metres * frame.camera.fx / max(points[:, 2].mean(), 0.3)
            cv2.fillConvexPoly(covered, hull, (1,))
            cv2.polylines(covered, [hull], True, (1,), round(2 * margin) + 1)
    return covered.view(bool)


def _warped(
    source: Frame, world_T_camera: Pose, camera: Camera, things: Sequence[Points]
) -> tuple[ColorImage, DisparityImage]:
    """The source's colour and disparity as another camera sees them. Disparity is 0 in the gaps."""
    source_T_camera = invert(np.asarray(source.world_T_camera)) @ world_T_camera
    depth = source.depth * ~silhouettes(source, things)
    level: DisparityImage = np.zeros((camera.height, camera.width), np.float32)
    _splat(depth, source.camera.lens, invert(source_T_camera), camera.lens, level)
    level = cv2.medianBlur(cv2.morphologyEx(level, cv2.MORPH_CLOSE, np.ones((5, 5), 'u1')), 5)
    level = cv2.bilateralFilter(level, 7, float(NOISE), 3) * (level > 0)  # noise would bend lines
    points = cv2.transform(camera.unproject(reciprocal(level)), source_T_camera[:3])
    points[..., 2] = points[..., 2].clip(1e-2)
    places = source.camera.project(points).astype(np.float32)
    found = cv2.remap(depth, places, None, cv2.INTER_NEAREST)
    level *= abs(found - points[..., 2]) < 0.05 * points[..., 2]
    return cv2.remap(np.asarray(source.color), places, None, cv2.INTER_CUBIC), level


def _paste(
    seen: ColorImage,
    level: DisparityImage,
    color: ColorImage,
    disparity: DisparityImage,
    hole: Mask,
) -> None:
    """Copy a warped view into the hole and shrink that, if the view fits what is round it."""
    ring = grown(hole, RING) & ~hole & (level > 0)
    ring &= (disparity == 0) | (abs(level - disparity) < 0.15 * level)
    if ring.sum() < 10 * RING:
        return
    seen, level = _aligned(seen, level, color, ring)
    valid = grown(level > 0, -2)
    ring &= valid
    taken = hole & grown(grown(hole & valid, -THINNEST), THINNEST + 2) & valid
    if taken.sum() < LEAST_SHARE * hole.sum() or not (ring & grown(taken, RING)).any():
        return
    here, there = (image.astype(np.float32) + DARK for image in (color, seen))
    ratio = np.log(here / there)
    errors = abs(there * np.exp(_light(ratio, ring)) - here).mean(axis=2)
    if errors[ring & grown(taken, RING)].mean() < UNLIKE:
        gain = np.exp(interpolated(ratio, ring & (errors < 3 * UNLIKE), 2))
        there = _unshaded(there * gain, interpolated(here, ~hole, 2), taken)
        color[taken] = (there - DARK + 0.5).clip(0, 255)[taken]
        disparity[taken], hole[taken] = level[taken], False


def _light(ratio: Raster, ring: Mask) -> Raster:
    """The log gain from another view to this one, in which the thing's shadow has been lifted."""
    usual = np.median(ratio[ring], axis=0)
    return usual + interpolated(ratio[..., 1] - usual[1], ring, 3).clip(0, SHADOW)[..., None]


def _unshaded(there: Raster, lit: Raster, taken: Mask) -> Raster:
    """Lift the thing's shadow, which is a little darker than the `lit` level and of its hue."""
    lost = np.log(lit / interpolated(there, taken, 3))
    depth = lost.mean(axis=2)
    share = (2 - np.ptp(lost, axis=2) / TINT).clip(0, 1) * (2 - depth / SHADOW).clip(0, 1)
    return there * np.exp(share * depth.clip(0))[..., None]


def _aligned(
    seen: ColorImage, level: DisparityImage, color: ColorImage, ring: Mask
) -> tuple[ColorImage, DisparityImage]:
    """Shift a warped view onto the frame, since poses are seldom good to a pixel."""
    shift: Array = np.eye(2, 3, dtype=np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
    greys = [interpolated(seen[..., 1], level > 0), interpolated(color[..., 1], grown(ring, 0))]
    # Only edges count, since a shadow has been lifted in one image and not in the other.
    greys = [grey - cv2.blur(grey, (RING + 1, RING + 1)) for grey in greys]
    for step in (4, 2):
        scale = np.array([1, 1, step], np.float32)
        small = [cv2.resize(i, None, None, 1 / step, 1 / step, cv2.INTER_AREA) for i in greys]
        mask = cv2.resize(
            ring.view(np.uint8), small[0].shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        start = shift / scale
        with suppress(cv2.error):  # a plain surface gives it nothing to hold on to
            found = cv2.findTransformECC(
                small[0], small[1], start, cv2.MOTION_TRANSLATION, stop, mask, 3
            )[1]
            shift = found * scale if step * abs(found[:, 2]).max() < RING else shift
    size = level.shape[::-1]
    return cv2.warpAffine(seen, shift, size, flags=cv2.INTER_CUBIC), cv2.warpAffine(
        level, shift, size, flags=cv2.INTER_NEAREST
    )


@fast_kernel
def _splat(
    depth: DepthImage,
    lens: tuple[float, ...],
    m: Pose,
    view: tuple[float, ...],
    out: DisparityImage,
) -> None:
    """Draw every other pixel of a depth image as a square, keeping the largest disparity."""
    height, width = out.shape
    for row in range(0, depth.shape[0], 2):
        for column in range(0, depth.shape[1], 2):
            z = depth[row, column]
            x, y = z * (column - lens[2]) / lens[0], z * (row - lens[3]) / lens[1]
            ahead = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            if z == 0 or ahead < 0.1:
                continue
            u = view[0] * (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / ahead + view[2]
            v = view[1] * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / ahead + view[3]
            reach = min(max(z / ahead * view[0] / lens[0], 0.6), 4.0)
            for j in range(max(int(v - reach + 1), 0), min(int(v + reach + 1), height)):
                for i in range(max(int(u - reach + 1), 0), min(int(u + reach + 1), width)):
                    out[j, i] = max(out[j, i], 1 / ahead)
