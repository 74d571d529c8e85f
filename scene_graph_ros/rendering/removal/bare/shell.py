"""The floor, the walls and the ceiling as one frame would see them with nothing in the way."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Directions,
    DisparityImage,
    Ids,
    Mask,
    PlaneRows,
    Points,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import UP, invert, transform
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.keyframes import at_most
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.smoothing import without_specks
from scene_graph_ros.sensors.frame import Frame

PROUD = 0.07  # metres in front of a plane from which a pixel is a thing's
OPEN = 0.3  # of the image; a plane that the frame sees through for more does not bound the room
OVERRUN = 0.15  # metres by which a wall goes on past its box in the map
SMALLEST_WALL = 1.2  # square metres; a smaller one is more often the side of a cupboard
STOREY = 2.5  # metres from the camera, within which its own floor and ceiling are
DRIFTS = 0.2, 0.1, 0.05  # metres from a plane within which points are fitted, pass by pass
WELL_SEEN = 0.03  # of the image, to fit a plane's tilt to; a third of it will do for its distance
PARALLEL, SAME_TILT = 0.85, 0.99  # least cosines to a face's normal: of a point's, and of a fit's
HEADROOM = 0.5  # metres over the camera; walls that end lower were not seen to their tops
FARTHEST = 20  # metres; a plane that the whole frame meets further away is left out
GLANCE = 64  # pixels across, at which frames are compared


class Face(NamedTuple):
    """One plane of the room, and the nodes that lie in it if there is a map.

    The dot product of `plane` with a pixel's ray (x, y, 1) is its disparity there.
    """

    plane: PlaneRows
    nodes: Sequence[Node] = ()

    def is_a(self, label: str) -> bool:
        return any(node.is_a(label) for node in self.nodes)


class _Samples(NamedTuple):
    """Some measured pixels. The normals point away from the camera, as planes do."""

    rays: Points
    disparities: DisparityImage
    normals: Directions


class Shell(NamedTuple):
    """At each pixel, the disparity of the room and the index of its face; or 0 and -1.

    `levels` has each face's disparity, also where another face hides it.
    """

    faces: Sequence[Face]
    levels: DisparityImage
    disparity: DisparityImage
    numbers: Ids

    def standing_out(self, disparity: DisparityImage, metres: float) -> Mask:
        """The pixels that are in front of the room by more than this and their noise."""
        noise = np.copysign(NOISE / 2, metres, dtype=np.float32)
        return np.asarray(disparity > self.disparity * (1 + metres * disparity) + noise)


def faces_of(graph: SceneGraph, frame: Frame) -> list[Face]:
    """The camera's own floor and ceiling and the large walls between them, if it faces them."""
    world_T_camera = np.asarray(frame.world_T_camera)
    eye, camera_T_world = world_T_camera[:3, 3], invert(world_T_camera)
    near = [n for n in graph.nodes if n.box and n.kind.structural]
    near = [n for n in near if abs(n.solid.nearest(eye)[2] - eye[2]) < STOREY]
    near.sort(key=lambda node: -_area(node.solid))
    floors = [n for n in near if n.is_a('floor') and n.solid.center[2] < eye[2]]
    ceilings = [n for n in near if n.is_a('ceiling') and n.solid.center[2] > eye[2]]
    walls = [n for n in near if n.is_a('wall') and _area(n.solid) > SMALLEST_WALL]
    faces, up = list[Face](), camera_T_world[:3, 2]
    for node in *floors[:1], *ceilings[:1], *walls:
        box, corners = node.solid, transform(camera_T_world, node.solid.corners())
        for number, (plane, nodes) in enumerate(faces):
            if abs(corners @ plane - 1).max() < OVERRUN * np.linalg.norm(plane):
                faces[number] = Face(plane, [*nodes, node])
                break
        else:
            axis = int(np.argmin(box.size[:2])) if node.is_a('wall') else 2
            normal = box.placed(np.eye(3)[axis]) - box.center
            offset = normal @ (box.center - eye)
            if (distance := abs(offset) - box.size[axis] / 2) > PROUD:
                plane = camera_T_world[:3, :3] @ normal * np.sign(offset) / distance
                faces.append(Face(plane, [node]))
    # A ceiling that the map lacks would seem to be a thing in front of the walls.
    if not ceilings and (headroom := max([0, *(n.solid.top - eye[2] for n in walls)])) > HEADROOM:
        faces.append(Face(up / headroom))
    corners = frame.camera.resized(2, 2).unproject(np.ones((2, 2))).reshape(4, 3)
    corners[:, :2] += corners[:, :2] - corners[:, :2].mean(axis=0)  # from each quarter's middle
    return [face for face in faces if (corners @ face.plane).max() > 1 / FARTHEST]


