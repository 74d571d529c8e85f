"""Plain furniture made of blocks and turned parts, for the classes that have few models."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np
import trimesh

from scene_graph_ros.catalogue.models import Mesh, load_mesh
from scene_graph_ros.geometry.arrays import Faces, Points

_Rng = np.random.Generator
_Parts = Iterator[Any]
WHITE = dict.fromkeys(('sink', 'bathtub'), (240, 240, 238))


def _block(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Any:
    return trimesh.creation.box(bounds=np.transpose([sorted(x), sorted(y), sorted(z)]))


def _turned(*profile: tuple[float, float]) -> Any:
    """From radii and heights."""
    return trimesh.creation.revolve(np.array(profile), sections=16)


def _legs(rng: _Rng, height: float) -> _Parts:
    out, thick = rng.uniform(0.38, 0.5), rng.uniform(0.04, 0.1)
    for x, y in product((-1, 1), repeat=2):
        yield _block((x * out, x * (out - thick)), (y * out, y * (out - thick)), (0, height))


def _table(rng: _Rng) -> _Parts:
    under, round_ = rng.uniform(0.85, 0.96), rng.random() < 0.25
    if round_:
        yield _turned((0, under), (0.5, under), (0.5, 1), (0, 1))
        yield _turned((rng.uniform(0.15, 0.35), 0), (0.05, 0.06), (0.05, under))
    else:
        yield _block((-0.5, 0.5), (-0.5, 0.5), (under, 1))
        yield from _legs(rng, under)


def _desk(rng: _Rng) -> _Parts:
    yield _block((-0.5, 0.5), (-0.5, 0.5), (rng.uniform(0.82, 0.96), 1))
    yield _block((-0.5, -0.46), (-0.5, 0.5), (rng.uniform(0, 0.8), 1))
    for side in (-0.5, 0.5):
        yield _block((-0.5, 0.5), (side, side * rng.choice([0.94, 0.4])), (0, 1))


def _carcass(rng: _Rng, boards: int, shut: float) -> _Parts:
    """On a plinth or on feet, with the share `shut` of its compartments behind doors."""
    feet = rng.uniform(0.05, 0.3) / boards * (rng.random() < 0.4)
    levels, cuts = np.linspace(feet, 0.96, boards + 1), np.linspace(-0.5, 0.47, rng.integers(2, 5))
    yield from _legs(rng, feet + 0.01)
    yield from (_block((-0.5, 0.5), (-0.5, 0.5), (z, z + 0.04)) for z in levels)
    yield from (_block((-0.5, 0.5), (y, y + 0.03), (feet, 1)) for y in cuts)
    yield _block((-0.5, -0.46), (-0.5, 0.5), (feet, 1))
    for across, up in product(pairwise(cuts), pairwise(levels)):
        if rng.random() < shut:
            yield _block((0.45, 0.5), across, up)


def _vessel(rng: _Rng) -> _Parts:
    rim, foot = rng.uniform(0.42, 0.5), rng.uniform(0.33, 0.5)
    if rng.random() < 0.25:
        yield _block((-0.5, 0.5), (-0.5, 0.5), (0, 1))
    else:
        inside = (
            [(0, 1)] if rng.random() < 0.4 else [(rim - 0.03, 1), (foot - 0.03, 0.05), (0, 0.05)]
        )
        yield _turned((foot, 0), (rim, rng.uniform(0.85, 1)), *inside)


def _lamp(rng: _Rng, shade: float) -> _Parts:
    stem, brim = rng.uniform(0.03, 0.03 + shade / 2), 1 - shade * rng.uniform(0.7, 1.4)
    yield _turned((rng.uniform(0.2, 0.45), 0), (stem, rng.uniform(0.02, 0.1)), (0.03, brim + 0.05))
    yield _turned((0.5, brim), (rng.uniform(0.15, 0.5), 1))


def _stove(rng: _Rng) -> _Parts:
    hob = rng.uniform(0.8, 1)
    yield _block((-0.5, 0.45), (-0.5, 0.5), (0, hob))
    yield _block((-0.5, -0.4), (-0.5, 0.5), (hob - 0.01, 1))
    yield _block((0.45, 0.5), (-0.4, 0.4), (0.7 * hob, 0.74 * hob))


def _toilet(rng: _Rng) -> _Parts:
    seat, tank = rng.uniform(0.45, 0.6), rng.uniform(-0.3, -0.15)
    bowl = _turned(
        (0.3, 0), (0.28, seat / 2), (0.5, seat), (0.3, seat), (0, rng.uniform(0.6, 1) * seat)
    )
    yield bowl.apply_scale((0.7, 0.9, 1)).apply_translation((0.15, 0, 0))
    yield _block((-0.5, tank), (-0.5, 0.5), (rng.uniform(0, seat), 1))


def _basin(bottom: float, rim: float) -> _Parts:
    yield _block((-0.5, 0.5), (-0.5, 0.5), (0, bottom))
    for side in (-0.5, 0.5):
        yield _block((side, side * 0.8), (-0.5, 0.5), (bottom, rim))
        yield _block((-0.5, 0.5), (side, side * 0.88), (bottom, rim))
    yield _block((-0.48, -0.25), (-0.02, 0.02), (rim, 1))  # the tap


def _door(rng: _Rng) -> _Parts:
    yield _block((-0.3, 0.3), (-0.5, 0.5), (0, 1))
    yield _block((-0.5, 0.5), (0.3, 0.44), (handle := rng.uniform(0.46, 0.52), handle + 0.012))


MAKERS: dict[str, Callable[[_Rng], _Parts]] = {
    **dict.fromkeys(('table', 'coffee table'), _table),
    **dict.fromkeys(('trash can', 'pot', 'basket'), _vessel),
    'desk': _desk,
    'stand': lambda rng: _carcass(rng, int(rng.integers(1, 3)), 0.3),
    'shelf': lambda rng: _carcass(rng, int(rng.integers(3, 6)), 0),
    'dresser': lambda rng: _carcass(rng, 3, 1),
    'table lamp': lambda rng: _lamp(rng, 0.4),
    'lamp': lambda rng: _lamp(rng, 0.16),
    'stove': _stove,
    'toilet': _toilet,
}
FITTINGS: dict[
    str, Callable[[_Rng], _Parts]
] = {  # for whole buildings; no network learns from them
    'sink': lambda rng: _basin(rng.uniform(0.7, 0.8), 0.93),
    'bathtub': lambda rng: _basin(rng.uniform(0.15, 0.25), 0.92),
    'counter': lambda rng: _carcass(rng, 2, 1),
    'door': _door,
}


def made(label: str, seed: int) -> tuple[Points, Faces]:
    """The vertices and faces of one of `MAKERS`: a metre each way, facing +x, standing on z = 0."""
    mesh = trimesh.util.concatenate(list((MAKERS | FITTINGS)[label](np.random.default_rng(seed))))
    return np.asarray(mesh.vertices), np.asarray(mesh.faces)


def model(name: str) -> Mesh:
    """A model of the catalogue, or for a name such as `toilet:7`, a plain one made by that seed."""
    label, plain, seed = name.partition(':')
    if not plain:
        return load_mesh(name)
    rng = np.random.default_rng(int(seed))
    paint = rng.uniform(20, 230) * rng.uniform((1, 0.7, 0.5), 1.1)
    return Mesh.painted(*made(label, int(seed)), WHITE.get(label, paint))
