"""Ask the goal node how to tidy the room, and wait until the mapper sees that it has been done."""

import sys
import time

import rclpy

from scene_graph_ros.srv import Progress, Tidy


def call(client, request):
    client.wait_for_service()
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future)
    return future.result() if future.result().success else sys.exit(future.result().message)


rclpy.init()
node = rclpy.create_node('tidy_up')
tidy = node.create_client(Tidy, '/scene_graph/tidy')
progress = node.create_client(Progress, '/scene_graph/progress')

plan = call(tidy, Tidy.Request())
for edit in plan.edits:
    print(f'{edit.subject} {edit.predicate} {edit.object}: {edit.reason}')
while remaining := call(progress, Progress.Request()).remaining:
    move, end = remaining[0], remaining[0].end.position
    print(f'Next, take {move.label} {move.id} to {end.x:.2f}, {end.y:.2f}, {end.z:.2f}')
    time.sleep(2)  # a robot would pick and place here
print('Tidy')
