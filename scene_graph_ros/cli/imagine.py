"""`scene-graph imagine`."""

import json
from collections.abc import Sequence
from pathlib import Path

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import atomic_folder
from scene_graph_ros.goals.edits import read_edits
from scene_graph_ros.goals.goal import imagine
from scene_graph_ros.graph.formats import read_graph, write_graph

MOVES_FORMAT = {'format': 'scene_graph_moves', 'version': 1}


def imagine_to(path: Path, phrases: Sequence[str], file: Path | None, seed: int, out: Path) -> None:
    edits = [*(read_edits(file) if file else ()), *phrases]
    if not edits:
        raise InputError('give an edit, such as --edit "cup on table", or a file with --edits')
    if (out / 'goal.json').resolve() == path.resolve():
        raise InputError(f'--out would replace {path} itself; give another folder')
    goal = imagine(read_graph(path), edits, seed)
    with atomic_folder(out) as draft:
        goal.graph.save(draft / 'goal.json')
        write_graph(goal.graph, draft / 'goal.glb')
        moves = {
            **MOVES_FORMAT,
            'frame_id': goal.graph.frame_id,
            'moves': [move.to_dict() for move in goal.moves],
        }
        (draft / 'moves.json').write_text(json.dumps(moves, indent=1))
    for number, move in enumerate(goal.moves, start=1):
        if move.end is None or move.support is None:
            print(f'{number}. take {move.label} {move.id} away')
        else:
            where = '{:.2f}, {:.2f}, {:.2f}'.format(*move.end.center) + ', for now' * move.temporary
            holder = f'{goal.graph.node(move.support).label} {move.support}'
            print(f'{number}. {move.label} {move.id} to {holder} at {where}')
    print(f'{len(goal.moves)} moves; wrote goal.json, moves.json and goal.glb in {out.resolve()}')
