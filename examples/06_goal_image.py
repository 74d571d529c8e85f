"""Map a simulated walk, then show one frame beside what it would be with a plant on the floor."""

import numpy as np
from PIL import Image

import scene_graph_ros as sg
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

frames, mapper = list(walk(make_room(0), frames=30)), sg.Mapper()
for frame in frames:
    mapper.add(frame)
goal = sg.imagine(mapper.graph(), ['add plant on floor'])

for frame in frames:
    try:
        image = sg.goal_image(frame, goal)
    except sg.OutOfView:
        continue
    Image.fromarray(np.hstack([frame.color, image.color])).save('goal.png')
    break
