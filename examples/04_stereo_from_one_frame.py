"""Build a layered depth image, hide the table, and draw both eyes. The frame is simulated."""

import numpy as np
from PIL import Image

import scene_graph_ros as sg
from scene_graph_ros.sim.rooms import make_room
from scene_graph_ros.sim.walk import walk

frame = next(walk(make_room(0)))
ldi = sg.build_ldi(frame, layers='objects').hide('table')

eyes = []
for offset in (-0.0315, 0.0315):
    source_T_eye = np.eye(4)
    source_T_eye[0, 3] = offset  # optical axes: x is to the right
    eyes.append(ldi.render(source_T_eye, frame.camera).color)
Image.fromarray(np.hstack(eyes)).save('stereo.png')
