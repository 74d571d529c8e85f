"""Rays through a room, which say what they meet with one thing in it and without that thing."""

import math

from numpy import float32 as f32
from numpy import uint32 as u32

from scene_graph_ros.geometry.arrays import Array, Ids, fast_kernel
from scene_graph_ros.research.training.shadows.triangles import Triangles

ABSENT, STAYS, GOES = range(3)  # a mesh's part in one view
Vector = tuple[f32, f32, f32]  # a tuple stays in registers, where an array would be allocated


@fast_kernel
def row(values: Array) -> Vector:
    return f32(values[0]), f32(values[1]), f32(values[2])


@fast_kernel
def plus(a: Vector, b: Vector, times: float | f32) -> Vector:
    """`a` plus so many `times` `b`."""
    return a[0] + f32(times) * b[0], a[1] + f32(times) * b[1], a[2] + f32(times) * b[2]


@fast_kernel
def scaled(a: Vector, times: float | f32) -> Vector:
    return a[0] * f32(times), a[1] * f32(times), a[2] * f32(times)


@fast_kernel
def product(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@fast_kernel
def dot(a: Vector, b: Vector) -> f32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@fast_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@fast_kernel
def unit(a: Vector) -> Vector:
    return scaled(a, f32(1) / f32(math.sqrt(dot(a, a) + f32(1e-30))))


@fast_kernel
def meet(room: Triangles, face: int, origin: Vector, ray: Vector) -> Vector:
    """How far along a ray a triangle's plane is, and the barycentric place (Möller, Trumbore)."""
    edges = room.edges[u32(face)]
    first, second, offset = row(edges[1]), row(edges[2]), plus(origin, row(edges[0]), -1)
    p, q = cross(ray, second), cross(offset, first)
    inverse = f32(1) / (dot(first, p) + f32(1e-20))
    return dot(second, q) * inverse, dot(offset, p) * inverse, dot(ray, q) * inverse


@fast_kernel
def trace(
    room: Triangles, parts: Ids, origin: Vector, ray: Vector, far: float, shadow: bool
) -> tuple[int, int]:
    """The nearest triangle that stays, and one that goes if that is nearer still; -1 for none.

    A `shadow` ray ends at any triangle that stays.
    """
    tiny, reach, gone_reach, staying, going = f32(1e-12), f32(far), f32(far), -1, -1
    inverse = f32(1) / (ray[0] + tiny), f32(1) / (ray[1] + tiny), f32(1) / (ray[2] + tiny)
    node = u32(0)
    while node < u32(len(room.links)):
        bounds, links = room.bounds[node], room.links[node]
        low = product(plus(row(bounds), origin, -1), inverse)
        high = product(plus((bounds[3], bounds[4], bounds[5]), origin, -1), inverse)
        enter = max(min(low[0], high[0]), min(low[1], high[1]), min(low[2], high[2]), f32(0))
        leave = min(max(low[0], high[0]), max(low[1], high[1]), max(low[2], high[2]), reach)
        if enter > leave:
            node = u32(links[0])
            continue
        node = u32(node + 1)
        for face in range(links[1], links[2]):
            t, u, v = meet(room, face, origin, ray)
            if f32(0) < t < reach and u >= f32(0) and v >= f32(0) and u + v <= f32(1):
                part = parts[room.owners[face]]
                if part == STAYS and shadow:
                    return face, -1
                if part == STAYS:
                    reach, staying = t, face
                elif part == GOES and t < gone_reach:
                    gone_reach, going = t, face
    return staying, going if gone_reach < reach else -1
