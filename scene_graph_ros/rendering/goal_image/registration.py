"""A frame's pose, refined against the map, so that a new thing meets its support to a pixel."""

import math
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import DisparityImage, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.surfaces import nudged
from scene_graph_ros.rendering.goal_image.composite import points_round
from scene_graph_ros.rendering.removal.alignment import SUNKEN, facing_up, height_over_ground
from scene_graph_ros.sensors.frame import Frame

NEAR, MOST_POINTS = 4.0, 40_000  # metres from the camera to the nodes that are used; their points
REACHES = 0.025, 0.012, 0.006, 0.005  # metres off a surface at which a point fades, in each step
FOOT = 0.1  # metres beside a box, within which its support is looked for
NOISE, FEWEST = 0.015, 30  # metres, and points
PULL = 10.0  # towards the recorded pose, as so many points; a bare wall leaves a direction free


def rise_to_ground(frame: Frame, disparity: DisparityImage, box: Box) -> float:
    """How far above a box's bottom a frame shows the level surface round it.

    It is 0 if there is none, or if it is so near that only noise parts them.
    """
    wide = box.widened(FOOT)
    if (found := points_round(frame, wide, disparity)) is None:
        return 0.0
    points = found[1].reshape(-1, 3)
    level = facing_up(found[1]) & wide.spanning(box.bottom - 1, box.top + 1).contains(points)
    heights = height_over_ground(points, level, box, SUNKEN)
    if heights is None or (ground := level & (abs(heights) < NOISE)).sum() < FEWEST:
        return 0.0
    rises = points[ground, 2] - box.bottom
    return float(np.median(rises)) if (abs(rises) < NOISE).mean() < 0.2 else 0.0


def registered(frame: Frame, graph: SceneGraph) -> Frame:
    """Point-to-plane ICP that pairs by projection, which is finer and quicker than a search.

    It corrects a few centimetres at most. A graph with no points leaves the pose as it is.
    """
    eye = np.asarray(frame.world_T_camera)[:3, 3]
    clouds = [
        node.points
        for node in graph.nodes
        if node.points is not None and node.box and math.dist(node.box.nearest(eye), eye) < NEAR
    ]
    if not clouds:
        return frame
    surface = Surface.of(frame.depth, frame.camera)
    camera_T_world = invert(np.asarray(frame.world_T_camera))
    mapped, total = thin(np.vstack(clouds), MOST_POINTS), np.zeros(6)
    for reach in REACHES:
        points = transform(camera_T_world, mapped)
        pixels = np.rint(surface.camera.project(np.maximum(points, (-1e3, -1e3, 0.1))))
        inside = ((pixels >= 0) & (pixels < surface.depth.shape[::-1])).all(axis=1)
        mapped, points, (u, v) = mapped[inside], points[inside], pixels[inside].astype(int).T
        normals, offsets = surface.normals[v, u], surface.points[v, u] - points
        near = np.linalg.norm(offsets, axis=1) < 8 * reach
        points, normals = points[near], normals[near]
        errors = np.einsum('ij,ij->i', offsets[near], normals)
        jacobian = np.hstack([normals, np.cross(points, normals)])
        weighted = jacobian.T / (1 + (errors / reach) ** 2) ** 2
        step = np.linalg.solve(
            weighted @ jacobian + PULL * np.eye(6), weighted @ errors - PULL * total
        )
        camera_T_world, total = nudged(camera_T_world, step, np.zeros(3)), total + step
    return replace(frame, world_T_camera=invert(camera_T_world))
