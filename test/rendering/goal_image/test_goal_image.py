from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import BLIND, BOX, ROOM, SOFA, TABLE, VASE, clean_graph, node_at, pose_at, shot

import scene_graph_ros as sg
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import pose, separation
from scene_graph_ros.graph.model import Edge
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image.cutting import EDGED, share_on_edges
from scene_graph_ros.rendering.goal_image.flat.attitude import attitude
from scene_graph_ros.rendering.goal_image.flat.graph import box_of, graph_of
from scene_graph_ros.rendering.goal_image.light import Light, lit_share
from scene_graph_ros.rendering.goal_image.recorded import better_shown, worth_for
from scene_graph_ros.rendering.goal_image.registration import registered
from scene_graph_ros.rendering.sight import Alteration, fitness, share_in_image
from scene_graph_ros.research.tables import editing
from scene_graph_ros.sim.walk import CAMERA

CONFIG = sg.Config.load(None, BLIND)
EDGES = sg.Config(images={'segmenter': 'none'})
TIME = 2


@pytest.fixture(scope='module')
def frame():
    return shot(TIME, camera=CAMERA)


def pictured(frame, edit):
    """The image, and the frame of the room once the goal has been carried out."""
    graph = clean_graph()
    ids = {
        name: node_at(graph, item).id
        for name, item in (('box', BOX), ('vase', VASE), ('table', TABLE))
    }
    image = sg.goal_image(frame, [edit.format(**ids)], graph, config=CONFIG)
    items = {node_at(graph, item).id: item.id for item in ROOM.items}
    return image, shot(TIME, editing.carried_out(ROOM, image.goal, items)[0], CAMERA)


@pytest.mark.parametrize(
    'edit',
    [
        'remove {vase}',
        'remove {box}',
        '{box} on {table}',
        'add backpack on {table}',
        'replace {box} with plant',
    ],
)
def test_each_edit_looks_like_the_room_after_it(frame, edit):
    image, after = pictured(frame, edit)
    region = frame.masks.ids != after.masks.ids
    ours, undone = (
        cv2.absdiff(one, after.color)[region].mean() for one in (image.color, frame.color)
    )
    assert ours < 0.55 * undone
    known = region & (after.depth > 0)
    assert np.median(abs(image.depth - after.depth)[known]) < 0.06
    assert np.array_equal(image.color[~image.changed], frame.color[~image.changed])
    assert np.array_equal(image.depth[~image.changed], frame.depth[~image.changed])
    assert not image.changed[~grown(region, 130)].any()


def test_an_edit_gives_the_same_picture_whatever_was_drawn_before_it(frame):
    graph = clean_graph()
    box, vase, table = (node_at(graph, item).id for item in (BOX, VASE, TABLE))
    edits = f'{box} on {table}', f'replace {box} with plant', f'remove {box}', f'remove {vase}'
    draw = partial(sg.goal_image, graph=graph, config=CONFIG)
    in_turn = [draw(frame, [edit]) for edit in edits]
    for edit, image in zip(edits, in_turn, strict=True):
        alone = draw(replace(frame), [edit])
        assert np.array_equal(image.color, alone.color)
        assert np.array_equal(image.depth, alone.depth)


def test_a_frame_whose_pixels_were_overwritten_is_drawn_anew(frame):
    graph, own = clean_graph(), replace(frame, color=frame.color.copy())
    edits = [f'remove {node_at(graph, BOX).id}']
    sg.goal_image(own, edits, graph, config=EDGES)
    own.color[:] //= 2
    again, alone = (sg.goal_image(one, edits, graph, config=EDGES) for one in (own, replace(own)))
    assert np.array_equal(again.color, alone.color)


def test_a_moved_thing_comes_whole_from_a_frame_that_saw_it(frame):
    goal, memory = sg.imagine(ROOM.graph(), ['box on table']), sg.Memory()
    memory.add(frame)
    later = editing.carried_out(ROOM, goal, {item.id: item.id for item in ROOM.items})[0]
    eye = frame.world_T_camera @ pose(xyzw=(0, -0.3, 0, 1))  # turned away from where the box is
    turned, after = shot(TIME, eye=eye), shot(TIME, later, eye=eye)
    with pytest.raises(sg.OutOfView):
        sg.goal_image(turned, goal, config=CONFIG)
    image, own = (
        sg.goal_image(turned, goal, memory=memory, config=CONFIG),
        after.masks.ids == BOX.id,
    )
    assert image.changed[own].mean() > 0.85
    ours, undone = (
        cv2.absdiff(one, after.color)[own].mean() for one in (image.color, turned.color)
    )
    assert ours < 0.55 * undone


