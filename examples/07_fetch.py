"""From "fetch the cup" to a goal for Nav2 and a planning scene for MoveIt.

With the mapper running:  python 07_fetch.py fetch the cup
"""

import sys
import time

import rclpy
from geometry_msgs.msg import PoseStamped
from moveit_msgs.msg import PlanningScene

from scene_graph_ros.srv import Approach, Search


def call(kind, name, **request):
    client = node.create_client(kind, f'/scene_graph/{name}')
    if not client.wait_for_service(30):
        sys.exit('Start the mapper first')
    future = client.call_async(kind.Request(**request))
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def wait(condition, seconds):
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        rclpy.spin_once(node, timeout_sec=0.1)
    return condition()


rclpy.init()
node, scenes = rclpy.create_node('fetch'), []
to_nav2 = node.create_publisher(PoseStamped, '/goal_pose', 1)
to_moveit = node.create_publisher(PlanningScene, '/planning_scene', 1)

found = call(Search, 'search', text=' '.join(sys.argv[1:]).removeprefix('fetch ') or 'the cup')
print(found.message)
for thing in found.nodes:  # the best match that the robot can get to
    approach = call(Approach, 'approach', target=str(thing.id))
    print(approach.message)
    if approach.success:
        break
else:
    sys.exit('There is nothing to fetch')

# A new subscriber's first message is the whole scene.
node.create_subscription(PlanningScene, '/scene_graph/planning_scene', scenes.append, 10)
if not wait(lambda: scenes, 120):
    sys.exit('No planning scene came; the mapper needs moveit_msgs too')
goal, name = approach.poses[0], f'scene_graph_{thing.id}'
for publisher, message in (to_nav2, goal), (to_moveit, scenes[0]):
    if not wait(publisher.get_subscription_count, 3):
        print(f'Nothing listens on {publisher.topic_name}')
    publisher.publish(message)
    publisher.wait_for_all_acked(rclpy.duration.Duration(seconds=3))
others = len(scenes[0].world.collision_objects) - 1
print(f'Drive to {goal.pose.position.x:.2f}, {goal.pose.position.y:.2f}')
print(f'Then pick {name}, among {others} obstacles')
