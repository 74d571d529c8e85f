"""The goal node."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.following import Following
from scene_graph_ros.nodes.base.worker import LATCHED, Worker
from scene_graph_ros.nodes.convert.goals import edit_message, edit_of, ghost_messages, move_message
from scene_graph_ros.nodes.goal_images import GoalImages
from scene_graph_ros.nodes.stances import Stances
from scene_graph_ros.planning.approach.stances import NOWHERE
from scene_graph_ros.planning.goal import Goal, imagine
from scene_graph_ros.planning.history import History
from scene_graph_ros.planning.synthesis.furnish import furnished, room_of
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.restoring.memory import TidyMemory
from scene_graph_ros.planning.tidying.tidier import tidy


class GoalNode(Worker):
    """Answers requests for goals, keeps their history, and publishes the present one."""

    job = 'goals'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        Household.load(self._config.goal.household)  # a bad file is better refused at the start
        self._tidy_room = TidyMemory.of_robot(self._config, node.get_namespace())
        self._goal: Goal | None = None
        self._history = History(self._config)
        self._graphs, self._stances = Following(node), Stances(node, self._config)
        self._mapped = False  # whether the goal is for the mapper's own room
        self._goals = node.create_publisher(msg.SceneGraph, 'goal/graph', LATCHED)
        self._markers = node.create_publisher(MarkerArray, 'goal/markers', LATCHED)
        self._clouds = node.create_publisher(PointCloud2, 'goal/cloud', LATCHED)
        self._moves = node.create_publisher(msg.Moves, 'goal/moves', LATCHED)
        self._images = GoalImages(node, self._config, self._health)
        services = self._services()
        services.serve(srv.Imagine, 'imagine', self._imagine)
        services.serve(srv.Tidy, 'tidy', self._tidy)
        services.serve(SetBool, 'remember_tidy', self._remember_tidy)
        services.serve(srv.Furnish, 'furnish', self._furnish)
        services.serve(srv.Revise, 'undo', partial(self._revise, History.undo))
        services.serve(srv.Revise, 'redo', partial(self._revise, History.redo))
        services.serve(Trigger, 'cancel', self._cancel)
        self._services().serve(srv.Progress, 'progress', self._progress)

    def work(self) -> None:
        if self.named and self._config.goal.network:
            from scene_graph_ros.planning.solver.proposals import proposer

            proposer(self._config)
        while not self._stopping.is_set():
            with self._surviving():
                self._images.work()

    def _imagine(self, request: srv.Imagine.Request, response: srv.Imagine.Response) -> None:
        edits, graph = list(map(edit_of, request.edits)), self._room(request)
        try:
            if request.keep:
                self._publish(self._history.apply(graph, edits, request.seed), response)
            else:
                self._start(imagine(graph, edits, request.seed, self._config), request, response)
        except Infeasible as error:
            response.conflicts = error.edits
            raise

    def _tidy(self, request: srv.Tidy.Request, response: srv.Tidy.Response) -> None:
        household = Household.parse(request.household) if request.household else None
        graph, remembered = self._room(request), self._tidy_room.recall()
        goal = tidy(graph, household, request.seed, self._config, remembered)
        response.edits, response.notes = list(map(edit_message, goal.steps)), list(goal.notes)
        self._start(goal, request, response)

    def _remember_tidy(self, request: SetBool.Request, response: SetBool.Response) -> None:
        room = self._tidy_room
        response.message = (
            room.remember(self._graphs.with_points()) if request.data else room.forget()
        )

    def _furnish(self, request: srv.Furnish.Request, response: srv.Furnish.Response) -> None:
        if request.length or request.width:
            room = room_of((request.length, request.width), None, (), None)
            self._mapped = False
        else:
            room = self._room(request)
        asked = request.room_type, room, request.count, request.seed
        goal = furnished(*asked, self._config, within=request.within)
        self._start(goal, request, response)

    def _room(self, request: Any) -> SceneGraph:
        self._mapped = not request.graph.nodes
        return self._graphs.asked_for(request)

    def _start(self, goal: Goal, request: Any, response: Any) -> None:
        self._publish(self._history.start(goal, request.seed), response)

    def _revise(
        self,
        step: Callable[[History], None],
        request: srv.Revise.Request,
        response: srv.Revise.Response,
    ) -> None:
        graph = self._room(request)
        step(self._history)
        goal = self._history.goal(graph)
        response.notes = list(goal.notes)
        self._publish(goal, response)

    def _cancel(self, _request: Trigger.Request, _response: Trigger.Response) -> None:
        """The goal becomes the room as it was, with no moves."""
        self._history.cancel()
        assert self._goal
        self._publish(self._history.goal(self._goal.before), srv.Imagine.Response())

    def _progress(self, request: srv.Progress.Request, response: srv.Progress.Response) -> None:
        if self._goal is None:
            raise InputError('there is no goal yet; call imagine or tidy first')
        live = convert.graph_of(request.graph) if request.graph.nodes else self._graphs.latest()
        response.remaining = list(map(move_message, self._goal.remaining(live)))
        response.done = not response.remaining

    def _publish(self, goal: Goal, response: srv.Imagine.Response) -> None:
        goal = self._stances(goal, self._mapped)
        response.message = '; '.join(note for note in goal.notes if note.startswith(NOWHERE))
        self._goal, response.goal = goal, convert.graph_message(goal.graph)
        response.moves = list(map(move_message, goal.moves))
        self._images.show(goal)
        self._goals.publish(response.goal)
        self._moves.publish(msg.Moves(header=response.goal.header, moves=response.moves))
        self._markers.publish(ghost_messages(goal))
        self._clouds.publish(convert.cloud_message(goal.graph))

    def _look(self) -> None:
        self._images.look()

    def _diagnose(self) -> None:
        state = 'ready' if self._graphs.newest else 'waiting for a graph'
        self._report(
            '',
            self._images.problem,
            state,
            '',
            {'moves': len(self._goal.moves) if self._goal else 0},
        )
