"""Views that an arm's camera gives, or a segmenter that marks something flat."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from scenes import ROOM, TABLE, VASE, holder, image, mapped, replayed, shot, swapped, visit

from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.perception.upright import embed_upright, quarter_turns


def test_a_table_with_no_floor_in_view_is_a_table_with_things_on_it():
    def from_above(step):
        eye = pose((2.0, 1.1 + 0.08 * step, 1.6), (1, 0, 0, 0))
        frame = shot(step / 5, ROOM, eye=eye)
        near = np.isin(frame.masks.ids, (TABLE.id, VASE.id))
        return replace(frame, depth=frame.depth * near)

    graph = mapped(map(from_above, range(6))).graph()
    (vase,) = graph.find('vase')
    assert holder(graph, vase).label == 'table'
    assert holder(graph, vase).box.top == pytest.approx(TABLE.box.top, abs=0.03)
    assert not graph.find('floor')


def test_a_segment_with_no_volume_is_skipped_and_counted(tmp_path):
    def labels(frame):
        ids = frame.masks.ids.copy()
        ids[235, 5], ids[230, 20:60] = 90, 91
        return '/labels', frame.stamp, image(frame.stamp, 'mono16', ids)

    names = {item.id: item.label for item in ROOM.items} | {90: 'cup', 91: 'book'}
    (path := tmp_path / 'names.yaml').write_text(yaml.safe_dump(names))
    settings = {'input.masks': '/labels', 'input.mask_names': str(path)}
    result = replayed(swapped('/labels', map(labels, visit())), settings)
    assert sorted(n.label for n in objects_of(result.graph)) == ['box', 'sofa', 'table', 'vase']
    assert f'{2 * len(visit())} so far' in result.recording.health.notes['slivers']


@pytest.mark.parametrize('turns', [1, 2, 3])
def test_the_embedding_network_is_shown_upright_images(turns):
    frame, shown = visit()[0], []

    def embed(color):
        shown.append(color)
        return color[8::16, 8::16], color[2::4, 2::4]

    eye = frame.world_T_camera @ np.linalg.matrix_power(pose(xyzw=(0, 0, 1, 1)), turns)
    patches, cells = embed_upright(embed, np.rot90(frame.color, turns), quarter_turns(eye))
    assert np.array_equal(shown[0], frame.color)
    assert np.array_equal(patches, np.rot90(frame.color[8::16, 8::16], turns))
    assert np.array_equal(cells, np.rot90(frame.color[2::4, 2::4], turns))
