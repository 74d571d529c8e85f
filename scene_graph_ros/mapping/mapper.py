"""The mapper: frames and clouds in, a scene graph out."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike
from scene_graph_ros.fusion.integration import VOXEL_SIZE, fuse_cloud, fuse_view, voxel_size_for
from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    Ids,
    Indices,
    OccupancyCells,
    Points,
    Pose,
)
from scene_graph_ros.geometry.occupancy import OccupancyGrid, PlanArea
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.mapping.context import in_context
from scene_graph_ros.mapping.corrections import records
from scene_graph_ros.mapping.corrections.corrector import Corrector
from scene_graph_ros.mapping.corrections.model import Outcome
from scene_graph_ros.mapping.drift.merging import merge_scene
from scene_graph_ros.mapping.drift.watch import DriftWatch
from scene_graph_ros.mapping.frontend.keyframes import KeyframeSelector, PerceptionQueue
from scene_graph_ros.mapping.frontend.networks import Networks
from scene_graph_ros.mapping.frontend.stage import Frontend
from scene_graph_ros.mapping.naming.classifier import Classifier
from scene_graph_ros.mapping.naming.namer import Namer
from scene_graph_ros.mapping.occupancy import ROBOT_HEIGHT, occupancy_of
from scene_graph_ros.mapping.rooms import records as room_records
from scene_graph_ros.mapping.rooms.grid import Origin
from scene_graph_ros.mapping.rooms.layers import with_building
from scene_graph_ros.mapping.rooms.map_file import OccupancyMap, read_map
from scene_graph_ros.mapping.rooms.nav2 import on_lattice
from scene_graph_ros.mapping.rooms.tiles import Tiles
from scene_graph_ros.mapping.rooms.tracker import BuildingState, RoomTracker
from scene_graph_ros.mapping.saving import storage
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.mapping.stages import Stages as Stages
from scene_graph_ros.mapping.tracking.events import Event, EventLog
from scene_graph_ros.nets.blas import one_blas_thread
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.perception.detection import Detect
from scene_graph_ros.perception.embedding import MODEL
from scene_graph_ros.sensors.frame import Cloud, Frame


class Mapper:
    """Fuses posed frames and clouds into one node for each real object.

    The same scans give the same graph, however often it is asked for. `realtime` gives that up:
    nothing ever waits for a network, which looks at as many keyframes as it has time for. `detect`
    stands in for the configured model: a function from an upright RGB image to `Detection`s.
    Unless the input will be `colored`, no image model is loaded. If `lazy`, it is loaded only when
    a frame needs it, which resuming and merging never do. A mapper is for one thread at a time.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        realtime: bool = False,
        detect: Detect | None = None,
        colored: bool = True,
        lazy: bool = False,
        stages: Stages | None = None,
    ) -> None:
        self.config = config = config or Config()
        self.frame_id, self._stages = config.input.world_frame or 'map', stages or Stages()
        self._nav2 = on_lattice(read_map(config.map.nav2_map)) if config.map.nav2_map else Tiles()
        self._networks = Networks(detect=detect)
        if colored and not detect:
            self._networks = Networks.of(config, realtime, lazy)
        embeds, settings = self._networks.embed is not None, config.detector
        self._model, own = (settings.model, settings.own_classes) if embeds else (MODEL, ())
        table = class_table(self._model, own, config.compute.device)
        self._classifier = Classifier(table, self._stages.classifier)
        self._namer = Namer(config, self._stages.segments.label, realtime, embeds)
        self._queue, self._realtime = PerceptionQueue(realtime, self._networks.workers), realtime
        self._log, self._relations = EventLog(), Relations()
        self._start(self._new_scene(1))

    def reset(self) -> None:
        """Forget the map. Ids are not used again."""
        self._start(self._new_scene(self.scene.fragments.next_serial))

    def _new_scene(self, next_id: int) -> Scene:
        params = replace(self._stages.segments, weights=self.config.detector.weights)
        return Scene(VOXEL_SIZE, self._classifier, params, next_id)

    def _start(self, scene: Scene, building: BuildingState | None = None) -> None:
        self._rooms = RoomTracker(scene, self._model, self.config.compute.device, building)
        self._rooms.use_map(self._nav2)
        self.scene, self._uncommitted, self._had_masks = scene, 0, False
        self._previewed: int | None = None  # how many percepts the scene's preview has taken in
        self._committed = 0  # and its commits
        self._stamp = scene.stamps[-1] if scene.stamps else 0.0
        self.corrector = Corrector(scene, self.graph)
        self._queue.clear()
        self._drift = DriftWatch(scene)
        self._frontend = Frontend(scene, self.config, self._stages, self._networks, self._queue)
        # A 30 Hz camera says little that is new in each frame.
        self._fusing = KeyframeSelector(0.05, math.radians(3), seconds=0.09, frames=3)

    @one_blas_thread()
    def add(self, scan: Frame | Cloud) -> None:
        """Fuse one posed frame, or one cloud, into the map."""
        if isinstance(scan, Frame):
            self._add_frame(scan)
        elif len(scan.points):
            self._add_cloud(scan)
        self._stamp = scan.stamp
        # In real time a graph is soon asked for, and then one update serves for both.
        if self._uncommitted >= self._stages.commit_every * (2 if self._realtime else 1):
            self._commit()

    def use_map(
        self, occupancy: OccupancyCells, resolution: float, origin: Origin = (0, 0, 0)
    ) -> None:
        """Take the rooms from a Nav2 map in the same frame, wherever that map knows the floor."""
        self._nav2 = on_lattice(OccupancyMap(occupancy, resolution, origin))
        self._rooms.use_map(self._nav2)

    def _add_frame(self, frame: Frame) -> None:
        if frame.world_T_camera is None:
            raise InputError('the mapper needs a pose: give the Frame a world_T_camera with z up')
        if frame.color_only or not (frame.measured or self.config.map.predicted_depth):
            raise InputError(
                'the map is metric, and this frame has no measured depth; to map a guess all '
                'the same, pass it through predict_depth and set map.predicted_depth'
            )
        # A segmenter that is slower than the camera labels few frames, and those must all count.
        named = frame.masks is not None or frame.detections is not None
        labelled, self._had_masks = named and not self._had_masks, named
        if not self._fusing.opens(frame.world_T_camera, frame.stamp) and not labelled:
            return
        surface = Surface.of(frame.depth, frame.camera)
        map_T_camera = self._begin(frame, frame.world_T_camera, surface.points.reshape(-1, 3))
        patches = self._frontend.begin(frame, surface, map_T_camera, forced=labelled)
        scene, reach = self.scene, self.config.map.max_depth
        seen, gone = fuse_view(scene.grid, scene.scan, surface, frame.color, map_T_camera, reach)
        self._follow(seen, gone)
        scene.colored |= frame.color is not None
        if patches:
            self._frontend.finish(frame, surface, map_T_camera, seen, patches)

    def _add_cloud(self, cloud: Cloud) -> None:
        finished, scene = cloud.world_T_sensor is None, self.scene
        world_T_sensor = np.eye(4) if cloud.world_T_sensor is None else cloud.world_T_sensor
        map_T_sensor = self._begin(cloud, world_T_sensor, cloud.points)
        reach = self.config.map.max_range
        seen, gone = fuse_cloud(scene.grid, scene.scan, cloud, map_T_sensor, reach)
        self._follow(seen, gone)
        scene.shape(seen, None if finished else map_T_sensor[:3, 3])
        scene.colored |= cloud.colors is not None

    def _follow(self, seen: Indices, gone: Indices) -> None:
        self.scene.carve(gone)
        if self._realtime:
            self.scene.note_seen(seen)

    def _begin(self, scan: Frame | Cloud, world_T_sensor: Pose, points: Points) -> Pose:
        """Make the map ready for a new scan, and return the sensor's pose in it."""
        scene, self._previewed = self.scene, None
        scene.discard_preview()
        if not scene.stamps:
            fitting = voxel_size_for(points) if isinstance(scan, Cloud) else VOXEL_SIZE
            scene.grid.size = self.config.map.voxel_size or fitting
            scene.origin = np.round(transform(world_T_sensor, points[0]), -3)
        map_T_world = pose(-scene.origin)
        map_T_sensor = map_T_world @ world_T_sensor
        map_T_odom = None if scan.world_T_odom is None else map_T_world @ scan.world_T_odom
        if (new_T_old := self._drift.jump(map_T_odom, map_T_sensor, scan.stamp)) is not None:
            self._commit(everything=True)
            self._queue.clear()
            view = transform(map_T_sensor, points[points.any(axis=1)])
            with self.corrector.following():
                self._drift.repair(new_T_old, view)
        scene.stamps.append(scan.stamp)
        self._uncommitted += 1
        return np.asarray(map_T_sensor)

    def _commit(self, everything: bool = False) -> None:
        self._uncommitted, self._previewed = 0, None
        self.scene.commit(percepts := self._queue.take(everything))
        self._committed += len(percepts)
        self._rooms.commit()

    def _current(self) -> Scene:
        """The scene, with everything that has been added so far."""
        if self._realtime:  # no result has to be repeatable, so no update is taken back
            if self.ungrouped:
                self._commit()
            return self.scene
        if self._uncommitted >= self._stages.commit_every:
            self._commit()
        percepts = self._queue.peek()
        if self._previewed != len(percepts):
            self.scene.preview(percepts)
            self._previewed = len(percepts)
        if self._queue.last_error and not self._queue.succeeded:
            raise InputError(f'no keyframe could be named: {self._queue.last_error}')
        return self.scene

    def _building(self, hurried: bool) -> BuildingState:
        return self._rooms.preview(self._committed + (self._previewed or 0), hurried)

    @one_blas_thread()
    def regroup(self) -> None:
        """Group what the scans have added into objects and rooms: most of `graph`'s work."""
        self._current()
        self._building(self._realtime)

    @one_blas_thread()
    def graph(self, *, quick: bool = False) -> SceneGraph:
        """The scene graph of everything added so far, stamped with the newest frame.

        In real time, a `quick` graph does not wait for `regroup`. It says which nodes the newest
        scans saw, and lacks those that they saw to be gone, but new surfaces are not yet in it.
        """
        if not (quick and self._realtime) or self.scene.tracker.any_gone:
            self.regroup()
        scene = self.scene
        objects = [one for _, one in sorted(scene.tracker.objects.items())]
        nodes = self._namer.nodes(objects, bool(scene.fragments.embeddings.shape[1]) or self.naming)
        nodes = self.corrector.apply(nodes)
        self._relations.stated = self.corrector.stage.supports
        model = self._model if any(node.embedding is not None for node in nodes) else ''
        graph = SceneGraph(nodes, (), self.frame_id, self._stamp, embedding_model=model)
        graph = in_context(graph, self._relations)
        graph = replace(graph, edges=self._namer.edges(graph, self._relations.stated))
        graph = with_building(graph, self._rooms.latest)
        self._log.record(graph, scene.tracker)
        return graph

    def correct(self, correction: Mapping[str, Any]) -> Outcome:
        """Rename, merge, split or delete nodes, or set a support, for good; or undo that."""
        return self.corrector.correct(correction)

    def corrections(self) -> list[Outcome]:
        """Every correction, oldest first, with what comes of it now."""
        return self.corrector.outcomes()

    def adopt_corrections(self, path: PathLike) -> None:
        """Take over those of a saved map of the same place. Add the scans first."""
        self.corrector.adopt(records.read(path, self._model))

    def merge(
        self, other: 'Mapper', world_T_other: Pose, gone: Sequence[Node], arrived: Sequence[Node]
    ) -> None:
        """Take in a second visit's map and corrections. `sg.merge_maps` finds the arguments."""
        if self._model != other._model:
            raise InputError(f'the maps were made with {self._model} and with {other._model}')
        for mapper in (self, other):
            mapper._commit(everything=True)
        merge_scene(self.scene, other.scene, world_T_other, gone, arrived)
        self._stamp = other._stamp
        self._commit()
        corrections = copy.deepcopy(other.corrector.corrections)
        for anchor in (anchor for one in corrections for anchor in one.anchors):
            anchor.points = transform(world_T_other, anchor.points)
            anchor.others = transform(world_T_other, anchor.others)
        self.corrector.adopt(corrections)

    @property
    def ungrouped(self) -> bool:
        """In real time, whether scans or a network's results wait for `regroup`."""
        return self._uncommitted > 0 or self._queue.ready or bool(self.scene.grid.dirty.any())

    @property
    def naming(self) -> bool:
        """Whether a network has work that the last graph lacks, so that it may yet change."""
        return self._queue.pending > (self._previewed or 0) or self._namer.behind

    @property
    def dividing(self) -> bool:
        """Whether the rooms of the last graph lack the newest scans, as they may in real time."""
        return self._rooms.behind

    @property
    def scans(self) -> int:
        """How many scans the map was fused from."""
        return len(self.scene.stamps)

    def events(self) -> list[Event]:
        """How the results of `graph` have changed since this was last called, oldest first."""
        return [self._log.events.popleft() for _ in range(len(self._log.events))]

    def pictures(self) -> dict[int, bytes]:
        """A small JPEG of each object that a colour camera has seen, by node id."""
        return {i: one.picture for i, one in self._current().tracker.objects.items() if one.picture}

    def cloud(self) -> tuple[Points, Colors, Ids]:
        """The whole map: (N, 3) points, (N, 3) uint8 colours, and (N,) node ids, 0 for none."""
        if self.corrector.corrections:
            self.graph()
        return self.corrector.stage.cloud(*self._current().cloud())

    def occupancy(
        self,
        floor: float | None = None,
        height: float = ROBOT_HEIGHT,
        window: PlanArea | None = None,
    ) -> OccupancyGrid:
        """Where a robot of this `height` can be, on the floor whose z is `floor`.

        The default is the largest floor. `window` is (least x, least y, greatest x, greatest y).
        """
        return occupancy_of(self._current() if floor is None else self.scene, floor, height, window)

    def save(self, path: PathLike) -> None:
        """Write the whole map, so that `resume` can carry on from it. A failure loses nothing."""
        self.graph()  # the labels and the corrections' anchors are those of the last graph
        storage.write(self.snapshot(), path)

    def snapshot(self) -> dict[str, Array]:
        """A copy of the whole map, for `storage.write`. Mapping may go on while that runs."""
        arrays = storage.snapshot(self._current(), self.frame_id, self._model)
        arrays |= room_records.encode(self._building(hurried=False))
        return arrays | self._namer.snapshot() | records.encode(self.corrector.corrections)

    def resume(self, path: PathLike) -> None:
        """Replace the map with one that `save` wrote."""
        scene = self._new_scene(1)
        corrections = records.read(path, self._model)
        self.frame_id = storage.read(path, scene, self._model)
        self._start(scene, room_records.read(path))
        self.corrector.restore(corrections)
        self.graph()
        self.events()  # what was saved is not news
