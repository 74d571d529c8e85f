"""Finding one camera's topics among all that a bag or a network has."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, SetupError, unknown
from scene_graph_ros.sensors.messages.common import (
    CLOUD,
    COMPRESSED,
    DETECTIONS,
    IMAGE,
    INFO,
    ODOMETRY,
    POSES,
    TF,
)
from scene_graph_ros.sensors.messages.images import DEPTH_ENCODINGS

_TRANSPORT = re.compile(r'/(compressed(Depth)?|zstd)$')
_VIDEO = re.compile(r'/(theora|ffmpeg|h26[45]|foxglove|svtav1)$')  # transports that are not read
_MODALITY = re.compile(r'depth|colou?r|rgb(?!_?d)')
_NOT_A_PICTURE = re.compile(
    r'(^|/)scene_graph/|mask|label|semantic|segment|dispar|confidence|debug|thermal|normal'
)
_NOT_A_SENSOR = re.compile(r'(^|/)(scene_graph|rtabmap|octomap)|costmap|(^|/|_)map(_|$)|voxel')
_GENERIC = re.compile(
    r'((un)?aligned|depth|colou?r|rgb|to|registered|image|raw|rect|mono|points|cloud|point|body'
    r'|filtered|\d|hw|sw|_)*'
)
_OTHER_VIEW = re.compile(r'depth_to_(infra|ir|left|right|fisheye)\w*')
_NOT_DEPTH = re.compile(r'(^|/|_)(ir|infra\w*|intensity|signal|reflec\w*|nearir|noise)(/|_|$)')
_STEREO_DEPTH = re.compile(r'/stereo/image_(raw|rect)')  # OAK's name for it
_NOT_THE_ROBOT = re.compile(r'goal|initial|target|setpoint|waypoint|marker|object|tag|scene_graph')
_BETTER_ODOMETRY = re.compile(r'slam|lio|vio|visual|icp|filtered|mapp')


@dataclass(frozen=True)
class Selection:
    """The topics to read. A name is empty where there is none."""

    depth: str = ''
    color: str = ''
    cloud: str = ''
    masks: str = ''
    infos: tuple[str, ...] = ()
    tfs: tuple[str, ...] = ()
    poses: tuple[str, ...] = ()
    detections: str = ''

    @property
    def main(self) -> str:
        """The topic that has one message for each scan."""
        return self.depth or self.cloud or self.color

    def __iter__(self) -> Iterator[str]:
        return iter((*self.roles.values(), *self.infos, *self.tfs, *self.poses))

    @property
    def roles(self) -> dict[str, str]:
        roles = {
            'depth': self.depth,
            'colour': self.color,
            'cloud': self.cloud,
            'masks': self.masks,
            'detections': self.detections,
        }
        return {role: topic for role, topic in roles.items() if topic}

    def __str__(self) -> str:
        return ', '.join(f'{role} {topic}' for role, topic in self.roles.items())


def select(
    types: Mapping[str, str],
    config: InputConfig,
    encodings: Mapping[str, str] = {},
    depthless: bool = False,
) -> Selection:
    """Choose one sensor's topics, given the type of every topic.

    `encodings`, where known, overrule what a topic's name suggests. With `depthless`, a colour
    topic alone is accepted if there is no depth or cloud.
    """
    images = [topic for topic, kind in types.items() if kind in (IMAGE, COMPRESSED)]
    clouds = [topic for topic, kind in types.items() if kind == CLOUD]
    infos = [topic for topic, kind in types.items() if kind == INFO]
    refused = depthless and config.depth.lower() == 'none'
    masks, depth = (
        _named(name, images, 'image') for name in (config.masks, '' if refused else config.depth)
    )
    cloud = _named(config.cloud, clouds, 'cloud')
    pictures = [
        t
        for t in images
        if t != masks and not (_NOT_A_PICTURE.search(t.lower()) or _VIDEO.search(t))
    ]
    if not depth and not cloud and not refused:
        sensors = _matching([t for t in clouds if not _NOT_A_SENSOR.search(t)], config.camera)
        calibrated = infos if sensors and not config.intrinsics else None
        depth = _only_camera(_depths(_matching(pictures, config.camera), encodings, calibrated))
        cloud = '' if depth else _only_camera(sensors)
    colors = [
        t for t in pictures if _base(t) != _base(depth) and not _is_depth(t, encodings.get(t))
    ]
    color = ''
    if depthless and not depth and not cloud and config.color.lower() != 'none':
        color = _named(config.color, images, 'image') or _only_camera(
            _matching(colors, config.camera)
        )
    if not depth and not cloud and not color:
        found = ', '.join(sorted(images + clouds)) or 'no images'
        matching = f' that matches {config.camera!r}' if config.camera else ''
        raise SetupError(
            f'no depth image or point cloud{matching} (found {found}); record or start the '
            "camera's depth topic, or name it with input.depth or input.cloud"
        )
    tfs = _tf_topics(
        [topic for topic, kind in types.items() if kind == TF], depth or cloud or color
    )
    poses = _pose_topics(types, config.pose, depth or cloud or color)
    if cloud and not depth and config.detections:
        raise SetupError('input.detections needs a depth image, and there is only a point cloud')
    if cloud and not depth:
        return Selection(cloud=cloud, masks=masks, tfs=tfs, poses=poses)
    if depth and config.color.lower() != 'none':
        color = _named(config.color, images, 'image') or _color_for(depth, colors)
    named = [_named(name, infos, 'CameraInfo') for name in (config.camera_info, config.color_info)]
    related = [t for t in infos if t in named or any(kinship(t, image) for image in (depth, color))]
    boxes = _named(
        config.detections, [t for t in types if types[t] == DETECTIONS], 'Detection2DArray'
    )
    return Selection(depth, color, '', masks, tuple(sorted(related or infos)), tfs, poses, boxes)


def kinship(a: str, b: str) -> int:
    """How many leading parts two topic names share."""
    pairs = zip(a.strip('/').split('/'), b.strip('/').split('/'), strict=False)
    return next((i for i, (x, y) in enumerate(pairs) if x != y), a.strip('/').count('/'))


def info_topic_of(image: str) -> str:
    """Where image_transport puts an image's CameraInfo."""
    return _base(image).rpartition('/')[0] + '/camera_info'


