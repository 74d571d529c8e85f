"""LDIs and the eyes' images as ROS messages."""

import array
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from scene_graph_ros import msg
from scene_graph_ros.geometry.arrays import Raster
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.nodes.convert import pose_message, pose_of, time_message
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.packing import Packed, pack, unpack
from scene_graph_ros.sensors.messages.common import stamp_of


def ldi_message(ldi: Ldi, frame_id: str) -> msg.LayeredDepthImage:
    layers = [[array.array('B', part) for part in layer] for layer in pack(ldi)]
    return msg.LayeredDepthImage(
        header=Header(stamp=time_message(ldi.stamp), frame_id=frame_id),
        pose=pose_message(np.eye(4) if ldi.world_T_camera is None else ldi.world_T_camera),
        width=int(ldi.camera.width),
        height=int(ldi.camera.height),
        **dict(zip(('fx', 'fy', 'cx', 'cy'), ldi.camera.lens, strict=True)),
        margin=ldi.margin,
        measured=ldi.measured,
        layers=[msg.LdiLayer(color=color, geometry=geometry) for color, geometry in layers],
        object_ids=list(ldi.labels),
        object_labels=list(ldi.labels.values()),
    )


def ldi_of(message: msg.LayeredDepthImage) -> Ldi:
    """The LDI that a message holds, ready to render."""
    camera = Camera(**{name: getattr(message, name) for name in Camera.__dataclass_fields__})
    layers = [Packed(bytes(layer.color), bytes(layer.geometry)) for layer in message.layers]
    return replace(
        unpack(layers, camera, message.margin),
        labels=dict(zip(message.object_ids, message.object_labels, strict=False)),
        world_T_camera=pose_of(message.pose, "the LDI's pose"),
        stamp=stamp_of(message),
        measured=message.measured,
    )


def image_message(header: Header, pixels: Raster, encoding: str = 'rgb8') -> Image:
    (height, width), data = pixels.shape[:2], array.array('B')
    data.frombytes(pixels.reshape(-1).view(np.uint8).data)
    return Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        step=len(data) // height,
        data=data,
    )


def info_message(header: Header, camera: Camera) -> CameraInfo:
    k = camera.matrix
    return CameraInfo(
        header=header,
        height=camera.height,
        width=camera.width,
        distortion_model='plumb_bob',
        d=[0.0] * 5,
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([k, np.zeros(3)]).ravel(),
    )
