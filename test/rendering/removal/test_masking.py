from dataclasses import replace

import numpy as np
import pytest
import torch
from scenes import BOX, ROOM, item, shot

import scene_graph_ros as sg
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.nets.sam_decoder import decode
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.alignment import on_wall
from scene_graph_ros.rendering.removal.outlines.limbs import with_limbs
from scene_graph_ros.rendering.removal.outlines.masking import Outline, _segmenter, outliner
from scene_graph_ros.rendering.removal.outlines.stands import stand_space
from scene_graph_ros.rendering.removal.seeds import BACKGROUND, LOOSE, OWN, Seeds, seeds_of_node

FRAME, GRAPH = shot(2), ROOM.graph()
DISPARITY = repaired(FRAME.color, FRAME.depth, FRAME.camera.fx)
OWN_PIXELS = FRAME.masks.ids == BOX.id

SHADE = item(7, 'box_0', 2.0, 2.9, 0.8, size=(0.35, 0.35, 0.25))
STEM = item(8, 'box_0', 2.0, 2.9, size=(0.05, 0.05, 0.8))
LARGE = item(9, 'box_0', 2.2, 1.4, size=(0.26, 0.28, 0.38))
SMALL = item(10, 'box_0', 2.2, 1.75, size=(0.16, 0.16, 0.16))
STILL_LIFE = shot(2, replace(ROOM, items=(SHADE, STEM, LARGE, SMALL)))
LEVEL = repaired(STILL_LIFE.color, STILL_LIFE.depth, STILL_LIFE.camera.fx)
IDS, CONFIG = STILL_LIFE.masks.ids, sg.Config()


def seeds_of(label, *items):
    """For a map in which these items are one node, and the others have none."""
    node = sg.Node(7, label, sg.Box.around(np.vstack([one.box.corners() for one in items]), 0))
    return seeds_of_node(STILL_LIFE, sg.SceneGraph([*ROOM.shell(), node]), node, ())


def outline(label, *items):
    return outliner(CONFIG)(STILL_LIFE.color, LEVEL, seeds_of(label, *items)).whole


def test_a_lamp_goes_with_the_stem_that_its_node_lacks():
    mask = outline('lamp', SHADE)
    assert grown(mask, 2)[np.isin(IDS, (SHADE.id, STEM.id))].mean() > 0.97
    assert not mask[~grown(np.isin(IDS, (SHADE.id, STEM.id)), 10)].any()


def test_a_pedestal_is_looked_for_down_to_its_support():
    seeds, size = seeds_of('lamp', SHADE), IDS.shape[::-1]
    points = seeds.site.points(LEVEL, np.s_[:, :], size)
    stand = stand_space(seeds.site, points, seeds.roles == OWN)
    assert stand.seen[(STEM.id == IDS) & (seeds.roles != OWN)].all()
    assert abs(np.nonzero(stand.foot)[0].max() - np.nonzero(STEM.id == IDS)[0].max()) < 10
    assert stand_space(seeds_of('box', SHADE).site, points, seeds.roles == OWN) is None


@pytest.mark.parametrize(('label', 'both'), [('object', True), ('bottle', False)])
def test_two_things_in_one_node_both_go_unless_its_class_is_never_so_large(label, both):
    mask = grown(outline(label, LARGE, SMALL), 2)
    assert mask[LARGE.id == IDS].mean() > 0.97
    assert mask[SMALL.id == IDS].mean() == pytest.approx(float(both), abs=0.03)


def test_the_rearranged_decoder_gives_the_librarys_masks():
    decoder = _segmenter(CONFIG.images.segmenter, CONFIG.compute.device)._net.model
    decoder, random = decoder.mask_decoder, torch.Generator().manual_seed(0)
    shapes = (1, 32, 12, 20), (1, 64, 6, 10), (1, 256, 3, 5), (1, 256, 3, 5), (2, 3, 256)
    fine, middle, coarse, positions, prompts = (
        torch.randn(shape, generator=random).to(decoder.iou_token.weight) for shape in shapes
    )
    theirs = decoder(coarse, positions, prompts[None], 0 * coarse, True, [fine, middle])
    ours = decode(decoder, prompts, (fine, middle, coarse), positions[0].flatten(1).T)
    for one, other in zip(ours, theirs, strict=False):
        torch.testing.assert_close(one[:, 1:], other[0], atol=1e-2, rtol=1e-2)