def _named(name: str, topics: list[str], kind: str) -> str:
    if not name:
        return ''
    for spelling in (name, '/' + name, name.lstrip('/')):
        for suffix in ('', '/compressedDepth', '/compressed', '/zstd'):
            if spelling + suffix in topics:
                return spelling + suffix
    if not topics:
        raise InputError(f'there is no {kind} topic at all, so no {name}; start or record it')
    raise InputError(unknown(f'{kind} topic', name, topics))


def _modality(topic: str) -> str:
    """'depth', a word for colour, or empty, from the last part of the name that has one.

    Within that part the first word counts, so `depth_to_rgb` is depth.
    """
    parts = reversed(_base(topic).lower().split('/'))
    return next((found[0] for part in parts if (found := _MODALITY.search(part))), '')


def _is_depth(topic: str, encoding: str | None) -> bool:
    if modality := _modality(topic):
        return modality == 'depth'
    unnamed = not _NOT_DEPTH.search(topic.lower())
    return unnamed and (encoding or '').lower().startswith(DEPTH_ENCODINGS)


def _depths(topics: list[str], encodings: Mapping[str, str], infos: list[str] | None) -> list[str]:
    """The depth topics.

    If `infos` is given, a topic without "depth" in its name must have a CameraInfo there. That
    leaves out a lidar's range images, which have none.
    """
    found = [t for t in topics if _is_depth(t, encodings.get(t))]
    found = found or [t for t in topics if t not in encodings and _STEREO_DEPTH.search(t)]
    return [t for t in found if infos is None or _modality(t) or info_topic_of(t) in infos]


def _base(topic: str) -> str:
    """The topic without its image_transport suffix."""
    return _TRANSPORT.sub('', topic)


def _matching(topics: list[str], camera: str) -> list[str]:
    """The topics whose names contain `camera`. An exact match excludes the partial ones."""
    return [t for t in topics if _base(t) == camera] or [t for t in topics if camera in t]


def _identity(topic: str) -> frozenset[str]:
    """The parts of a name that tell one camera from another."""
    parts = _OTHER_VIEW.sub('depth', _base(topic).lower()).split('/')
    return frozenset(
        part
        for part in parts
        if not _GENERIC.fullmatch(part) or re.search(r'(?<!point)(?<!points)(?<!cloud)\d', part)
    )


def _preference(topic: str) -> tuple[object, ...]:
    """A sort key that puts uncompressed, then aligned, then rectified topics first."""
    lossy = _modality(topic) == 'depth' or _STEREO_DEPTH.search(topic)
    last_resort = '/compressed' if lossy else '/zstd'
    return (
        topic.endswith(('/compressed', '/zstd')),
        topic.endswith(last_resort),
        'unaligned' in topic or bool(_OTHER_VIEW.search(topic)),
        not re.search('aligned|registered|depth_to', topic),
        'rect' not in topic,
        topic.endswith('Depth'),
        topic,
    )


def _only_camera(topics: list[str]) -> str:
    best = {_identity(topic): topic for topic in sorted(topics, key=_preference, reverse=True)}
    if len(best) > 1:
        raise SetupError(
            'there are several sensors; pick one by setting input.camera (--camera) to '
            + ' or '.join(sorted(map(_base, best.values())))
        )
    return next(iter(best.values()), '')


def _color_for(depth: str, topics: list[str]) -> str:
    own = _identity(depth)
    topics = [
        t
        for t in topics
        if not t.endswith('Depth')
        and (own <= _identity(t) or _identity(t) <= own or kinship(t, depth))
    ]

    def rank(topic: str) -> tuple[object, ...]:
        return (
            -len(own & _identity(topic)),
            not _modality(topic),
            len(_identity(topic)),
            'rgb_to' in topic,
            _preference(topic),
        )

    best = min(topics, key=rank, default='')
    stranger = own - _identity(best) and _identity(best) - own and not _modality(best)
    return '' if stranger else best


def _tf_topics(topics: list[str], sensor: str) -> tuple[str, ...]:
    """The global TF topics and those in the sensor's namespace; failing those, any."""
    own = [
        t
        for t in topics
        if f'/{sensor.lstrip("/")}'.startswith(f'/{t.lstrip("/")}'.rpartition('/')[0] + '/')
    ]
    return tuple(sorted(own or topics))


def _pose_topics(types: Mapping[str, str], named: str, sensor: str) -> tuple[str, ...]:
    """The likeliest source of the sensor's pose, in case TF has none.

    Odometry names the frame that it moves. A plain pose does not, so it is used only if there is
    exactly one such topic.
    """
    topics = [topic for topic, kind in types.items() if kind in POSES]
    if named:
        return () if named.lower() == 'none' else (_named(named, topics, 'pose'),)
    if odometry := [topic for topic in topics if types[topic] == ODOMETRY]:
        ranked = sorted(
            (-kinship(t, sensor), not _BETTER_ODOMETRY.search(t.lower()), len(t), t)
            for t in odometry
        )
        return (ranked[0][-1],)
    plain = tuple(topic for topic in topics if not _NOT_THE_ROBOT.search(topic.lower()))
    return plain if len(plain) == 1 else ()