def test_a_moved_thing_that_no_frame_shows_well_is_drawn_as_a_model_of_its_class():
    goal = sg.imagine(ROOM.graph(), ['box on table'])
    eye = pose_at(TIME) @ pose(xyzw=(0, -0.12, 0, 1))  # most of the box is outside the image
    later = editing.carried_out(ROOM, goal, {item.id: item.id for item in ROOM.items})[0]
    image = sg.goal_image(shot(TIME, eye=eye), goal, config=EDGES)
    assert 'a model is drawn' in image.notes[0]
    assert image.changed[shot(TIME, later, eye=eye).masks.ids == BOX.id].mean() > 0.9


def moved_by(offset):
    """A goal in which only the box has moved."""
    goal = sg.imagine(ROOM.graph(), [])
    nodes = [n.at(n.box.moved(offset)) if n.id == BOX.id else n for n in goal.graph.nodes]
    return replace(goal, graph=replace(goal.graph, nodes=nodes))


def test_a_thing_that_barely_moves_keeps_its_own_pixels(frame):
    image = sg.goal_image(frame, moved_by(np.array([0.01, 0, 0.01])), config=EDGES)
    assert not image.changed.any()
    assert 'barely moves' in image.notes[0]


def test_a_thing_is_not_drawn_from_a_view_that_shows_it_far_smaller():
    frame = shot(TIME)
    ahead = frame.world_T_camera @ (0, 0, 0.7, 1)
    image = sg.goal_image(frame, moved_by(ahead[:3] - BOX.box.center), config=EDGES)
    assert 'a model is drawn' in image.notes[0]


def test_an_outline_across_a_bare_surface_is_told_from_a_things(frame):
    own, disparity = frame.masks.ids == BOX.id, reciprocal(frame.depth)
    wall = grown(frame.masks.ids == np.bincount(frame.masks.ids[0]).argmax(), -15)
    assert share_on_edges(own, frame.color, disparity) > EDGED
    assert share_on_edges(wall, frame.color, disparity) < EDGED


def test_a_new_thing_is_put_where_the_frame_shows_it():
    frame, graph = shot(TIME), ROOM.graph()
    for seed in range(3):
        image = sg.goal_image(frame, ['add bottle on floor'], graph, seed=seed, config=EDGES)
        assert share_in_image(frame, image.goal.moves[0].end) == 1
        assert not image.notes


def test_a_goal_is_placed_anew_only_if_a_frame_would_show_that_better():
    frames, graph = [shot(TIME)], ROOM.graph()
    solve = partial(sg.imagine, graph, ['add bottle on floor'], 0, EDGES)
    other = better_shown(solve(None), 0.0, solve, frames, False)
    worth = worth_for(other, False)(frames[0])
    assert worth > 0
    assert better_shown(other, worth, solve, frames, False) is None


def test_a_frame_is_worth_less_if_it_is_rolled_or_cuts_the_thing_off():
    graph = ROOM.graph()
    turns = (0, 0, 0, 1), (0, 0, 0.25, 1), (0, -0.12, 0, 1)
    level, *worse = (
        fitness(
            shot(TIME, eye=pose_at(TIME) @ pose(xyzw=q)), [Alteration(graph.node(BOX.id), None)]
        )
        for q in turns
    )
    assert max(worse) < 0.5 * level


def test_a_new_thing_is_as_blurred_as_a_frame_that_was_taken_while_turning(frame):
    goal, steps = sg.imagine(ROOM.graph(), ['add bottle on table']), []
    for color in frame.color, cv2.blur(frame.color, (9, 1)):
        drawn = sg.goal_image(replace(frame, color=color), goal, config=EDGES).color
        added = cv2.absdiff(drawn, color)[..., 0].astype(int)
        steps.append([np.sort(abs(np.diff(added, axis=i)), None)[-20:].mean() for i in (1, 0)])
    across, down = np.divide(steps[1], steps[0])
    assert across < 0.6 < down


