"""The map file: an .npz of plain arrays, with no pickle, from which mapping can carry on."""

import base64
import json
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike, atomic_write, npz_file
from scene_graph_ros.fusion import records
from scene_graph_ros.fusion.voxels import VOXEL
from scene_graph_ros.geometry.arrays import Array, Ids, Records
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.limits import MAX_COORDINATE, MAX_VOXELS
from scene_graph_ros.mapping.frontend import fragments, tracks
from scene_graph_ros.mapping.frontend.tracks import Track
from scene_graph_ros.mapping.naming.labels import Evidence
from scene_graph_ros.mapping.saving.keyframe_store import decode_keyframes, encode_keyframes
from scene_graph_ros.mapping.scene import LAYERS, Scene
from scene_graph_ros.mapping.tracking import tracker
from scene_graph_ros.mapping.tracking.tracker import TrackedObject

FORMAT, VERSION = 'scene_graph_map', 2
MAX_BYTES = 200 * MAX_VOXELS
_FIELDS = [name for name in VOXEL.names or () if name not in ('block', 'cell')]


def snapshot(scene: Scene, frame_id: str, model: str) -> dict[str, Array]:
    """A copy of everything that `read` needs; mapping may go on while it is written."""
    grid, objects = scene.grid, [*scene.tracker.objects.values(), *scene.tracker.lost]
    state = {
        'format': FORMAT,
        'version': VERSION,
        'voxel_size': grid.size,
        'origin': scene.origin.tolist(),
        'colored': scene.colored,
        'next_id': scene.fragments.next_serial,
        'graph': SceneGraph(
            [one.node for one in objects], frame_id=frame_id, embedding_model=model
        ).to_dict(),
        'entries': [
            {
                'lost': one.node.id not in scene.tracker.objects,
                'born': one.born,
                'seen': one.seen,
                'evidence': asdict(one.evidence),
                'picture': base64.b64encode(one.picture).decode(),
                'picture_score': one.picture_score,
            }
            for one in objects
        ],
        'tracks': {i: {**asdict(t), 'rivals': sorted(t.rivals)} for i, t in scene.tracks.items()},
    }
    alive = grid.alive()
    voxels, layers = grid.read(alive), {name: grid.layers[name][alive] for name in LAYERS}
    used = np.bincount(layers[fragments.LAYER], minlength=len(scene.fragments.table)) > 0
    used[0] = True
    layers[fragments.LAYER] = (np.cumsum(used, dtype=np.int32) - 1)[layers[fragments.LAYER]]
    return {
        'state': np.frombuffer(json.dumps(state).encode(), np.uint8),
        'stamps': np.array(scene.stamps),
        'fragments': scene.fragments.table[used],
        'embeddings': scene.fragments.embeddings[used].astype(np.float16),
        **{name: voxels[name] for name in _FIELDS},
        **layers,
        **records.encode(grid),
        **encode_keyframes(scene.keyframe_store.keyframes),
    }


def write(arrays: dict[str, Array], path: PathLike) -> None:
    with atomic_write(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read(path: PathLike, scene: Scene, model: str) -> str:
    """Fill an empty scene, whose embeddings will be of this `model`. Returns the frame's name."""
    with npz_file(path, FORMAT, VERSION, MAX_BYTES) as (state, arrays):
        scene.grid.size, scene.origin = float(state['voxel_size']), np.reshape(state['origin'], 3)
        scene.stamps, scene.colored = arrays['stamps'].tolist(), state['colored']
        scene.fragments.next_serial = int(state['next_id'])
        graph = SceneGraph.from_dict(state['graph'])
        voxels = np.zeros(len(arrays['hits']), VOXEL)
        for name in _FIELDS:
            voxels[name] = arrays[name]
        if not (abs(voxels['point']) < MAX_COORDINATE).all() or (voxels['seen'] > scene.scan).any():
            raise ValueError('its voxels are out of range')
        if state['version'] == 1:
            _migrate(scene, graph, state, voxels, arrays['owner'])
        else:
            _restore(scene, graph, state, voxels, arrays)
        if scene.fragments.embeddings.shape[1] and graph.embedding_model != model:
            raise InputError(f'to carry on with it, set detector.model={graph.embedding_model}')
        if len(voxels):
            scene.grid.free_space.touch(voxels['point'].min(axis=0), voxels['point'].max(axis=0))
        scene.grid.dirty[:] = False
        return graph.frame_id


def _restore(
    scene: Scene, graph: SceneGraph, state: dict[str, Any], voxels: Records, arrays: Any
) -> None:
    for track_id, track in state['tracks'].items():
        scene.tracks[int(track_id)] = Track(**{**track, 'rivals': frozenset(track['rivals'])})
    for node, saved in zip(graph.nodes, state['entries'], strict=True):
        _track(scene, node, saved, Evidence(**saved['evidence']))
    table = recfunctions.require_fields(arrays['fragments'], fragments.FRAGMENT)
    embeddings = arrays['embeddings']
    layers = {name: arrays[name] for name in LAYERS}
    rows = layers[fragments.LAYER]
    if len(embeddings) != len(table) or ((rows < 0) | (rows >= len(table))).any():
        raise ValueError('its fragments are out of range')
    if not np.isin(layers[tracks.LAYER], [0, *scene.tracks]).all():
        raise ValueError('its tracks are out of range')
    scene.fragments.table, scene.fragments.embeddings = table, embeddings.astype(np.float32)
    records.restore(scene.grid, arrays, len(scene.stamps))
    scene.keyframe_store.extend(decode_keyframes(arrays))
    scene.refill(voxels, layers)


def _migrate(
    scene: Scene, graph: SceneGraph, state: dict[str, Any], voxels: Records, owners: Ids
) -> None:
    """Version 1 has no fragments, and keeps votes for names in its voxels.

    Each of its objects becomes a track, so that it stays whole and keeps its name as evidence.
    """
    exact = any(track['exact'] for track in state['tracks'].values())
    nodes = sorted(graph.nodes, key=lambda node: node.id)
    things = [node for node in nodes if not node.kind.structural]
    for node, saved in zip(graph.nodes, state['entries'], strict=True):
        named = {node.label: node.confidence} if node.confidence and node.label != UNNAMED else {}
        given = node.label if exact and named else ''
        _track(scene, node, saved, Evidence(given=given, detected=named))
    for node in things:
        views = tracks.MOST_TRUST
        labels = {node.label: (node.confidence or 0) * (views + 1)}
        scene.tracks[node.id] = Track(labels, views, exact and node.label != UNNAMED)
    tracked = np.where(np.isin(owners, list(scene.tracks)), owners, 0)
    layers = {
        fragments.LAYER: np.zeros_like(owners),
        tracker.LAYER: owners,
        tracks.LAYER: tracked,
        tracks.FIRST: tracked,
        tracks.TRUST: tracks.MOST_TRUST * (tracked > 0),
    }
    scene.refill(voxels, layers)
    scene.fragments.cut_supervoxels(scene.grid.alive(), None)


def _track(scene: Scene, node: Node, saved: dict[str, Any], evidence: Evidence) -> None:
    one = TrackedObject(
        node,
        np.empty(0, np.int32),
        saved['born'],
        saved['seen'],
        evidence,
        picture=base64.b64decode(saved['picture']),
        picture_score=saved['picture_score'],
    )
    if saved['lost']:
        scene.tracker.lost.append(one)
    else:
        scene.tracker.objects[node.id] = one
