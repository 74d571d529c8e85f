"""Mapping a live stream: never far behind it, with the map saved as it goes."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import Any

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.files import remove_abandoned_drafts
from scene_graph_ros.geometry.arrays import Array, OccupancyCells
from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.corrections.model import Outcome
from scene_graph_ros.mapping.live_grid import LiveGrid
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.rooms.grid import Origin
from scene_graph_ros.mapping.saving.archive import Archive
from scene_graph_ros.mapping.saving.autosave import Autosaver
from scene_graph_ros.mapping.saving.grid_files import grid_to_save
from scene_graph_ros.mapping.saving.resuming import Recognition, Resumer
from scene_graph_ros.mapping.schedule import Schedule
from scene_graph_ros.mapping.tracking.events import Event
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import Message
from scene_graph_ros.sensors.messages.synchronizer import PATIENCE, FrameSynchronizer
from scene_graph_ros.sensors.poses.gravity import Scan
from scene_graph_ros.sensors.poses.tf import is_odometry
from scene_graph_ros.sensors.poses.world import WorldFrame
from scene_graph_ros.sensors.topics import Selection

LOCALIZING = 30.0  # seconds of scans for which a map that was asked for waits for the robot's pose
FUSE, DESCRIBE, REGROUP = 'map a frame', 'make the graph', 'regroup the objects'


class LiveMap:
    """One thread calls `feed`, `update`, `regroup` and `autosave`. Others may save and reset.

    `mapped` counts the scans that the mapper took without failing. `owner` is the node's name.
    """

    def __init__(self, config: Config, health: Health, owner: str = 'mapper') -> None:
        self._config, self._health = config, health
        self._archive = Archive(config.node.data_dir, owner)
        if config.node.autosave_period:
            remove_abandoned_drafts(self._archive.folder)
        self._resumer = Resumer(config, self._archive)
        self._saver = Autosaver(self._archive)
        self.mapper = Mapper(config, realtime=True)
        self.synchronizer: FrameSynchronizer | None = None
        self.mapped, self._failures = 0, dict[str, str]()
        self.schedule, self._saved_at = Schedule(config.node.publish_rate), monotonic()
        self._lock, self._grid = threading.RLock(), LiveGrid(config.robot.height)
        self.position: tuple[float, ...] | None = None  # of the sensor, at the last scan
        self._published, self._events = SceneGraph(), list[Event]()
        self._stale = self._unsaved = False
        # A map that was asked for is published at once, but takes no scan that may not belong.
        self._waiting = self._resumer.requested
        self._first_stamp: float | None = None
        if self._waiting:
            self.mapper.resume(self._waiting.save.path)
            self._stale = True
            log.info(f'opened {self._waiting.save.path}')
        elif self._resumer.names:
            log.info('the last map will be resumed if the camera sees the same place')

    @property
    def save_error(self) -> str:
        """Why the last autosave failed, if it did."""
        return self._saver.error

    @property
    def failure(self) -> str:
        """Why the mapper failed at its last frame, graph or regrouping, if it did."""
        return next(iter(self._failures.copy().values()), '')

    def feed(self, selection: Selection, messages: Iterable[tuple[str, float, Message]]) -> None:
        """Take in what has arrived, and map as many of the newest frames as there is time for."""
        self.synchronizer = synchronizer = self.synchronizer or FrameSynchronizer(
            selection, self._config.input, self._health
        )
        synchronizer.follow(selection)
        queued = 0
        for topic, received, message in messages:
            synchronizer.feed(topic, message, received)
            queued += topic == selection.main
        self.schedule.note_received(queued)
        start, stalled = monotonic(), self.schedule.silence > PATIENCE
        for scan in (scans := synchronizer.take(most=self.schedule.frames_at_once, flush=stalled)):
            with self._lock:
                self._place(scan, synchronizer.world)
        self.schedule.note_mapped(len(scans), start)

    def _place(self, scan: Scan, world: WorldFrame) -> None:
        """Add a scan to the map that it belongs in: this one, a saved one or a new one."""
        mapped = 0 if self._waiting else self.mapper.scans
        if found := self._resumer.look(scan, world.frame_id, mapped):
            self._carry_on(found, scan.stamp)
            return
        if self._waiting and self._waits_for_pose(scan, world):
            return
        if self._waiting or (mapped and not world.continues(self.mapper.frame_id)):
            log.warning(
                f'these frames, in {world.frame_id!r}, do not fit the map in '
                f'{self.mapper.frame_id!r}; starting a new map, and keeping the old one'
            )
            self._save_now()
            self._start_anew()
        self.mapper.frame_id = world.frame_id
        self._add(scan)

    def _add(self, scan: Scan) -> None:
        before = self.mapper.scans
        placed = scan.world_T_camera if isinstance(scan, Frame) else scan.world_T_sensor
        self.position = None if placed is None else tuple(placed[:3, 3].tolist())
        with self._noting_failure(FUSE):
            self.mapper.add(scan)
        if self.mapper.scans > before:  # a frame that it passed over says nothing of its health
            self._failures.pop(FUSE, None)
            self.schedule.note_fused()
        self.mapped += FUSE not in self._failures
        self._stale = self._unsaved = True

    @contextmanager
    def _noting_failure(self, step: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failures[step] = f'cannot {step}: {first_line(error)}'
            raise

    def _waits_for_pose(self, scan: Scan, world: WorldFrame) -> bool:
        wanted = self.mapper.frame_id
        self._first_stamp = scan.stamp if self._first_stamp is None else self._first_stamp
        may_localize = world.frame_id == wanted or world.fixed or is_odometry(world.frame)
        if not may_localize or abs(scan.stamp - self._first_stamp) > LOCALIZING:
            return False
        cause = 'the view does not fit it' if world.frame_id == wanted else f'TF has no {wanted!r}'
        self._health.drop(
            'not localized',
            f'the resumed map is waiting for localization, since {cause}; localize the robot, or '
            'call reset for a new map',
        )
        return True

    def _carry_on(self, found: Recognition, stamp: float) -> None:
        """Switch to a saved map. If that would leave anything behind, it is saved first."""
        if not self._waiting:
            if not found.covers_all:
                self._save_now()
            self._events += self.mapper.events()
            corrections = self.mapper.corrector.corrections
            self.mapper.resume(found.save.path)
            self.mapper.corrector.adopt(corrections)
            if self._published.nodes:  # its ids now mean other things
                self._announce('removed', self._published, stamp)
                self._announce('added', self.mapper.graph(), stamp)
        elif self._waiting.save != found.save:
            self.mapper.resume(found.save.path)
        self._saver.begin(found.save if found.confirmed else None, same_file=found.covers_all)
        self._waiting = None
        log.info(f'resumed from {found.save.path}')
        for view in found.views:
            self._add(view)
        if not found.covers_all:  # or what was left behind would be the last map
            self._save_now()

    def _announce(self, kind: str, graph: SceneGraph, stamp: float) -> None:
        detail = 'the saved map was resumed'
        self._events += [Event(kind, node.id, node.label, stamp, detail) for node in graph.nodes]

    def _start_anew(self) -> None:
        self.mapper.reset()
        self._saver.begin()
        self._waiting, self._stale, self._unsaved = None, True, False

    def update(self) -> tuple[SceneGraph, list[Event]] | None:
        """The graph and its events, if it is time and anything may have changed."""
        with self._lock:
            if not (self._stale and self.schedule.graph_due):
                return None
            start, quick = monotonic(), self.schedule.quick
            with self._noting_failure(DESCRIBE):
                self._published = graph = self.mapper.graph(quick=quick)
            self._failures.pop(DESCRIBE, None)
            if not quick:
                self._note_regrouped()
            self.schedule.note_graph(start)
            self._stale = self.mapper.ungrouped or self.mapper.naming or self.mapper.dividing
            events, self._events = [*self._events, *self.mapper.events()], []
            return graph, events

    def regroup(self) -> None:
        """Call this after publishing a graph, so that no frame's graph waits for it."""
        with self._lock:
            if not (self.mapper.ungrouped and self.schedule.regroup_due):
                return
            start = monotonic()
            with self._noting_failure(REGROUP):
                self.mapper.regroup()
            self._stale = True
            self._note_regrouped(start)

    def _note_regrouped(self, start: float | None = None) -> None:
        self._failures.pop(REGROUP, None)
        self.schedule.note_regrouped(start)

    def correct(self, correction: Mapping[str, Any]) -> Outcome:
        """As `Mapper.correct`. The next `update` gives the graph, and `autosave` then saves it."""
        with self._lock:
            outcome = self.mapper.correct(correction)
            self._stale = self._unsaved = True
            self._saved_at = -math.inf
            self.schedule.hurry()
            return outcome

    def use_map(self, occupancy: OccupancyCells, resolution: float, origin: Origin) -> None:
        with self._lock:
            self.mapper.use_map(occupancy, resolution, origin)
            self._stale = True

    @contextmanager
    def paused(self) -> Iterator[Mapper]:
        """The mapper, for another thread to read. No scan is added meanwhile."""
        with self._lock:
            yield self.mapper

    def corrections(self) -> list[Outcome]:
        with self._lock:
            return self.mapper.corrections()

    def save(self, name: str, overwrite: bool) -> str:
        """Save under a name, and say where."""
        with self._lock:
            snapshot, grid = self._snapshot(), grid_to_save(self.mapper)
        return f'saved {self._archive.save(name, overwrite, *snapshot, grid)}'

    def occupancy(self, floor: float) -> OccupancyGrid:
        """Where the robot can be, on the floor whose z is `floor`."""
        with self._lock:
            return self._grid.of(self.mapper.scene, floor)

    def reset(self) -> None:
        """Start an empty map. What there was stays in its last autosave, or else is not erased."""
        with self._lock:
            self.autosave(final=True)
            if self.save_error:
                raise InputError(f'nothing was reset, since {self.save_error}')
            self._archive.mark_reset()
            self._resumer.forget()
            self._start_anew()

    def autosave(self, final: bool = False) -> None:
        """Save in the background if it is time; if `final`, save now and wait."""
        waited = monotonic() - self._saved_at > self._config.node.autosave_period
        if final or (waited and not self._saver.busy):
            with self._lock:
                self._save_now()
        if final:
            self._saver.wait()

    def _save_now(self) -> None:
        if self._unsaved and self._config.node.autosave_period:
            self._saved_at = monotonic()
            self._saver.save(*self._snapshot(), {*self._resumer.names, self._config.node.resume})
            self._unsaved = False
        elif self.save_error:
            self._saved_at = monotonic()
            self._saver.retry()

    def _snapshot(self) -> tuple[SceneGraph, dict[str, Array]]:
        with self._lock:
            return self.mapper.graph(), self.mapper.snapshot()
