"""Spark-DSG's place, room and building layers."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.building import ROOM_HEIGHT
from scene_graph_ros.graph.building_schema import encode_building
from scene_graph_ros.graph.formats.spark import records
from scene_graph_ros.graph.formats.spark.places import PlaceLayer, building_of, places_of
from scene_graph_ros.graph.formats.spark.records import LAYERS, Attributes, File, symbol
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.validation import validated

JsonRecords = list[dict[str, Any]]
_BUILDING = symbol('B', 0)
_PLACE = {
    'num_basis_points': 0,
    'real_place': True,
    **dict.fromkeys(('active_frontier', 'anti_frontier', 'need_cleanup'), False),
    'frontier_scale': [0.0, 0.0, 0.0],
    'num_frontier_voxels': 0,
    'orientation': records.IDENTITY,
    'mesh_vertex_labels': [],
    **{f'{kind}_connections': [] for kind in ('deformation', 'pcl_mesh', 'voxblox_mesh')},
}


def encode(graph: SceneGraph, classes: dict[str, int]) -> tuple[JsonRecords, JsonRecords]:
    """The nodes and edges. As in Hydra, an object's parent is a place, and a place's a room."""
    if not graph.rooms:
        return [], []
    ours, nodes, edges, corners = encode_building(graph), JsonRecords(), JsonRecords(), []
    for room, fields in zip(graph.rooms, ours['rooms'], strict=True):
        storey = graph.storey_of(room)
        top = storey.elevation + (storey.height or ROOM_HEIGHT)
        box = Box.around(room.rings(0)[0], 0.0).spanning(storey.elevation, top)
        corners.append(box.corners())
        own = records.attributes('Room', room.label, box, color_of(room), fields)
        own['position'], own['semantic_label'] = [*room.center, box.center[2]], classes[room.label]
        own['semantic_class_probabilities'] = (
            {room.label: room.confidence} if room.confidence else {}
        )
        nodes.append(records.node(symbol('R', room.id), 'ROOMS', own))
        edges.append(records.edge(_BUILDING, symbol('R', room.id)))
    whole = Box.around(np.vstack(corners), 0.0)
    own = records.attributes('Semantic', 'building', whole, ours={'storeys': ours['storeys']})
    nodes.append(records.node(_BUILDING, 'BUILDINGS', own))

    between = defaultdict(list)
    for doorway in ours['doorways']:
        between[tuple(sorted(doorway['rooms']))].append(doorway)
    edges += [records.edge(symbol('R', a), symbol('R', b), own) for (a, b), own in between.items()]

    places, members = places_of(graph), defaultdict(list)
    for i, room_id in enumerate(places.rooms):
        own = {**records.attributes('Place'), **_PLACE, 'distance': places.clearances[i]}
        own['position'] = places.positions[i].tolist()
        nodes.append(records.node(symbol('p', i), 'PLACES', own))
        edges.append(records.edge(symbol('R', room_id or 0), symbol('p', i)))
        members[room_id].append(i)
    edges += [records.edge(symbol('p', a), symbol('p', b)) for a, b in sorted(places.links)]
    positions = np.array(places.positions)
    for node in graph.nodes:
        if node.box and (near := members.get(node.room)):
            nearest = near[np.linalg.norm(positions[near] - node.box.center, axis=1).argmin()]
            edges.append(records.edge(symbol('p', nearest), symbol('O', node.id)))
    return nodes, edges


def decode(file: File, classes: dict[int, str]) -> tuple[dict[str, Any], dict[int, int]]:
    """The graph file's rooms, doorways and storeys, and the room of each Spark-DSG node in one."""
    layers = {
        name: {
            node.id: validated(Attributes, node.attributes)
            for node in file.nodes
            if node.layer == LAYERS[name] and not node.partition
        }
        for name in ('PLACES', 'ROOMS', 'BUILDINGS')
    }
    rooms = layers['ROOMS']
    ids = dict(zip(rooms, records.indices(list(rooms)), strict=True))
    pairs = [pair for e in file.edges for pair in ((e.source, e.target), (e.target, e.source))]
    within = {
        child: ids[parent] for parent, child in pairs if parent in rooms and child not in rooms
    }
    in_places = {
        child: within[p]
        for p, child in pairs
        if p in layers['PLACES'] and p in within and child not in layers['PLACES']
    }
    if rooms and all('outline' in room.ours(dict) for room in rooms.values()):
        links = [edge for edge in file.edges if edge.source in rooms and edge.target in rooms]
        storeys = [one.ours(dict).get('storeys') for one in layers['BUILDINGS'].values()]
        return {
            'rooms': [
                {**one.ours(dict), 'id': ids[i], 'label': one.label(classes)}
                for i, one in rooms.items()
            ],
            'doorways': [doorway for edge in links for doorway in edge.info.ours(list)],
            'storeys': next(filter(None, storeys), []),
        }, in_places | within

    places = PlaceLayer()
    rows = {
        i: places.add(np.array(one.position), one.distance, within.get(i))
        for i, one in layers['PLACES'].items()
    }
    places.links = {(rows[a], rows[b]) for a, b in pairs if a in rows and b in rows}
    found, doorways, levels = building_of(
        places, {ids[i]: one.label(classes) for i, one in rooms.items()}
    )
    graph = replace(SceneGraph(), rooms=found, doorways=doorways, storeys=levels)
    return encode_building(graph), in_places | within
