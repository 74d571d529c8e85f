"""Goal images against simulated before-and-after pairs, as in the thesis's Table 4.1."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from scene_graph_ros.catalogue.models import closest_model, snug
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.objects import objects_of, pair_up
from scene_graph_ros.evaluation.pixels import ssim
from scene_graph_ros.geometry.arrays import ColorImage, Mask, Pixels, Pose
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose, transform
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.planning.goal import Goal, imagine
from scene_graph_ros.rendering.goal_image.drawing import GoalImage, goal_image
from scene_graph_ros.rendering.goal_image.flat.graph import FLOOR, graph_of
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.sight import changes_of, fitness, share_seen
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.render import Renderer, SimulatedView
from scene_graph_ros.sim.rooms import Item, SimulatedRoom, layout_of, make_room
from scene_graph_ros.sim.walk import CAMERA, Noise, path, walk

OPS = ('remove', 'relate', 'add', 'replace')
NEW = ('backpack', 'box', 'vase', 'plant', 'stuffed animal', 'bottle', 'table lamp', 'laptop')
FRAMES, EACH, TRIES = 60, 2, 12  # of a walk; pairs of each kind in a room, and tries at them
SMALLEST = 400  # pixels that an edit must change


class Pair(NamedTuple):
    """`items` has the room's item for each node of the goal, before and after."""

    edit: dict[str, Any]
    goal: Goal
    frame: Frame
    memory: SourceFrames
    rooms: tuple[SimulatedRoom, SimulatedRoom]
    views: tuple[SimulatedView, SimulatedView]
    items: dict[int, int]
    truth: ColorImage


def held_out_seeds() -> list[int]:
    return [seed for seed in range(66) if layout_of(seed).held_out]


def pairs(seed: int, config: Config) -> Iterator[Pair]:
    """The map is our own, made with true masks. The goal is carried out in the simulator."""
    room, rng, memory = make_room(seed), np.random.default_rng(seed), SourceFrames()
    mapper, renderer = Mapper(config.changed({'detector.model': 'none'})), Renderer(room)
    frames, eyes = list(walk(room, frames=FRAMES, renderer=renderer)), path(room, 0, FRAMES)
    for frame in frames:
        mapper.add(frame)
        memory.keep(frame)
    graph = mapper.graph()
    items = pair_up(objects_of(graph), objects_of(room.graph()))
    for op in OPS:
        made = 0
        for _ in range(TRIES):
            try:
                goal = imagine(graph, [edit := _edit(op, graph, items, rng)], seed, config)
            except InputError:
                continue
            changes = list(changes_of(goal))
            scores = [fitness(frame, changes) for frame in frames] if len(changes) == 1 else [0]
            eye, frame = eyes[np.argmax(scores)], frames[np.argmax(scores)]
            nodes = [node for change in changes for node in change if node]
            if not max(scores) or min(share_seen(frame, node.solid) for node in nodes) < 0.5:
                continue
            later, ids = carried_out(room, goal, items)
            views = renderer.view(CAMERA, eye), Renderer(later).view(CAMERA, eye)
            if (views[0].ids != views[1].ids).sum() < SMALLEST:
                continue
            (color, depth), (truth, _) = (Noise().spoil(v, np.random.default_rng(0)) for v in views)
            frame = replace(frame, color=color, depth=depth, masks=None)
            yield Pair(edit, goal, frame, memory, (room, later), views, ids, truth)
            if (made := made + 1) == EACH:
                break


def _edit(
    op: str, graph: SceneGraph, items: dict[int, int], rng: np.random.Generator
) -> dict[str, Any]:
    nodes, bearing = list(map(graph.node, items)), {e.object for e in graph.supports().values()}
    loose = [n.id for n in nodes if n.id not in bearing and max(n.solid.size) < 1.1]
    tops = [n.id for n in [*graph.find('floor'), *nodes] if n.is_a('floor') or n.is_a('table')]
    if not loose:
        raise InputError('nothing here can be carried')
    subject, label = {'subject': int(rng.choice(loose))}, {'label': str(rng.choice(NEW))}
    place = {'predicate': 'standing on', 'object': int(rng.choice(tops))}
    fields: dict[str, dict[str, Any]] = {
        'remove': subject,
        'relate': {**subject, **place},
        'add': {**label, **place},
        'replace': {**subject, **label},
    }
    return {'op': op, **fields[op]}


def carried_out(
    room: SimulatedRoom, goal: Goal, items: dict[int, int]
) -> tuple[SimulatedRoom, dict[int, int]]:
    things, ids = {item.id: item for item in room.items}, dict(items)
    for change in changes_of(goal):
        old, new = change
        was = things.pop(items[old.id]) if old else None
        if old and new and was and change.is_move:
            center = new.solid.placed(old.solid.local(np.array(was.box.center)))
            yaw = was.box.yaw + new.solid.yaw - old.solid.yaw
            things[was.id] = replace(was, box=Box(tuple(center.tolist()), was.box.size, yaw))
        elif new:
            ids[new.id] = was.id if was else 1000
            model = closest_model(new.label, new.solid.size) or ''
            things[ids[new.id]] = Item(ids[new.id], new.label, model, snug(model, new.solid))
    return replace(room, items=tuple(things.values())), ids


