"""Real recordings, mapped with no network, so that objects have no names."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scenes import BLIND, mapped
from two_visits import ODOM_T_MAP, in_odom

import scene_graph_ros as sg
from scene_graph_ros.geometry.poses import invert, separation
from scene_graph_ros.localization.changes import CHANGED
from scene_graph_ros.localization.image_search import UNKNOWN
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.research.marked_rooms import marked_rooms
from scene_graph_ros.research.tables.relocalization import pose_error, shape_only


def frames_of(data, name, end, every):
    (room,) = marked_rooms(data / f'rooms/{name}.json')
    with room.open(sg.Config()) as recording:
        return list(islice(recording.frames(), 0, end, every))


@pytest.fixture(scope='module')
def bedroom(data):
    """The camera turns across the room, and back again after frame 20."""
    return frames_of(data, 'bedroom', 120, 4)


@pytest.fixture(scope='module')
def desk(data):
    return frames_of(data, 'desk', 12, 2)


@pytest.fixture(scope='module')
def maps(bedroom, desk):
    parts = {'first': bedroom[:18], 'rest': in_odom(bedroom[21:]), 'desk': desk}
    return {name: PlaceMap.of(mapped(frames)) for name, frames in parts.items()}


@pytest.fixture(scope='module')
def places(maps, tmp_path_factory):
    with sg.Places(tmp_path_factory.mktemp('store') / 'places.db') as places:
        places.add('bedroom', maps['first'])
        yield places


def test_a_scan_with_no_colour_and_no_names_is_found_by_its_shape(maps, tmp_path):
    with sg.Places(tmp_path / 'places.db', sg.Config.load(None, BLIND)) as places:
        places.add('bedroom', shape_only(maps['first']))
        assert not places.localize(shape_only(maps['desk']))[0].recognized
        rest = shape_only(maps['rest'])
        bare = rest.graph.among([rest.graph.nodes[0].id, *(n.id for n in rest.graph.find('wall'))])
        (match,) = places.localize(replace(rest, graph=bare))
        error = pose_error(match, 'bedroom', invert(ODOM_T_MAP), rest.surfaces.points.mean(axis=0))
        assert np.less(error, (0.05, 1)).all()
        places.add('twin', shape_only(maps['first']))
        assert {m.reason for m in places.localize(rest)} == {
            "'twin' fits as well",
            "'bedroom' fits as well",
        }


def test_an_unchanged_room_and_an_excerpt_of_what_was_stored_have_no_changes(places, maps, bedroom):
    for query in (maps['rest'], mapped(bedroom[8:13])):
        (match,) = places.localize(query)
        kinds = {change.kind for change in match.changes}
        assert match.recognized
        assert 'not seen' in kinds
        assert kinds.isdisjoint(CHANGED)


def test_a_frame_finds_its_pose_by_appearance(places, bedroom):
    frame = bedroom[25]
    (match,) = places.localize(replace(frame, world_T_camera=None), compare=False)
    assert np.less(separation(match.map_T_query, frame.world_T_camera), (0.08, 0.03)).all()
    (match,) = places.localize(in_odom([frame])[0], compare=False)
    assert np.less(separation(match.map_T_query @ ODOM_T_MAP, np.eye(4)), (0.15, 0.03)).all()


def test_a_photo_is_recognized_and_one_of_another_place_is_not(places, bedroom, desk):
    (match,) = places.localize(bedroom[25].color[40:, 100:] // 2)
    assert (match.recognized, match.map_T_query) == (True, None)
    (other,) = places.localize(desk[2].color)
    assert (other.recognized, other.reason, other.score < match.score) == (False, UNKNOWN, True)
    assert not places.localize(desk[2])[0].recognized


@pytest.mark.parametrize('shape', [(1, 1, 3), (3, 900, 3), (48, 64, 3)])
def test_a_blank_image_is_not_recognized(places, shape):
    camera = sg.Camera(width=shape[1], height=shape[0], fx=500, fy=500, cx=0, cy=0)
    frame = sg.Frame(color=np.zeros(shape, np.uint8), depth=np.ones(shape[:2]), camera=camera)
    assert not any(places.localize(query)[0].recognized for query in (frame, frame.color))
