from functools import cache
from itertools import combinations

import numpy as np
import pytest
import shapely
from buildings import house
from graphs import study
from PIL import Image
from scenes import command

import scene_graph_ros as sg
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.planning.synthesis.furnish import furnished
from scene_graph_ros.planning.synthesis.priors import priors
from scene_graph_ros.research.tables.synthesis import trait_shares, without

BENT = [(0, 0), (0, 5.5), (3.5, 5.5), (3.5, 3), (6, 3), (6, 0)]
DEFINING = {'bedroom': 'bed', 'living room': 'sofa', 'kitchen': 'counter', 'bathroom': 'toilet'}


def footprint(node):
    return shapely.Polygon(node.box.corners()[:4, :2])


def added(graph):
    return [node for node in graph.nodes if 'step' in node.extra]


@pytest.mark.parametrize('seed', range(2))
@pytest.mark.parametrize('room_type', DEFINING)
def test_an_l_shaped_room_is_sound_and_can_be_walked_into(room_type, seed):
    graph = sg.furnish(room_type, count=12, seed=seed, outline=BENT, doors=[(5, 0)])
    things, supports, outline = added(graph), graph.supports(), shapely.Polygon(BENT)
    assert (len(things), things[0].label) == (12, DEFINING[room_type])
    for thing in things:
        assert outline.buffer(1e-3).contains(footprint(thing))
        assert not footprint(thing).intersects(shapely.box(4.6, 0, 5.4, 0.8))
        assert holds(
            thing.box, supports[thing.id].predicate, graph.node(supports[thing.id].object).box
        )
    for a, b in combinations(things, 2):
        held = supports[b.id].object == a.id or 'chair' in (a.label, b.label)
        assert held or a.box.shared_volume(b.box) < 0.02 * min(a.box.volume, b.box.volume)
    standing = [thing for thing in things if thing.box.bottom < 0.01]
    free = outline.difference(shapely.union_all(list(map(footprint, standing)))).buffer(-0.24)
    (way,) = (part for part in shapely.get_parts(free) if part.contains(shapely.Point(5, 0.4)))
    assert all(
        way.distance(footprint(thing)) < 0.55 for thing in standing if thing.is_a('furniture')
    )


def test_beds_back_on_a_wall_and_chairs_tuck_under_desks():
    rooms, tucked = [sg.furnish('bedroom', (5, 4.5), 12, seed) for seed in range(8)], []
    assert rooms[0] == sg.furnish('bedroom', (5, 4.5), 12, 0) != rooms[1]
    for graph in rooms:
        bed = graph.find('bed')[0].box
        head = bed.placed(np.array([-bed.size[0] / 2, 0, 0]))[:2]
        assert min(*head, *(5, 4.5) - head) < 0.16
        chairs = [node.box for node in graph.nodes if node.label == 'chair']
        tucked += [c.shared_volume(desk.box) > 0 for c in chairs for desk in graph.find('desk')]
    assert np.mean(tucked) > 0.5


def test_nothing_is_hung_on_the_outside_of_an_inner_corner():
    empty = sg.furnish('bedroom', count=0, outline=BENT)
    for wall in empty.find('wall'):
        for seed in range(3):
            clock = sg.imagine(empty, [f'add clock hanging on {wall.id}'], seed).moves[0].end
            assert shapely.contains_xy(shapely.Polygon(BENT), *clock.center[:2])


def test_a_perceived_room_keeps_what_it_has():
    graph = sg.furnish('living room', count=5, room=study())
    assert graph.nodes[:7] == study().nodes
    assert len(added(graph)) == 5
    assert all(
        new.box.shared_volume(graph.node(4).box) < 1e-6 or graph.supports()[new.id].object == 4
        for new in added(graph)
    )


@pytest.mark.parametrize('seed', range(2))
@pytest.mark.parametrize('has_door', [True, False])
def test_a_mapped_room_is_furnished_within_its_outline_and_clear_of_its_doorway(has_door, seed):
    mapped = house() if has_door else house().among([1, 2, 3, 5, 6, 7])
    graph = sg.furnish('living room', count=5, seed=seed, room=mapped, within='kitchen')
    assert (len(added(graph)), graph.rooms) == (5, mapped.rooms)
    for thing in added(graph):
        assert (thing.room, thing.box.top < 2.6) == (1, True)
        assert graph.room(1).polygon.buffer(1e-3).contains(footprint(thing))
        assert not footprint(thing).intersects(shapely.box(3.2, 1.1, 4, 1.9))


def test_the_room_of_the_type_is_furnished_by_default():
    things = added(sg.furnish('bedroom', count=3, room=house()))
    assert {(thing.room, thing.box.bottom > 2.79) for thing in things} == {(5, True)}


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        ({'size': (1.2, 1.2)}, 'not even a bed fits'),
        ({'size': (2.6, 2.4), 'count': 90}, r'only \d+ of the 90 objects fit'),
        ({'size': (450, 380)}, 'in metres'),
        ({'size': (4, -3)}, 'a length and a width'),
        ({'outline': [(0, 0), (4, 4), (4, 0), (0, 4)]}, 'not cross itself'),
        ({'size': (4, 4), 'doors': [(2, 2)]}, 'no wall at'),
        ({'room': house(), 'within': 'garage'}, "no room 'garage'; the rooms are kitchen 1"),
        ({}, 'give a size or an outline'),
    ],
)
def test_what_cannot_be_furnished_is_explained(arguments, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.furnish('bedroom', **arguments)


@pytest.mark.parametrize(
    ('part', 'trait'),
    [
        ('symmetry', 'pairs that are twins'),
        ('side-to-side', 'backs at a wall'),
        ('orientation', 'things facing as their tops do'),
    ],
)
def test_each_relation_shows_in_the_rooms(part, trait):
    assert traits_without(part)[trait] < traits_without('nothing')[trait] - 0.1


@cache
def traits_without(part):
    knowledge, empty = without(priors(''), part), sg.furnish('kitchen', (6, 5), count=0)
    types = enumerate(['living room', 'bedroom'] * 2 + ['bathroom', 'kitchen'])
    return trait_shares([furnished(name, empty, 20, i, None, knowledge).graph for i, name in types])


def test_the_command_writes_the_graph_a_gltf_and_its_steps(tmp_path):
    done = command('furnish', 'Bedroom', '--size', '4.5 x 3.8', '--count', 4, '--out', tmp_path)
    assert done.stdout.startswith('1. bed 7\n')
    assert len(added(sg.SceneGraph.load(tmp_path / 'goal.json'))) == 4
    assert Image.open(tmp_path / 'steps.png').width >= 2 * 460
    assert (tmp_path / 'goal.glb').stat().st_size > 10_000
