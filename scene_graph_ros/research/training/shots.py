"""Views whose hidden pixels are known, which the image networks learn from and are scored on."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track
from scipy.spatial.transform import Rotation

from scene_graph_ros.files import atomic_write, make_folder, npz_file
from scene_graph_ros.geometry.arrays import Array, Colors, Ids, Pose
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, pose
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.research.training.loop import CONSOLE
from scene_graph_ros.research.training.rooms import furnished_room, furniture_of
from scene_graph_ros.sensors.frame import Frame, Masks
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import SimulatedRoom
from scene_graph_ros.sim.walk import Noise

FORMAT, VERSION = 'scene_graph_shot', 1
WIDTH, HEIGHT, LAYERS = 256, 192, 4
ROOMS, HELD_OUT_ROOMS, PER_ROOM = 280, 15, 8
_ARRAYS = ('colors', 'depths', 'ids', 'measured', 'world_T_camera')


@dataclass(frozen=True, eq=False)
class Shot:
    """(L, H, W) surfaces along each ray, nearest first. Depth is 0 past the last one known."""

    camera: Camera
    world_T_camera: Pose
    colors: Colors
    depths: Array
    ids: Ids  # of the graph's nodes, but `ROOM` for a floor, a wall or a ceiling
    measured: Array  # the first layer's depth as a sensor reports it
    graph: SceneGraph

    def frame(self) -> Frame:
        """The view as a camera would give it, with the true masks."""
        names = {node.id: node.label for node in self.graph.nodes if not node.kind.structural}
        return Frame(
            color=self.colors[0],
            depth=self.measured,
            camera=self.camera,
            world_T_camera=self.world_T_camera,
            masks=Masks(ids=self.ids[0], names=names),
        )

    def whole(self, object_id: int = ROOM) -> tuple[Array, Array]:
        """The colour and depth of one object, hidden parts too; by default of the empty room."""
        own = (self.ids == object_id) & (self.depths > 0)
        first = own.argmax(axis=0)[None]
        depth = np.take_along_axis(self.depths, first, 0)[0] * own.any(axis=0)
        return np.take_along_axis(self.colors, first[..., None], 0)[0], depth

    def save(self, path: Path) -> None:
        state = {'format': FORMAT, 'version': VERSION, 'camera': asdict(self.camera)}
        text = json.dumps(state | {'graph': self.graph.to_dict()})
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {name: arrays[name].astype(np.float16) for name in ('depths', 'measured')}
        with atomic_write(path) as file:
            np.savez_compressed(file, state=np.frombuffer(text.encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> 'Shot':
        with npz_file(path, FORMAT, VERSION, MAX_DECOMPRESSED_BYTES) as (state, stored):
            arrays = {name: stored[name] for name in _ARRAYS}
            arrays |= {name: arrays[name].astype(np.float32) for name in ('depths', 'measured')}
            graph = SceneGraph.from_dict(state['graph'])
            return cls(camera=Camera(**state['camera']), graph=graph, **arrays)


def simulated(folder: Path, held_out: bool, rooms: int | None = None) -> list[Path]:
    """The files of simulated shots. Each is kept in `folder`, so that it is made only once."""
    make_folder(folder)
    side, count = ('held_out', HELD_OUT_ROOMS) if held_out else ('training', ROOMS)
    files = [
        [folder / f'{side}_{n}_{i}.npz' for i in range(PER_ROOM)] for n in range(rooms or count)
    ]
    for number, own in track(list(enumerate(files)), 'Rendering', console=CONSOLE):
        if not own[-1].exists():
            for path, shot in zip(own, _shots(number, held_out), strict=False):
                shot.save(path)
    return [path for own in files for path in own]


def _shots(number: int, held_out: bool) -> Iterator[Shot]:
    rng = np.random.default_rng([number, held_out, 8])
    room, meshes = furnished_room(number, held_out, rng), furniture_of(held_out).mesh
    textures = [t for item in room.items for t in meshes(item.model).textures if t.size > 3]
    finishes = {name: finish(textures, rng) for name in ('floor', 'wall') if rng.random() < 0.7}
    renderer, truth = Renderer(room, meshes, finishes), room.graph()
    shell = [node.id for node in room.shell()]
    while True:
        focal = WIDTH / 2 / math.tan(math.radians(rng.uniform(52, 78)) / 2)
        camera = Camera(
            width=WIDTH, height=HEIGHT, fx=focal, fy=focal, cx=WIDTH / 2 - 0.5, cy=HEIGHT / 2 - 0.5
        )
        world_T_camera = viewpoint(room, renderer, rng)
        view = renderer.layers(camera, world_T_camera, LAYERS)
        front = renderer.view(camera.resized(2 * WIDTH, 2 * HEIGHT), world_T_camera).color
        view.color[0] = resized(front, WIDTH, HEIGHT)
        measured = Noise.drawn(rng).spoil(type(view)(*(image[0] for image in view)), rng)[1]
        ids, heading = np.where(np.isin(view.ids, shell), ROOM, view.ids), world_T_camera[:2, 2]
        seen = truth.among([*shell, *np.unique(ids).tolist()])
        graph = relate(SceneGraph(seen.nodes, view_yaw=math.atan2(heading[1], heading[0])))
        colors = exposed(view.color, rng) * (view.depth > 0)[..., None]
        yield Shot(camera, world_T_camera, colors, view.depth, ids, measured, graph)


def viewpoint(room: SimulatedRoom, renderer: Renderer, rng: np.random.Generator) -> Pose:
    """world_T_camera for a robot or a person who looks towards some object, with a clear view."""
    probe = Camera(width=16, height=12, fx=12, fy=12, cx=7.5, cy=5.5)
    for _ in range(40):
        eye = rng.uniform((0.25, 0.25, 0.7), (room.size[0] - 0.25, room.size[1] - 0.25, 1.8))
        aims = [item.box.center for item in room.items if item.box.bottom < 1.2] or [
            (room.size[0] / 2, room.size[1] / 2, 0)
        ]
        x, y, z = aims[rng.integers(len(aims))] - eye
        yaw, pitch, roll = rng.normal(
            (math.atan2(y, x), 0.8 * math.atan2(-z, math.hypot(x, y)), 0), (0.25, 0.1, 0.04)
        )
        turn = Rotation.from_euler('ZYX', (yaw, pitch, roll))
        world_T_camera = pose(eye, turn.as_quat()) @ BODY_T_OPTICAL
        depth = renderer.view(probe, world_T_camera).depth
        if depth.min() > 0.4 and np.median(depth) > 1.0:
            break
    return np.asarray(world_T_camera)


def finish(textures: list[Array], rng: np.random.Generator) -> Array:
    """Paint, carpet or tiles, with some of the pattern of one of the room's textures."""
    grain = cv2.resize(rng.normal(1, rng.uniform(0, 0.09), (128, 128)), (256, 256))
    if textures and rng.random() < 0.5:
        pattern = resized(textures[rng.integers(len(textures))], 256, 256).mean(axis=2) + 1
        grain = grain * (pattern / pattern.mean()) ** rng.uniform(0.2, 0.8)
    if rng.random() < 0.25:
        side = rng.choice([32, 64, 128])
        grain[::side] = grain[:, ::side] = rng.uniform(0.5, 1.3)
    return (grain[..., None] * rng.uniform(70, 235) * rng.lognormal(0, 0.08, 3)).clip(0, 255)


def exposed(colors: Colors, rng: np.random.Generator) -> Array:
    """Uneven light, white balance, a tone curve and grain, alike in every layer."""
    height, width = colors.shape[1:3]
    patches = rng.lognormal(0, 0.16, (3, 4))
    light = cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)
    gains = light[..., None] * rng.lognormal(0, 0.04, 3)
    gains *= min(rng.uniform(190, 265) / np.quantile(colors[0] * gains, 0.95), 1.6)
    toned = 255 * (colors / np.float32(255) * gains.astype('f4')) ** np.float32(
        rng.uniform(0.8, 1.5)
    )
    toned[0] += rng.normal(0, rng.uniform(0, 3), toned[0].shape)
    return toned.clip(0, 255).astype(np.uint8)
