from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import BOX, ROOM, SOFA, TABLE, VASE, frames, pose_at, shot

import scene_graph_ros as sg
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.hiding import Hider, hide_live
from scene_graph_ros.rendering.removal.margins import bitten
from scene_graph_ros.rendering.removal.relighting import relight
from scene_graph_ros.rendering.removal.seeds import GROUND, seeds_of_node
from scene_graph_ros.rendering.removal.shadows import lift_glow

EDGES = sg.Config(images={'segmenter': 'none'})
FRAME, GRAPH = shot(2), sg.relate(ROOM.graph())
DISPARITY = repaired(FRAME.color, FRAME.depth, FRAME.camera.fx)
OWN_PIXELS = FRAME.masks.ids == BOX.id


def error(color, truth, where):
    return cv2.absdiff(color, truth)[where].mean()


def points_of(frame):
    return transform(frame.world_T_camera, frame.camera.unproject(frame.depth))


def without_the_box(frame, **options):
    return sg.goal_image(frame, [f'remove {BOX.id}'], GRAPH, config=EDGES, **options)


def test_a_shadow_and_a_strap_go_too_but_a_neighbour_stays():
    bare = shot(2, replace(ROOM, items=(SOFA, TABLE, VASE))).color
    color, floor = bare.copy(), FRAME.masks.ids == 1
    shadow = floor & BOX.box.contains(points_of(FRAME).reshape(-1, 3), 0.12).reshape(floor.shape)
    color[shadow] = 0.7 * color[shadow]
    row, column = np.argwhere(OWN_PIXELS)[-1]
    color[row : row + 9, column - 1 : column + 1] = 10
    color[OWN_PIXELS] = FRAME.color[OWN_PIXELS]
    image = without_the_box(replace(FRAME, color=color))
    assert error(image.color, bare, shadow) < 0.4 * error(color, bare, shadow)
    assert image.color[row : row + 9, column].min() > 30
    assert not image.changed[np.isin(FRAME.masks.ids, (TABLE.id, VASE.id))].any()


def test_the_network_lifts_a_things_shadow_and_leaves_a_lit_floor_alone():
    seeds = seeds_of_node(FRAME, GRAPH, GRAPH.node(BOX.id), ())
    bare = shot(2, replace(ROOM, items=(SOFA, TABLE, VASE))).color
    shadow = (FRAME.masks.ids == 1) & (FRAME.color[..., 1] < 0.88 * bare[..., 1])
    shadow &= ~grown(OWN_PIXELS, 3)  # the rim is filled in afterwards
    shaded, lit = FRAME.color.copy(), bare.copy()
    lit[OWN_PIXELS] = FRAME.color[OWN_PIXELS]
    for color in (shaded, lit):
        relight(color, DISPARITY, [seeds], OWN_PIXELS, EDGES)
    assert error(shaded, bare, shadow) < 0.5 * error(FRAME.color, bare, shadow)
    assert error(lit, bare, shadow) < 0.15 * error(FRAME.color, bare, shadow)


def test_a_neighbour_that_the_rim_covered_is_given_back():
    seen, (thing, neighbour) = np.full((240, 320, 3), 200, np.uint8), np.zeros((2, 240, 320), bool)
    thing[100:140, 100:140], neighbour[100:140, 140:180] = True, True
    seen[thing], seen[neighbour], hole = (30, 30, 160), (160, 30, 30), grown(thing, 5)
    bites = bitten(seen, np.where(hole[..., None], np.uint8(200), seen), hole, thing, hole & False)
    assert bites[105:135, 142:145].all()
    assert not bites[~neighbour].any()


