"""A path tracer with one bounce. Each ray serves twice: with the thing that goes, and without it.

So the two pictures have the same noise, and differ only by the thing, its shadow, its reflection
and the light that it throws back.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from scene_graph_ros.geometry.arrays import Array, Colors, Directions, Ids, Raster, fast_kernel
from scene_graph_ros.research.training.shadows.rays import (
    Vector,
    cross,
    dot,
    meet,
    plus,
    product,
    row,
    scaled,
    trace,
    unit,
)
from scene_graph_ros.research.training.shadows.triangles import Triangles

# The first channel of each sum over a pixel's samples. The last two have RGB with the thing, and
# then without it.
COVER, DISPARITY, NORMAL, ALBEDO, DIFFUSE, GLOSS, CHANNELS = 0, 1, 2, 5, 8, 14, 20
PERIOD = 4  # pixels; the pixels of each such square share out one sequence of samples
FAR, LIFT = 30.0, 0.002  # metres that a ray goes, and that it starts off its surface
NEAR_LAMP = 0.5  # square metres added to the squared distance from a lamp
CRANNY = 0.25  # metres; the light that has bounced more than once fades in a gap this narrow


class Views(NamedTuple):
    """Several views of one room, each with its own light and its own choice of the meshes."""

    cameras: Directions  # (V, 4, 3) the eye, the central ray, and the half width and half height
    ambient: Colors  # (V, 3) the light that has bounced more than once
    lamps: Array  # (V, L, 3, 3) each one's centre, its size and its RGB power
    parts: Ids  # (V, M) for each mesh, `ABSENT`, `STAYS` or `GOES`
    finishes: Array  # (V, M, 5) an RGB tint, the gloss and the roughness


def traced(room: Triangles, views: Views, side: int, samples: int) -> tuple[Raster, Ids]:
    """(V, 2, CHANNELS, side, side) means, and the mesh at each pixel or -1.

    The first layer is the thing that goes, and the second is all that stays.
    """
    sums = np.zeros((len(views.cameras), 2, CHANNELS, side, side), np.float32)
    ids = np.full(sums[:, :, 0].shape, -1, np.int32)
    _sample(room, views, samples, sums, ids)
    return sums / samples, ids


@fast_kernel
def _sample(room: Triangles, views: Views, samples: int, sums: Raster, ids: Ids) -> None:
    side = ids.shape[2]
    for view, v, u, sample in np.ndindex(len(ids), side, side, samples):
        camera, (dv, du, _) = views.cameras[view], _evenly(sample)
        ray = plus(row(camera[1]), row(camera[2]), 2 * (u + du) / side - 1)
        ray = plus(ray, row(camera[3]), 2 * (v + dv) / side - 1)
        staying, going = trace(room, views.parts[view], row(camera[0]), ray, FAR, False)
        for layer in range(2):
            if (face := staying if layer else going) >= 0:
                ids[view, layer, v, u] = room.owners[face]
                number = sample + samples * (v % PERIOD * PERIOD + u % PERIOD)
                _shade(room, views, view, face, ray, number, sums[view, layer, :, v, u])


@fast_kernel
def _evenly(number: int) -> Vector:
    """A low-discrepancy sequence in the unit cube (Roberts, 2018)."""
    x, y, z = 0.5 + 0.8191725134 * number, 0.5 + 0.6710436067 * number, 0.5 + 0.5497004779 * number
    return f32(x - int(x)), f32(y - int(y)), f32(z - int(z))


@fast_kernel
def _shade(
    room: Triangles, views: Views, view: int, face: int, ray: Vector, number: int, sums: Array
) -> None:
    """Add one sample of the light that a triangle sends back along a ray from the camera."""
    depth, point, normal, albedo = _surface(
        room, views, view, face, row(views.cameras[view, 0]), ray
    )
    sums[COVER] += 1
    sums[DISPARITY] += 1 / depth
    _add(sums, NORMAL, normal)
    _add(sums, ALBEDO, albedo)
    finish, facing = views.finishes[view, room.owners[face]], -dot(unit(ray), normal)
    gloss = finish[3] * (f32(1) + f32(6) * (f32(1) - facing) ** 3)  # about Fresnel's curve
    mirrored, rough = plus(unit(ray), normal, 2 * facing), finish[4]
    towards, shaded, lit = _lamplight(room, views, view, point, normal, number)
    highlight = gloss * math.exp((dot(towards, mirrored) - f32(1)) / rough) / (rough + f32(0.05))
    _add_both(sums, DIFFUSE, shaded, lit, 1)
    _add_both(sums, GLOSS, shaded, lit, highlight)
    x, y, _ = _evenly(number)
    up, turn = f32(2) * x - f32(1), f32(2 * math.pi) * y
    out = f32(math.sqrt(f32(1) - up * up))
    anywhere = out * f32(math.cos(turn)), out * f32(math.sin(turn)), up
    for glossy in range(2 if gloss > 0 else 1):
        onward = unit(plus(mirrored, anywhere, 2 * rough) if glossy else plus(normal, anywhere, 1))
        shaded, lit = _incoming(room, views, view, point, onward, 7 * number + 3)
        _add_both(sums, GLOSS if glossy else DIFFUSE, shaded, lit, gloss if glossy else f32(1))


@fast_kernel
def _add(sums: Array, channel: int, values: Vector) -> None:
    sums[channel] += values[0]
    sums[channel + 1] += values[1]
    sums[channel + 2] += values[2]


@fast_kernel
def _add_both(sums: Array, channel: int, shaded: Vector, lit: Vector, times: float | f32) -> None:
    _add(sums, channel, scaled(shaded, times))
    _add(sums, channel + 3, scaled(lit, times))


@fast_kernel
def _surface(
    room: Triangles, views: Views, view: int, face: int, origin: Vector, ray: Vector
) -> tuple[f32, Vector, Vector, Vector]:
    """Where a ray meets a triangle: how far along, a point just off it, its normal and albedo."""
    t, b, c = meet(room, face, origin, ray)
    a, normals, uv = f32(1) - b - c, room.normals[face], room.uv[face]
    normal = unit(plus(plus(scaled(row(normals[0]), a), row(normals[1]), b), row(normals[2]), c))
    flat = unit(cross(row(room.edges[face, 1]), row(room.edges[face, 2])))
    sign = f32(-1) if dot(flat, ray) > 0 else f32(1)
    first, side = room.textures[face, 0], room.textures[face, 1]
    across = math.floor(side * (a * uv[0, 0] + b * uv[1, 0] + c * uv[2, 0]))
    down = math.floor(-side * (a * uv[0, 1] + b * uv[1, 1] + c * uv[2, 1]))
    texel = scaled(row(room.texels[first + down % side * side + across % side]), 1 / 255)
    albedo = product(product(texel, texel), row(views.finishes[view, room.owners[face]]))
    albedo = min(albedo[0], f32(1)), min(albedo[1], f32(1)), min(albedo[2], f32(1))
    return t, plus(plus(origin, ray, t), flat, sign * f32(LIFT)), scaled(normal, sign), albedo


@fast_kernel
def _lamplight(
    room: Triangles, views: Views, view: int, point: Vector, normal: Vector, number: int
) -> tuple[Vector, Vector, Vector]:
    """The direction of a point on one lamp, and its light with the thing and without it."""
    count = views.lamps.shape[1]
    lamp, spot = views.lamps[view, number % count], _evenly(number // count)
    spot = product((spot[0] - f32(0.5), spot[1] - f32(0.5), spot[2] - f32(0.5)), row(lamp[1]))
    ray = plus(plus(row(lamp[0]), spot, 1), point, -1)
    strength = f32(count) * max(dot(unit(ray), normal), f32(0)) / (dot(ray, ray) + f32(NEAR_LAMP))
    staying, going = 0, -1
    if strength > 0:
        staying, going = trace(room, views.parts[view], point, ray, 1.0, True)
    lit = scaled(row(lamp[2]), strength if staying < 0 else f32(0))
    return unit(ray), scaled(lit, going < 0), lit


@fast_kernel
def _incoming(
    room: Triangles, views: Views, view: int, point: Vector, ray: Vector, number: int
) -> tuple[Vector, Vector]:
    """The light that comes back along a ray, with the thing and without it."""
    staying, going = trace(room, views.parts[view], point, ray, FAR, False)
    shaded = lit = f32(0), f32(0), f32(0)
    for layer in range(2):
        if (face := going if layer else staying) >= 0:
            t, there, normal, albedo = _surface(room, views, view, face, point, ray)
            ambient = scaled(row(views.ambient[view]), (t + f32(0.2 * CRANNY)) / (t + f32(CRANNY)))
            _, dimmed, full = _lamplight(room, views, view, there, normal, number)
            shaded = product(albedo, plus(ambient, dimmed, 1))
            lit = lit if layer else product(albedo, plus(ambient, full, 1))
    return shaded, lit