def test_the_network_outlines_a_thing_whose_depth_is_shifted_and_partly_missing():
    depth = np.roll(FRAME.depth, 3, axis=1)
    rows = np.nonzero(OWN_PIXELS)[0]
    depth[rows.min() - 3 : rows.min() + 8] = 0
    seeds = seeds_of_node(replace(FRAME, depth=depth), GRAPH, GRAPH.node(BOX.id), ())
    assert (seeds.roles == OWN)[OWN_PIXELS].mean() < 0.85
    mask = outliner(sg.Config())(
        FRAME.color, repaired(FRAME.color, depth, FRAME.camera.fx), seeds
    ).whole
    assert mask[OWN_PIXELS].mean() > 0.96
    assert not mask[~grown(OWN_PIXELS, 5)].any()


def test_the_network_finds_the_rest_of_a_thing_from_a_part_of_it():
    seeds = seeds_of_node(FRAME, GRAPH, GRAPH.node(BOX.id), ())
    lower = seeds.roles[int(np.quantile(np.nonzero(OWN_PIXELS)[0], 0.75)) :]
    lower[lower == OWN] = BACKGROUND
    assert outliner(sg.Config())(FRAME.color, DISPARITY, seeds).whole[OWN_PIXELS].mean() > 0.95


def test_seeds_on_a_bare_wall_outline_nothing():
    roles = np.full(OWN_PIXELS.shape, BACKGROUND, np.uint8)
    roles[15:35, 140:165] = OWN
    assert not np.isin(FRAME.masks.ids[roles == OWN], [item.id for item in ROOM.items]).any()
    assert not outliner(sg.Config())(FRAME.color, DISPARITY, Seeds(roles, roles, roles)).whole.any()


def test_a_slab_of_wall_in_a_node_is_told_from_the_thing():
    wall = (FRAME.masks.ids > 1) & ~np.isin(FRAME.masks.ids, [item.id for item in ROOM.items])
    slab = np.zeros_like(wall)
    slab[15:35, 140:165] = True
    found = on_wall(FRAME, slab | OWN_PIXELS, wall & ~slab)
    assert found[slab].mean() > 0.9
    assert not found[OWN_PIXELS].any()


def test_a_chairs_leg_with_no_depth_is_found_on_a_plain_floor_only():
    seat, leg, under = np.zeros((3, 240, 320), bool)
    seat[60:100, 130:190], leg[100:150, 140:142], under[100:160, 125:195] = True, True, True
    roles = np.where(seat, OWN, BACKGROUND).astype(np.uint8)
    seeds = Seeds(roles, 0 * roles, 0.0 * roles, under=under)
    plain = np.full((*seat.shape, 3), 180, np.uint8)
    patterned = np.random.default_rng(0).integers(60, 250, plain.shape, np.uint8)
    plain[seat | leg] = patterned[seat | leg] = 30
    whole = with_limbs(seat, seeds, plain, level := np.ones(seat.shape))
    assert whole[leg].mean() > 0.9
    assert not whole[~grown(seat | leg, 2)].any()
    assert np.array_equal(with_limbs(seat, seeds, patterned, level), seat)


def test_a_segmenter_that_cannot_be_loaded_is_reported_and_done_without(tmp_path, caplog):
    assert outliner(sg.Config(images={'segmenter': str(tmp_path)})) is Outline
    assert 'images.segmenter' in caplog.text


def test_an_armrest_goes_with_its_chair_but_a_patch_of_its_colour_on_the_wall_stays():
    back, arm = np.zeros((2, 240, 320), bool)
    back[60:160, 100:180], arm[120:130, 180:215] = True, True
    roles = np.where(back, OWN, np.where(arm, LOOSE, BACKGROUND)).astype(np.uint8)
    seeds = Seeds(roles, 0 * roles, 0.0 * roles, under=np.zeros_like(back))
    color = np.where((back | arm)[..., None], 20, np.full((240, 320, 3), 180)).astype(np.uint8)
    floating, flush = (np.where(near, 0.5, 0.3) for near in (back | arm, back))
    assert with_limbs(back, seeds, color, floating)[arm].mean() > 0.9
    assert np.array_equal(with_limbs(back, seeds, color, flush), back)