def test_light_takes_a_rooms_tint_but_not_the_colour_of_its_furniture():
    white = np.full((80, 80, 3), 200, np.uint8)
    wooden = np.vstack([white[:30], np.full((50, 80, 3), (220, 150, 80), np.uint8)])
    assert np.ptp(Light.of(wooden).gain) < 0.01
    red, green, _ = Light.of((white * (1, 0.82, 0.88)).astype(np.uint8)).gain
    assert red > 1.12 * green


def test_a_pose_that_is_a_little_off_is_registered_with_the_map(frame):
    off = replace(frame, world_T_camera=pose((0.015, -0.01, 0.01)) @ frame.world_T_camera)
    refined = registered(off, clean_graph()).world_T_camera
    assert separation(refined, frame.world_T_camera)[0] < 0.007
    assert registered(off, ROOM.graph()) is off  # boxes alone say too little


def test_a_new_thing_whose_box_is_sunk_in_the_floor_is_drawn_standing_on_it():
    graph, frame, images = ROOM.graph(), shot(TIME, replace(ROOM, items=())), []
    graph = graph.among(node.id for node in graph.nodes if node.kind.structural)
    for sunk in (0, 0.1):
        node = sg.Node(99, 'box', BOX.box.moved(np.array([0, 0, -sunk])))
        later = replace(graph, nodes=[*graph.nodes, node], edges=[Edge(99, 'standing on', 1)])
        goal = replace(sg.imagine(graph, []), graph=later)
        images.append(sg.goal_image(frame, goal, config=EDGES))
    assert images[0].changed.sum() > 500
    assert cv2.absdiff(images[0].color, images[1].color)[images[0].changed].mean() < 3


def test_a_new_thing_that_the_frame_shows_in_mid_air_is_a_blemish(frame):
    graph = sg.relate(ROOM.graph())
    goal = sg.imagine(graph, [f'add cup on {TABLE.id}'], config=EDGES)
    *others, cup = goal.graph.nodes
    beside = cup.at(cup.solid.moved(np.array([0, 2.2 - cup.solid.center[1], 0])))
    off = replace(goal, graph=replace(goal.graph, nodes=[*others, beside]))
    assert sg.goal_image(frame, goal, config=EDGES).blemishes == 0
    assert sg.goal_image(frame, off, config=EDGES).blemishes == pytest.approx(10, abs=1)


def test_a_photos_pitch_and_the_heading_of_its_walls_come_from_its_edges(frame):
    x, y, z = frame.world_T_camera[:3, 2]
    pitch, heading = attitude(frame.color, CAMERA, 0.15 - np.arcsin(z))
    assert pitch == pytest.approx(-np.arcsin(z), abs=0.04)
    assert np.sin(2 * (heading + np.arctan2(y, x))) == pytest.approx(0, abs=0.08)
    assert attitude(np.zeros_like(frame.color), CAMERA, 0.3)[0] == pytest.approx(0.3)


def test_a_thing_is_dimmed_by_shade_on_its_support_but_not_by_another_material():
    wood, under = np.tile(np.float32([180, 130, 90]), (100, 1)), np.arange(100) < 20
    shaded, mat = (np.where(under[:, None], one, wood) for one in (0.7 * wood, (40, 60, 110)))
    assert lit_share(shaded, under) < 0.8 * lit_share(wood, under)
    assert lit_share(mat, under) == pytest.approx(lit_share(wood, under))


def test_a_new_thing_is_hidden_by_what_is_before_it_and_has_a_shadow(frame):
    graph, box = ROOM.graph(), sg.Box((1.25, 1.3, 0.4), (0.4, 0.5, 0.8))
    goal = sg.imagine(graph, [])
    goal = replace(goal, graph=replace(graph, nodes=[*graph.nodes, sg.Node(99, 'box', box)]))
    image = sg.goal_image(frame, goal, config=CONFIG)
    nearer = grown((frame.masks.ids == TABLE.id) | (frame.masks.ids == VASE.id), -3)
    moved = image.changed & (abs(image.depth - frame.depth) > 0.1) & (frame.depth > 0)
    assert moved.sum() > 300
    assert not moved[nearer].any()
    shaded = image.changed & ~grown(moved, 4) & (frame.depth > 0)
    assert (image.color[shaded].astype(int) - frame.color[shaded]).mean() < -2


