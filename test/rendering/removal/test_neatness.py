"""What keeps a removal from catching the eye, and the choice of the neatest frame."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scenes import ROOM, SOFA, TABLE, item, pose_at, shot

import scene_graph_ros as sg
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.rendering.frame_choice import Candidate, FrameChoice, shortlisted
from scene_graph_ros.rendering.inpainting import fill_with
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.blemishes import blemishes
from scene_graph_ros.rendering.removal.margins import backdrops, hole_of
from scene_graph_ros.rendering.removal.remover import STILL
from scene_graph_ros.rendering.removal.seams import mend_seams
from scene_graph_ros.rendering.removal.seeds import seeds_of_node
from scene_graph_ros.rendering.removal.tops import top_under

CRATE = item(9, 'box_0', 1.85, 1.3, 0.74, size=(0.4, 0.5, 0.45), on=TABLE.id)
LADEN = replace(ROOM, items=(SOFA, TABLE, CRATE))
FRAME, GRAPH = shot(2, LADEN), sg.relate(LADEN.graph())
OWN, SHAPE = FRAME.masks.ids == CRATE.id, FRAME.depth.shape


def region(rows, columns):
    mask = np.zeros(SHAPE, bool)
    mask[slice(*rows), slice(*columns)] = True
    return mask


def wall(*patches):
    """A pale image, with each (mask, colour) painted on it."""
    color = np.full((*SHAPE, 3), 200, np.uint8)
    for mask, rgb in patches:
        color[mask] = rgb
    return color


def test_a_tables_top_ends_behind_the_thing_where_it_truly_does():
    bare, seeds = shot(2, replace(ROOM, items=(SOFA, TABLE))), seeds_of(FRAME)
    level = repaired(FRAME.color, FRAME.depth, FRAME.camera.fx)
    top = top_under(seeds, OWN, grown(OWN, 3), FRAME.color, level)
    table = bare.masks.ids == TABLE.id
    assert 0.15 < table[OWN].mean() < 0.7
    assert (top.area == table)[OWN].mean() > 0.93
    assert np.median(abs(top.disparity * bare.depth - 1)[OWN & table & top.area]) < 0.02


def test_another_things_hole_is_no_part_of_a_top():
    other = region((150, 200), (220, 300))
    level = repaired(FRAME.color, FRAME.depth, FRAME.camera.fx)
    alone, beside = (
        top_under(seeds_of(FRAME), OWN, holes, FRAME.color, level)
        for holes in (grown(OWN, 3), grown(OWN, 3) | other)
    )
    assert np.array_equal(beside.hole, grown(OWN, 3))
    assert np.array_equal(beside.area, alone.area)


def seeds_of(frame):
    return seeds_of_node(frame, GRAPH, GRAPH.node(CRATE.id), ())


def test_a_black_foot_that_gives_no_depth_goes_with_its_thing():
    rows, columns = np.nonzero(OWN)
    middle = int(np.median(columns))
    foot = region((rows.max() - 3, rows.max() + 6), (middle - 9, middle + 9)) & ~OWN
    color = np.where(foot[..., None], np.uint8(0), FRAME.color)
    frame = replace(FRAME, color=color, depth=FRAME.depth * ~foot)
    assert hole_of(OWN, seeds_of(frame), color, OWN & False, False)[foot].all()


def test_the_side_of_a_picture_that_ends_above_a_hole_is_not_drawn_into_it():
    hole, stand = region((110, 150), (120, 200)), region((150, 240), (100, 220))
    color = wall((region((0, 102), (140, 180)), (150, 30, 30)))
    filled = fill_with(STILL, color, np.where(hole, 0, 0.5).astype('f4'), hole, stand)[0]
    assert filled[hole].min() > 190


def test_a_board_round_a_hole_is_continued_but_a_picture_beside_it_is_not():
    hole, board = region((100, 130), (130, 160)), region((60, 170), (90, 170))
    picture = region((90, 140), (174, 200))
    color = wall((board, (140, 90, 40)), (picture, (20, 60, 160)))
    found = backdrops(board | picture, hole, color)
    assert found[grown(hole, 5) & ~hole].all()
    assert not found[grown(picture, -3)].any()


def test_a_speck_at_the_rim_goes_but_a_cable_that_leads_away_stays():
    hole, speck = region((100, 140), (100, 140)), region((96, 99), (138, 141))
    cable = region((120, 122), (140, 220))
    seen = wall((speck | cable, 20))
    mend_seams(color := seen.copy(), seen, seen, hole, grown(hole, -3))
    assert color[speck].min() > 190
    assert color[cable].max() < 30


def test_a_blob_is_a_blemish_and_a_straight_edge_is_none():
    filled, floor = region((80, 160), (120, 200)), (region((120, 240), (0, 320)), 60)
    blob = cv2.circle(np.zeros(SHAPE, np.uint8), (160, 110), 8, 1, -1) > 0
    assert blemishes(wall(floor), filled, filled) < 0.01
    assert blemishes(wall(floor, (blob, 60)), filled, filled) > 0.5


def candidates(*worths, step=0.1):
    eyes = (pose((step * i, 0, 0)) @ pose_at(2) for i in range(len(worths)))
    return [Candidate(replace(FRAME, world_T_camera=e), i, worths[i]) for i, e in enumerate(eyes)]


@pytest.mark.parametrize(
    ('worths', 'step', 'kept'),
    [
        ((0.6, 0.9, 0.3, 1.0, 0.7, 0.8), 0.1, [3, 1, 5, 4]),
        ((0.4, 1.0, 0.45), 0.1, [1]),
        ((0.8, 1.0, 0.9), 0.001, [1]),
        ((0, 0, 0), 0.1, [0]),
    ],
)
def test_the_shortlist_has_the_worthiest_frames_of_different_places(worths, step, kept):
    shortlist = []
    for one in candidates(*worths, step=step):
        shortlist = shortlisted(shortlist, one)
    assert [one.number for one in shortlist] == kept


@pytest.mark.parametrize(
    ('found', 'chosen', 'drawn'),
    [((12, 4, 9), 1, 3), ((2, 0, 0), 0, 1), ((5, 4.9, 4.8), 0, 3), ((None, 8, 9), 1, 3)],
)
def test_the_neatest_frame_is_shown_unless_the_worthiest_is_about_as_neat(found, chosen, drawn):
    shortlist, results = candidates(1.0, 0.9, 0.8), list(found)

    def draw(_):
        if (result := results.pop(0)) is None:
            raise sg.OutOfView([GRAPH.node(CRATE.id)])
        return SimpleNamespace(blemishes=result)

    assert FrameChoice(shortlist, 0, SourceFrames()).neatest(draw)[0] == chosen
    assert len(found) - len(results) == drawn
