"""The map's objects as 3D detections. This needs `vision_msgs`."""

from rclpy.node import Node
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesisWithPose

from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert import box_pose, header_of, vector_message


def detections_message(graph: SceneGraph) -> Detection3DArray:
    """One detection for each object. Floors, walls and ceilings are left out."""
    header, found = header_of(graph), []
    for node in graph.nodes:
        if node.box and not node.kind.structural:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id = node.label
            result.hypothesis.score = float(node.confidence or 0)
            result.pose.pose = box_pose(node.box)
            box = BoundingBox3D(center=result.pose.pose, size=vector_message(node.box.size))
            found.append(Detection3D(header=header, id=str(node.id), results=[result], bbox=box))
    return Detection3DArray(header=header, detections=found)


class DetectionPublisher:
    def __init__(self, node: Node) -> None:
        self._detections = node.create_publisher(Detection3DArray, 'detections_3d', LATCHED)
        self._graph: SceneGraph | None = None

    def publish(self, graph: SceneGraph) -> None:
        if self._detections.get_subscription_count() and graph is not self._graph:
            self._graph = graph
            self._detections.publish(detections_message(graph))