@pytest.mark.parametrize('transparent', [True, False])
def test_an_object_is_taken_from_another_picture(tmp_path, transparent):
    room = replace(ROOM, items=(TABLE,))
    picture = np.full((90, 90, 4), (200, 200, 190, 255 * (not transparent)), np.uint8)
    cv2.circle(picture, (45, 45), 30, (250, 0, 250, 255), -1)
    Image.fromarray(picture).save(tmp_path / 'ball.png')
    sources = {'Ball': tmp_path / 'ball.png'}
    image = sg.goal_image(shot(TIME, room), ['add ball on table'], room.graph(), sources=sources)
    pink = (image.color[..., 0] > 150) & (image.color[..., 1] < 40) & (image.color[..., 2] > 150)
    assert pink[around(pink, 0, 0)].mean() == pytest.approx(np.pi / 4, abs=0.1)
    assert not image.notes


def test_what_is_out_of_view_is_named(frame):
    eye = frame.world_T_camera @ np.diag([-1, 1, -1, 1])
    with pytest.raises(sg.OutOfView, match=f'vase {VASE.id} is out of view'):
        sg.goal_image(shot(TIME, eye=eye), ['remove vase'], ROOM.graph(), config=CONFIG)


def test_a_frame_is_enough_without_a_graph_or_a_pose(frame):
    image = sg.goal_image(replace(frame, world_T_camera=None), ['remove vase'], config=CONFIG)
    assert image.changed[frame.masks.ids == VASE.id].mean() > 0.95
    with pytest.raises(sg.InputError, match='world_T_camera'):
        sg.goal_image(replace(frame, world_T_camera=None), ['remove vase'], ROOM.graph())


def flat(frame, *edits):
    found = []
    for item in ROOM.items:
        x, y, width, height = cv2.boundingRect((frame.masks.ids == item.id).view(np.uint8))
        found.append(
            Detection(
                item.label, 1, tuple(np.divide((x, y, x + width, y + height), (640, 480) * 2))
            )
        )
    return sg.goal_image(sg.Frame(color=frame.color, camera=CAMERA), edits, graph_of(found))


def foot(image, label):
    left, _, right, bottom = box_of(image.goal.graph.find(label)[0]) * ((640, 480) * 2)
    return int(bottom) - 1, int(left + right) // 2


def test_from_colour_alone_a_thing_is_removed(frame):
    image, own = flat(frame, 'remove box'), frame.masks.ids == BOX.id
    after = shot(TIME, replace(ROOM, items=(SOFA, TABLE, VASE)), CAMERA).color
    assert (
        cv2.absdiff(image.color, after)[own].mean()
        < 0.7 * cv2.absdiff(frame.color, after)[own].mean()
    )
    assert not image.changed[~grown(own, 50)].any()
    assert not image.measured


@pytest.mark.parametrize(
    ('edit', 'label', 'ground'),
    [
        ('vase on floor', 'vase', 1),
        ('add bottle on table', 'bottle', TABLE.id),
        ('add pillow on floor', 'pillow', 1),
    ],
)
def test_from_colour_alone_a_thing_stands_on_what_was_asked(frame, edit, label, ground):
    image = flat(frame, edit)
    row, column = foot(image, label)
    assert frame.masks.ids[row, column] == ground
    assert cv2.absdiff(image.color, frame.color)[row - 12 : row, column - 8 : column + 8].mean() > 8


def test_from_colour_alone_sides_hold_and_a_replacement_stays_there(frame):
    image = flat(frame, 'replace vase with bottle', 'box left of table')
    assert foot(image, 'box')[1] < 640 * box_of(image.goal.graph.find('table')[0])[0]
    assert abs(foot(image, 'bottle')[1] - np.nonzero(frame.masks.ids == VASE.id)[1].mean()) < 30


@pytest.mark.parametrize(
    ('edit', 'cause'),
    [
        ('remove lamp', 'the image shows'),
        ('remove table', 'rests on what is removed'),
        ('vase higher than box', 'give depth'),
    ],
)
def test_from_colour_alone_what_cannot_be_done_is_refused(frame, edit, cause):
    with pytest.raises(sg.InputError, match=cause):
        flat(frame, edit)
