"""The small simulated room at two visits, between which a box, a vase and a bin have changed."""

from dataclasses import replace

import numpy as np
from scenes import BOX, ROOM, SOFA, TABLE, item

from scene_graph_ros.geometry.poses import yaw_pose

ODOM_T_MAP = yaw_pose((3, -2, 0.4), 2.1)
PLANT, CHAIR = item(11, 'plant_1', 0.6, 0.5), item(12, 'chair_1', 1.2, 3.3, yaw=-1)
BIN = item(14, 'trash_can_0', 2.6, 2.2)
SHIFTED_BOX = replace(BOX, box=BOX.box.moved(np.array([-0.3, -0.75, 0])))
BEFORE = replace(ROOM, items=(*ROOM.items, PLANT, CHAIR))
AFTER = replace(ROOM, items=(SOFA, TABLE, SHIFTED_BOX, PLANT, CHAIR, BIN))


def in_odom(frames):
    return [replace(f, world_T_camera=ODOM_T_MAP @ f.world_T_camera) for f in frames]