def test_a_vivid_things_glow_goes_but_a_floor_of_its_hue_keeps_its_colour():
    apart = cv2.distanceTransform((~OWN_PIXELS).view(np.uint8), cv2.DIST_L2, 3)
    seeds, near = seeds_of_node(FRAME, GRAPH, GRAPH.node(BOX.id), ()), (apart > 2) & (apart < 9)
    pale = np.full_like(FRAME.color, 190)
    pale[..., 2] -= (60 * (1 - apart / 12).clip(0)).astype(np.uint8)
    wooden, near = FRAME.color.copy(), near & (seeds.surfaces == GROUND)
    for color in (pale, wooden):
        color[OWN_PIXELS] = 220, 130, 0
        lift_glow(color, seeds, OWN_PIXELS)
    assert pale[near].min(axis=1).mean() > 180
    assert error(wooden, FRAME.color, near) < 2


def test_what_another_frame_saw_is_copied_despite_its_exposure_and_pose():
    def with_pattern(frame):
        """A stain on the floor behind the box, which no filling could guess."""
        x, y, _ = (points_of(frame) - BOX.box.center).transpose(2, 0, 1)
        spot = (np.hypot(x + 0.45, y) < 0.12) & (frame.masks.ids == 1)
        return replace(frame, color=np.where(spot[..., None], np.uint8(20), frame.color)), spot

    eye = pose((0, 0.55, 0)) @ pose_at(2)
    truth, spot = with_pattern(shot(2, replace(ROOM, items=(SOFA, TABLE, VASE)), eye=eye))
    frame = with_pattern(shot(2, eye=eye))[0]
    spot &= frame.masks.ids == BOX.id
    above = pose((1.0, 2.9, 2.2), (1, 0, 0, 0))
    other, memory = with_pattern(shot(3, eye=above))[0], SourceFrames()
    dimmer = (0.8 * other.color).astype(np.uint8)
    memory.keep(replace(other, color=dimmer, world_T_camera=pose((0.01, 0, 0)) @ above))
    filled, recalled = (without_the_box(frame, memory=one).color for one in (None, memory))
    assert spot.sum() > 30
    assert error(recalled, truth.color, spot) < 0.5 * error(filled, truth.color, spot)


@pytest.mark.parametrize('graph', [GRAPH, None])
def test_live_hiding_takes_names_from_a_graph_or_from_masks(graph):
    view = hide_live(FRAME, graph, ['box'], SourceFrames(), EDGES).render(np.eye(4))
    bare = shot(2, replace(ROOM, items=(SOFA, TABLE, VASE)))
    assert error(view.color, bare.color, OWN_PIXELS) < 0.55 * error(
        FRAME.color, bare.color, OWN_PIXELS
    )
    assert np.median(abs(view.depth - bare.depth)[OWN_PIXELS]) < 0.05


def test_what_a_hidden_thing_carries_is_hidden_with_it():
    assert Hider(FRAME, GRAPH, EDGES).without(['table']).gone == {
        TABLE.id: 'table',
        VASE.id: 'vase',
    }


def test_hiding_everything_leaves_the_floor_and_the_walls():
    view, bare = (
        Hider(FRAME, GRAPH, EDGES).room().render(np.eye(4)),
        shot(2, replace(ROOM, items=())),
    )
    things = np.isin(FRAME.masks.ids, [item.id for item in ROOM.items]) & (bare.depth > 0)
    assert np.quantile(abs(view.depth - bare.depth)[things], 0.95) < 0.1
    assert error(view.color, bare.color, things) < 0.5 * error(FRAME.color, bare.color, things)


def test_a_keyframe_gives_way_to_a_sharper_one_or_live_to_a_newer_one():
    sharp = frames()[0]
    blurred, store = replace(sharp, color=cv2.blur(sharp.color, (7, 7))), SourceFrames()
    assert [store.keep(one) for one in (blurred, sharp, blurred)] == [True, False, False]
    assert [np.array_equal(frame.color, sharp.color) for frame, _ in store.kept] == [True]
    store.keep(replace(blurred, stamp=sharp.stamp + 5), live=True)
    assert [frame.stamp for frame, _ in store.kept] == [sharp.stamp + 5]
