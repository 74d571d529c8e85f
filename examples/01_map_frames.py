"""Map frames from Python, and ask the graph a question. The frames here are simulated."""

import scene_graph_ros as sg
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

mapper = sg.Mapper()
for shot in walk(make_room(0), frames=30):
    mapper.add(
        sg.Frame(
            color=shot.color,  # (H, W, 3) uint8 RGB
            depth=shot.depth,  # (H, W) float32 metres
            camera=shot.camera,
            world_T_camera=shot.world_T_camera,
            stamp=shot.stamp,
        )
    )

graph = mapper.graph()
for node in graph.find('', 'standing on', 'floor'):
    print(node.id, node.label, 'is on the floor at {:.2f}, {:.2f}'.format(*node.box.center))
graph.save('graph.json')
