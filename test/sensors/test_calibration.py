from dataclasses import replace

import cv2
import numpy as np
import pytest
from recordings import assert_clean, decoded
from scenes import (
    CAMERA,
    RAW_DEPTH,
    ROOM,
    TIMES,
    assert_same,
    clean,
    frames,
    image,
    millimetres,
    pose_at,
    renderer,
    replayed,
    shot,
    swapped,
    without,
)

from scene_graph_ros import Camera, InputError
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sim.bag import (
    CAMERA_INFO,
    DEPTH,
    OPTICAL,
    info_message,
    make,
    messages,
    tf_message,
)
from scene_graph_ros.sim.walk import START


def with_info(timed=None, **fields):
    timed = timed or clean()
    rows = [(t, time, replace(m, **fields)) for t, time, m in timed if t == CAMERA_INFO]
    return swapped(CAMERA_INFO, rows, timed)


@pytest.mark.parametrize(
    'camera',
    [
        Camera(width=424, height=240, fx=210, fy=210, cx=215, cy=118),
        replace(CAMERA, fx=190, fy=190),
    ],
    ids=['other size', 'equal size'],
)
def test_depth_in_its_own_frame_is_registered_to_colour(camera):
    color_T_depth, own = pose((0.1, 0.02, 0), (0, 0.02, 0.01, 1)), 'camera_depth_optical_frame'
    rows = [('/tf_static', START, tf_message(START, OPTICAL, own, color_T_depth))]
    for time in TIMES:
        frame = shot(time, camera=camera, eye=pose_at(time) @ color_T_depth)
        depth = image(frame.stamp, '16UC1', millimetres(frame), own)
        rows.append(('/camera/depth/image_rect_raw', frame.stamp, depth))
        rows.append(('/camera/depth/camera_info', frame.stamp, info_message(0, own, camera)))
    assert_same(replayed(swapped(DEPTH, rows)).graph)


@pytest.mark.parametrize(
    ('model', 'd'), [('plumb_bob', [-0.25, 0.09, 0.004, 0, 0]), ('equidistant', [0.05, 0, 0, 0])]
)
def test_distorted_images_are_rectified(model, d):
    pixels = np.dstack(np.meshgrid(np.arange(320.0), np.arange(240.0))).reshape(-1, 1, 2)
    undo = cv2.undistortPoints if model == 'plumb_bob' else cv2.fisheye.undistortPoints
    rays = np.insert(undo(pixels, CAMERA.matrix, np.array(d)).reshape(240, 320, 2), 2, 1, axis=2)
    bent = []
    for frame in frames():
        eye = frame.world_T_camera
        view = renderer(ROOM).cast(eye[:3, 3], rays @ eye[:3, :3].T)
        bent.append(replace(frame, color=view.color, depth=view.depth))
    timed = with_info(list(messages(bent)), distortion_model=model, d=np.array(d))
    assert_same(replayed(timed).graph)


@pytest.mark.parametrize(
    ('d', 'wanted'), [([0.1, 0.2, 0, 0, 0.3, 0.4, 0, 0], (0.1, 0.2, 0.3, 0.4)), ([0.0] * 8, ())]
)
def test_orbbecs_eight_fisheye_coefficients_are_in_the_rational_models_order(d, wanted):
    info = replace(info_message(0, OPTICAL, CAMERA), distortion_model='equidistant', d=np.array(d))
    lens = Lens.of(info, CAMERA_INFO, (240, 320), rectified=False)
    assert lens == Lens(CAMERA, wanted, fisheye=bool(wanted))


def test_binning_and_a_region_of_interest_are_applied():
    full = CAMERA.resized(640, 480)
    full = replace(full, width=1000, height=800, cx=full.cx + 200, cy=full.cy + 100)
    roi = make('sensor_msgs/msg/RegionOfInterest', 200, 100, 480, 640, True)
    info = replace(info_message(START, OPTICAL, full), binning_x=2, binning_y=2, roi=roi)
    assert_clean(decoded(swapped(CAMERA_INFO, [(CAMERA_INFO, START, info)]))[0])


@pytest.mark.parametrize(('arrival', 'stamp'), [(0, START), (3.7, START + 3.7), (1, 0)])
def test_camera_info_may_come_once_late_or_with_another_stamp(arrival, stamp):
    row = CAMERA_INFO, START + arrival, info_message(stamp, OPTICAL, CAMERA)
    assert_clean(decoded(swapped(CAMERA_INFO, [row]))[0])


@pytest.mark.parametrize('zeros', [True, False], ids=['all zeros', 'absent'])
def test_no_calibration_names_the_topic_and_the_option_that_then_works(zeros):
    timed = with_info(k=np.zeros(9), p=np.zeros(12)) if zeros else without(clean(), CAMERA_INFO)
    topic = CAMERA_INFO if zeros else RAW_DEPTH.replace('image_raw', 'camera_info')
    with pytest.raises(InputError, match=rf'{topic}.*input\.intrinsics'):
        decoded(timed)
    assert_clean(decoded(timed, intrinsics='230,230,159.5,119.5')[0])