def copy_paste(pair: Pair, bounds: Pixels | None = None) -> ColorImage:
    """OpenCV's inpainting of the true mask, then a crop fitted to the goal's projected box.

    With `bounds`, a top left and a bottom right corner, the crop is fitted to those instead.
    """
    (change,), color = changes_of(pair.goal), np.array(pair.frame.color)
    own = pair.views[0].ids == pair.items[change.old.id] if change.old else None
    source, eye = color.copy(), np.asarray(pair.frame.world_T_camera)
    if own is not None:
        color = cv2.inpaint(
            color, cv2.dilate(own.view('u1'), np.ones((5, 5))), 3, cv2.INPAINT_TELEA
        )
    if change.new is None:
        return color
    box, target, seen_from = (change.old or change.new).solid, change.new.solid, eye
    if own is None or not change.is_move:  # a picture of the very model, taken in the same room
        item = next(i for i in pair.rooms[1].items if i.id == pair.items[change.new.id])
        box, target = Box((1.0, 1.0, item.box.size[2] / 2), item.box.size), item.box
        turn = pose(box.center, (0, 0, 1, 0.15)) @ pose((0, 0, 0), (0, 0.2, 0, 1))
        seen_from = turn @ pose((-min(3 * max(box.size), 2.2), 0, 0)) @ BODY_T_OPTICAL
        view = Renderer(replace(pair.rooms[0], items=(replace(item, box=box),))).view(
            CAMERA, seen_from
        )
        source, own = view.color, view.ids == item.id
    (start, old), (end, new) = _projected(box, seen_from), _projected(target, eye)
    if bounds is not None:
        start, old = np.reshape(cv2.boundingRect(own.view(np.uint8)), (2, 2))
        end, new = bounds[0], bounds[1] - bounds[0]
    warp, size = np.column_stack([np.diag(new / old), end - start * new / old]), own.shape[::-1]
    pasted = cv2.warpAffine(own.view(np.uint8), warp, size) > 0
    return np.where(pasted[..., None], cv2.warpAffine(source, warp, size), color)


def _projected(box: Box, world_T_camera: Pose) -> tuple[Pixels, Pixels]:
    pixels = CAMERA.project(transform(invert(world_T_camera), box.corners()))
    return pixels.min(axis=0), np.ptp(pixels, axis=0)


def without_depth(pair: Pair, config: Config) -> GoalImage:
    """From the true boxes in the image, as the thesis does. It chooses a place of its own."""
    ids, found = pair.views[0].ids, {}
    for item in pair.rooms[0].items:
        if (own := ids == item.id).sum() > SMALLEST / 4:
            x, y, width, height = cv2.boundingRect(own.view(np.uint8))
            box = np.divide((x, y, x + width, y + height), ids.shape[::-1] * 2)
            found[item.id] = Detection(item.label, 1.0, tuple(box.tolist()))
    graph, edit = graph_of(list(found.values())), dict(pair.edit)
    nodes = {node.extra.get('image_box'): node.id for node in graph.nodes}
    for key in {'subject', 'object'} & edit.keys():
        item_id = pair.items.get(edit[key], 0)
        edit[key] = nodes[found[item_id].box] if item_id in found else FLOOR
    frame = Frame(color=pair.frame.color, camera=CAMERA)
    return goal_image(frame, [edit], graph, config=config)


def pasted_in_place_of(pair: Pair, image: GoalImage) -> ColorImage:
    """Copy-paste that is not told the goal's place either, but given the one chosen from colour."""
    before = {(node.label, node.extra.get('image_box')) for node in image.goal.before.nodes}
    for node in image.goal.graph.nodes:
        if (node.label, box := node.extra.get('image_box')) not in before and box:
            return copy_paste(pair, np.reshape(box, (2, 2)) * (CAMERA.width, CAMERA.height))
    return copy_paste(pair)


def region_of(pair: Pair) -> Mask:
    """The rectangles round the edited object, before and after."""
    (change,), region = changes_of(pair.goal), np.zeros(pair.frame.depth.shape, bool)
    for node, view in zip(change, pair.views, strict=True):
        if node and (own := view.ids == pair.items[node.id]).any():
            region[around(own, 0, 0)] = True
    return region


def images_of(pair: Pair, config: Config) -> Iterator[tuple[str, ColorImage | None]]:
    """Each method's name and its image, or None if it refuses the edit."""
    yield 'copy-paste', copy_paste(pair)
    for name, memory in (('with depth', None), ('and memory', pair.memory)):
        try:
            yield name, goal_image(pair.frame, pair.goal, memory=memory, config=config).color
        except InputError:
            yield name, None
    try:
        flat = without_depth(pair, config)
    except InputError:
        flat = None
    yield 'no depth', flat.color if flat else None
    yield 'copy-paste in its place', pasted_in_place_of(pair, flat) if flat else None


def table(config: Config, seeds: Sequence[int] = ()) -> Iterator[str]:
    rows = defaultdict[str, dict[str, list[list[float]]]](lambda: defaultdict(list))
    refused = Counter[str]()
    for pair in (pair for seed in seeds or held_out_seeds() for pair in pairs(seed, config)):
        region = region_of(pair)
        for name, image in images_of(pair, config):
            if image is None:  # scored as an image in which nothing was done
                image = np.asarray(pair.frame.color)
                refused[name] += 1
            wrong, alike = cv2.absdiff(image, pair.truth), 100 * ssim(image, pair.truth)
            scores = [float(one.mean()) for one in (wrong, alike, wrong[region], alike[region])]
            for op in (pair.edit['op'], 'all'):
                rows[op][name].append(scores)
    yield 'MAE and SSIM over all pixels, then in the changed region:'
    for op in (op for op in (*OPS, 'all') if op in rows):
        yield f'  {op}, {len(rows[op]["copy-paste"])} pairs'
        for name, figures in rows[op].items():
            yield '    {}: {:.2f}, {:.1f}; {:.1f}, {:.1f}'.format(name, *np.mean(figures, axis=0))
    yield f'Refused: {dict(refused) or "none"}'