def shell_of(frame: Frame, disparity: DisparityImage, faces: Sequence[Face]) -> Shell:
    """A wall goes on past its boxes in the map only where no other wall's box is in sight."""
    rays, measured = frame.camera.unproject(np.ones_like(disparity)), frame.depth > 0
    samples = _samples(frame, rays, disparity)
    levels, spans = np.zeros((len(faces) + 1, *disparity.shape), np.float32), dict[int, Mask]()
    for number, face in enumerate(faces, start=1):
        level = (rays @ _fitted(face, samples).astype(np.float32)).clip(0)
        # Where the frame sees through a wall, that has ended, and more of the room lies beyond it.
        through = without_specks((level > 1.1 * disparity) & measured, slack(level))
        # Nothing lies under a floor, though its depth is often wrong in a dark corner.
        kept = ~through | face.is_a('floor')
        if face.is_a('wall'):
            spans[number] = span = _span(frame, rays, level, face)
            kept = span | kept & (through.mean() < OPEN)
            through &= span
        levels[number] = level * (kept & (through.mean() < OPEN))
    walled = np.any([span & (levels[number] > 0) for number, span in spans.items()], axis=0)
    for number, span in spans.items():
        levels[number] *= span | ~walled
    return Shell(faces, levels[1:], levels.max(axis=0), levels.argmax(axis=0) - 1)


def room_in_view(graph: SceneGraph, frame: Frame) -> float:
    """Higher for a frame whose empty room will be recognisable, and that has things to hide.

    It is upright, looks across the floor into a corner, and shows much of what must be painted.
    """
    frame = at_most(frame, GLANCE)
    disparity, measured = reciprocal(frame.depth), frame.depth > 0
    shell = shell_of(frame, disparity, faces_of(graph, frame))
    things = shell.standing_out(disparity, PROUD) & (shell.numbers >= 0)
    bare = shell.standing_out(disparity, -PROUD) & ~things & (shell.numbers >= 0) & measured
    shown, hidden = (
        np.bincount(shell.numbers[one], minlength=len(shell.faces)) / one.size
        for one in (bare, things)
    )
    floor, wall = (np.array([f.is_a(one) for f in shell.faces], bool) for one in ('floor', 'wall'))
    *_, second, first = sorted([0, 0, *shown[wall]])
    guessed = (hidden**2 / (hidden + shown).clip(1e-6))[wall].sum()
    right, down = np.asarray(frame.world_T_camera)[2, :2]
    merits = (
        min((shown + hidden)[floor].sum(), 0.15) + 0.01,
        min(shown[floor].sum(), 0.08) + 0.04,
        min(first, 0.3) + 0.01,
        min(second, 0.15) + 0.1,
        min(hidden.sum(), 0.15) + 0.005,
        (1 - guessed) ** 8 * (1 - hidden.sum()),
        ((things | bare).sum() / max(int(measured.sum()), 1))
        ** 6,  # the map explains what it shows
        1000 ** (-down / max(np.hypot(right, down), 0.2) - 1),  # a rolled room is hard to read
    )
    return float(np.prod(merits))


def _area(box: Box) -> float:
    return box.volume / min(box.size)


def _samples(frame: Frame, rays: Points, disparity: DisparityImage) -> _Samples:
    some = thin(np.flatnonzero(frame.depth > 0), 2000)
    smooth = cv2.blur(disparity, (2 * slack(disparity) + 1,) * 2)
    down, across = (slope.ravel()[some] for slope in np.gradient(smooth))
    rays, levels = rays.reshape(-1, 3)[some], disparity.ravel()[some]
    a, b = across * frame.camera.fx, down * frame.camera.fy
    normals = np.column_stack([a, b, levels - a * rays[:, 0] - b * rays[:, 1]])
    return _Samples(
        rays, levels, normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)
    )


def _fitted(face: Face, samples: _Samples) -> PlaneRows:
    """A face's plane where the frame's points show it, since the pose may have drifted."""
    plane, (rays, disparities, normals) = face.plane, samples
    parallel = normals @ plane > PARALLEL * np.linalg.norm(plane)
    for drift in DRIFTS:
        ratios = rays @ plane / disparities
        near = parallel & (abs(ratios - 1) < drift * np.linalg.norm(plane))
        if near.sum() <= WELL_SEEN / 3 * len(near):
            # A floor that is out of sight is no higher than what is in sight.
            unseen = face.is_a('floor') and len(near) and drift == DRIFTS[0]
            return plane / max(np.quantile(ratios, 0.97), 1) if unseen else plane
        plane = plane / np.median(ratios[near])
        if near.sum() > WELL_SEEN * len(near):
            tilted = np.linalg.lstsq(rays[near], disparities[near], rcond=None)[0]
            alike = tilted @ plane > SAME_TILT * np.linalg.norm(tilted) * np.linalg.norm(plane)
            plane = tilted if alike else plane
    return plane


def _span(frame: Frame, rays: Points, level: DisparityImage, wall: Face) -> Mask:
    """The pixels at which a wall's plane is within one of its boxes, at any height."""
    world_T_camera, span = np.asarray(frame.world_T_camera), np.zeros(level.shape, bool)
    along = np.cross(UP, world_T_camera[:3, :3] @ wall.plane / np.linalg.norm(wall.plane))
    places = rays @ (along @ world_T_camera[:3, :3]).astype(np.float32) / level.clip(1e-6)
    for node in wall.nodes:
        ends = (node.solid.corners() - world_T_camera[:3, 3]) @ along
        span |= (ends.min() - OVERRUN < places) & (places < ends.max() + OVERRUN)
    return span & (level > 0)
