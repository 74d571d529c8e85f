"""The map as a MoveIt planning scene. This needs `moveit_msgs`."""

import numpy as np
from moveit_msgs.msg import CollisionObject, ObjectColor, PlanningScene
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes.convert import box_pose, color_message, header_of
from scene_graph_ros.planning.scene_diffs import Diff, SceneFollower


def object_id(node_id: int) -> str:
    """A node's name in MoveIt. It has no label in it, since labels change."""
    return f'scene_graph_{node_id}'


def scene_message(graph: SceneGraph, diff: Diff) -> PlanningScene:
    """Always a diff, which leaves the robot, what it holds and other people's objects alone."""
    scene, header = PlanningScene(is_diff=True), header_of(graph)
    scene.robot_state.is_diff = True
    objects = scene.world.collision_objects
    for i in diff.removed:
        objects.append(
            CollisionObject(header=header, id=object_id(i), operation=CollisionObject.REMOVE)
        )
    for i, shapes in diff.added.items():
        node = graph.node(i)
        one = CollisionObject(
            header=header, id=object_id(i), pose=box_pose(node.solid), operation=CollisionObject.ADD
        )
        one.type.key = node.label
        for shape in shapes:
            centre = tuple(node.solid.local(np.array(shape.center)).tolist())
            sides = list(map(float, shape.size))
            one.primitives.append(SolidPrimitive(type=SolidPrimitive.BOX, dimensions=sides))
            one.primitive_poses.append(
                box_pose(Box(centre, shape.size, shape.yaw - node.solid.yaw))
            )
        objects.append(one)
        scene.object_colors.append(ObjectColor(id=one.id, color=color_message(node)))
    return scene


class ScenePublisher:
    """Sends what has changed, and everything when there is a new subscriber."""

    def __init__(self, node: Node) -> None:
        self._node, self._follower = node, SceneFollower()
        self._scenes = node.create_publisher(PlanningScene, 'planning_scene', 100)
        self._readers: set[tuple[int, ...]] = set()
        self._matched, self._graph = 0, SceneGraph()

    def publish(self, graph: SceneGraph) -> None:
        # A listed reader may not be matched yet, and a restart leaves the count as it was.
        matched = self._scenes.get_subscription_count()
        listed = self._node.get_subscriptions_info_by_topic(self._scenes.topic_name)
        readers = {tuple(info.endpoint_gid) for info in listed}
        newcomer = matched > self._matched or bool(readers - self._readers)
        self._matched, self._readers = matched, readers
        if matched and (newcomer or graph is not self._graph):
            self._graph, diff = graph, self._follower.update(graph)
            diff = diff._replace(added=self._follower.shapes) if newcomer else diff
            if diff.added or diff.removed:
                self._scenes.publish(scene_message(graph, diff))
