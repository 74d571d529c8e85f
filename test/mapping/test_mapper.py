import threading
from dataclasses import replace

import numpy as np
import pytest
from scenes import (
    BLIND,
    BOX,
    ROOM,
    SOFA,
    TABLE,
    VASE,
    assert_same,
    clean,
    frames,
    holder,
    image,
    item,
    mapped,
    node_at,
    replayed,
    visit,
)

import scene_graph_ros as sg
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.perception.embedding import image_embedder


def boxed(room, names):
    """A detector that calls each item by the given names in turn, for the room's frames."""
    by_color = {frame.color.tobytes(): (i, frame.masks.ids) for i, frame in enumerate(visit(room))}

    def detect(color):
        number, ids = by_color[color.tobytes()]
        for item_id, labels in names.items():
            rows, columns = np.nonzero(ids == item_id)
            if len(rows):
                box = np.divide(
                    [columns.min(), rows.min(), columns.max(), rows.max()], [320, 240] * 2
                )
                yield Detection(labels[number * len(labels) // 20], 0.95, tuple(box))

    return lambda color: list(detect(color))


def test_each_object_is_one_node_with_its_box_support_and_attributes():
    graph = mapped(visit()).graph()
    assert len(objects_of(graph)) == len(ROOM.items)
    for thing in ROOM.items:
        node = node_at(graph, thing)
        assert node.label == thing.label
        assert np.allclose(node.box.center, thing.box.center, atol=0.12)
        assert node.box.top == pytest.approx(thing.box.top, abs=0.03)
        assert max(node.box.size[:2]) == pytest.approx(max(thing.box.size[:2]), rel=0.12)
        assert node.box.contains(node.points, 0.05).mean() > 0.95
        assert visit()[0].stamp <= node.first_seen < node.last_seen <= visit()[-1].stamp
        assert holder(graph, node).label == ('table' if thing.on else 'floor')
    assert node_at(graph, SOFA).box.yaw == pytest.approx(SOFA.box.yaw, abs=0.1)
    assert node_at(graph, BOX).attributes['shape'] == 'rectangular'
    assert graph.find('floor')[0].box.top == pytest.approx(0, abs=0.02)
    assert graph.stamp == visit()[-1].stamp


def test_the_same_frames_give_the_same_graph():
    detect = boxed(ROOM, {SOFA.id: ['couch'], VASE.id: ['vase']})
    one, other = (mapped(frames(), detect=detect).graph().to_dict() for _ in range(2))
    assert one == other


def test_labels_are_voted_and_checked_against_size():
    names = {SOFA.id: ['suitcase', 'couch', 'couch'], BOX.id: ['cell phone'], VASE.id: ['vase']}
    graph = mapped(frames() * 2, detect=boxed(ROOM, names)).graph()
    assert [node_at(graph, i).label for i in (SOFA, BOX, VASE)] == ['sofa', 'object', 'vase']
    assert len(objects_of(graph)) == len(ROOM.items)


def test_a_chair_is_not_swallowed_by_its_table():
    chair = item(11, 'chair_0', 2.5, 1.3, yaw=np.pi)
    room = replace(ROOM, items=(SOFA, TABLE, chair))
    detect = boxed(room, {TABLE.id: ['dining table'], chair.id: ['chair']})
    graph = mapped(frames(room), detect=detect).graph()
    assert [node_at(graph, i).label for i in (TABLE, chair)] == ['table', 'chair']
    assert node_at(graph, TABLE).box.iou(TABLE.box) > 0.75
    assert holder(graph, node_at(graph, chair)).label == 'floor'


@pytest.mark.parametrize('label', ['person', 'chair', 'cell phone', 'potted plant'])
@pytest.mark.parametrize('on_screen', [False, True], ids=['poster', 'screen'])
def test_what_is_printed_or_shown_is_not_an_object(label, on_screen):
    screen = item(11, 'tv_0', 1.6, 1.3, 0.74, size=(0.06, 1.0, 0.6))
    room = replace(ROOM, items=(TABLE, screen) if on_screen else (TABLE,))
    x, middle = (1.63, 1.05) if on_screen else (0, 1.0)
    corners = np.array([(x, 1.15, middle + 0.2, 1), (x, 1.45, middle - 0.2, 1)])
    around, shots = boxed(room, {screen.id: ['tv']}), {f.color.tobytes(): f for f in frames(room)}

    def detect(color):
        frame = shots[color.tobytes()]
        pixels = frame.camera.project((corners @ np.linalg.inv(frame.world_T_camera).T)[:, :3])
        return [Detection(label, 0.99, tuple((pixels / (320, 240)).ravel())), *around(color)]

    graph = mapped(frames(room), detect=detect).graph()
    assert graph.find(label) == []
    assert len(objects_of(graph)) == len(room.items)


def test_live_the_detector_never_holds_up_the_camera():
    release, calls = threading.Event(), []

    def detect(_):
        calls.append(release.wait(60))
        return []

    mapper = mapped(frames(), detect=detect, realtime=True)
    assert_same(mapper.graph())
    assert (mapper.naming, calls) == (True, [])
    release.set()


def test_a_lazy_mapper_loads_no_network_to_resume_a_map(tmp_path):
    (first := mapped(visit()[:2])).save(tmp_path / 'map.npz')
    loads = image_embedder.cache_info()
    (second := sg.Mapper(lazy=True)).resume(tmp_path / 'map.npz')
    assert len(second.graph().nodes) == len(first.graph().nodes) > 0
    assert image_embedder.cache_info() == loads


@pytest.mark.parametrize('kind', ['class', 'instance'])
def test_label_images_replace_the_detector(tmp_path, kind):
    (tmp_path / 'names.yaml').write_bytes(
        '\ufeff0: background\r\n7: Couch\r\n9: pièce\r\n'.encode()
    )
    rows = [('/seg/labels', f.stamp, image(f.stamp, 'mono16', f.masks.ids)) for f in visit()]
    settings = {
        'input.masks': '/seg/labels',
        'input.mask_names': str(tmp_path / 'names.yaml'),
        'input.mask_kind': kind,
        'detector.model': 'never/loaded',
    }
    graph = replayed(sorted(clean() + rows, key=lambda row: row[1]), settings).graph
    assert [node_at(graph, i).label for i in (SOFA, VASE, BOX)] == ['couch', 'pièce', 'object']
    assert node_at(graph, SOFA).is_a('sofa')


def test_a_map_at_utm_coordinates_is_as_good():
    far = np.array([448_000.0, 5_411_000, 35])
    moved = [replace(f, world_T_camera=pose(far) @ f.world_T_camera) for f in frames()]
    graph = mapped(moved).graph()
    assert_same(replace(graph, nodes=[replace(n, box=n.box.moved(-far)) for n in graph.nodes]))


def test_nothing_to_map_gives_an_empty_graph():
    blank = replace(frames()[0], depth=np.zeros((240, 320), np.float32))
    line = sg.Cloud(points=np.linspace((0, 0, 0), (1, 0, 0), 200))
    for scans in ([], [blank], [sg.Cloud(points=np.full((4, 3), np.nan))], [line]):
        assert mapped(scans).graph().nodes == ()


def test_a_frame_without_a_pose_is_refused():
    with pytest.raises(sg.InputError, match='world_T_camera'):
        sg.Mapper(sg.Config.load(None, BLIND)).add(replace(frames()[0], world_T_camera=None))


def test_one_frame_is_segmented_without_a_pose():
    frame = visit()[10]
    ids = sg.segment(replace(frame, world_T_camera=None, masks=None))
    box = (frame.masks.ids == BOX.id) & (frame.depth > 0)
    found = ids == np.bincount(ids[box]).argmax()
    assert ids.shape == frame.depth.shape
    assert (found & box).sum() > 0.8 * (found | box).sum()


@pytest.mark.parametrize('shots', [visit, frames], ids=['masks', 'geometry'])
def test_asking_for_more_graphs_changes_nothing(shots):
    often, seen = mapped([]), []
    for frame in shots():
        often.add(frame)
        seen.append(node_at(often.graph(), BOX).id if len(seen) > 4 else 0)
    assert often.graph().to_dict() == mapped(shots()).graph().to_dict()
    assert len(set(seen[5:])) == 1


def test_a_failed_call_of_the_detector_loses_nothing_else():
    working, calls = boxed(ROOM, {SOFA.id: ['couch']}), []

    def detect(color):
        calls.append(1)
        if len(calls) == 2:
            raise RuntimeError('out of memory')
        return working(color)

    graph = mapped(frames(), detect=detect).graph()
    assert [node_at(graph, i).label for i in ROOM.items] == ['sofa', 'table', 'object', 'object']
    with pytest.raises(sg.InputError, match='ZeroDivisionError'):
        mapped(frames(), detect=lambda _: 1 / 0).graph()


def test_after_the_clock_jumps_back_nothing_is_last_seen_before_it_was_first():
    earlier = [replace(frame, stamp=frame.stamp - 500) for frame in frames()]
    graph = mapped(frames() + earlier).graph()
    assert all(node.first_seen <= node.last_seen for node in graph.nodes)
    assert node_at(graph, BOX).last_seen == earlier[-1].stamp
