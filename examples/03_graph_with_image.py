"""Caption the camera image that each graph was stamped with, with message_filters and cv_bridge."""

import cv2
import message_filters
import rclpy
from cv_bridge import CvBridge
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage

from scene_graph_ros.msg import SceneGraph


def caption(graph, image):
    picture = CvBridge().compressed_imgmsg_to_cv2(image)
    labels = sorted({item.label for item in graph.nodes if item.confidence})
    for row, label in enumerate(labels, start=1):
        cv2.putText(picture, label, (8, 22 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 255, 0), 2)
    cv2.imwrite('captioned.png', picture)
    print('wrote captioned.png:', ', '.join(labels))


rclpy.init()
node, topic = rclpy.create_node('graph_with_image'), '/camera/color/image_raw/compressed'
inputs = [
    message_filters.Subscriber(node, SceneGraph, '/scene_graph/graph'),
    message_filters.Subscriber(node, CompressedImage, topic, qos_profile=qos_profile_sensor_data),
]
paired = message_filters.ApproximateTimeSynchronizer(inputs, queue_size=60, slop=0.05)
paired.registerCallback(caption)
rclpy.spin(node)
