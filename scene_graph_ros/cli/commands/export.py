"""The `export` command."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scene_graph_ros.cli.options import GRAPH, Overwrite, as_graph_file
from scene_graph_ros.errors import InputError

FORMATS = 'json, text, graphml, dot, glb, gltf, 3dssg or spark-dsg'


def export(
    graph: Annotated[
        Path, Argument(help=f'{GRAPH} 3DSSG and Spark-DSG files work too.', callback=as_graph_file)
    ],
    out: Annotated[
        Path | None, Option(help='The file to write. Without one, text is printed.')
    ] = None,
    overwrite: Overwrite = False,
    name: Annotated[str, Option('--format', help=f'{FORMATS}; by default, from the suffix.')] = '',
    relate: Annotated[
        bool | None, Option(help='Compute the edges from the boxes; by default, if there are none.')
    ] = None,
    scan: Annotated[str, Option(help='Which scan of a 3DSSG file.')] = '',
    boxes: Annotated[Path | None, Option(help="That scan's semseg.v2.json.")] = None,
    tokens: Annotated[int | None, Option(help='Token budget of the text; by default 1500.')] = None,
    question: Annotated[str, Option(help='Describe only what is relevant to this question.')] = '',
) -> None:
    """Convert a graph to another format. `--format text` describes it for a language model."""
    from scene_graph_ros.cli.output import Job, Output
    from scene_graph_ros.files import atomic_write
    from scene_graph_ros.graph import formats, relations

    as_text = name.lower() in ('text', 'txt') or bool(
        not name and out and out.suffix.lower() == '.txt'
    )
    if not (as_text or out):
        raise InputError('give --out, or --format text')
    if not as_text and (question or tokens is not None):
        raise InputError('--tokens and --question go with --format text')
    target = Path(os.path.realpath(out)) if out and out.is_symlink() else out
    classes = graph.parent / 'objects.json' if scan else None  # 3DSSG keeps them apart
    job = Job(f'export {scan}'.strip(), [target.name] if target else [], graph, [boxes, classes])
    with Output(target.parent, overwrite).in_place(job) if target else nullcontext():
        scene = formats.read_graph(graph, scan, boxes)
        if relate or (relate is None and not scene.edges):
            scene = relations.relate(scene)
        said = f'{len(scene.nodes)} nodes, {len(scene.edges)} edges'
        if as_text:
            from scene_graph_ros.language.text import TOKENS, count_tokens, to_text

            text = to_text(scene, TOKENS if tokens is None else tokens, question)
            if out is None:
                return print(text, end='')
            with atomic_write(out) as file:
                file.write(text.encode())
            said = f'at most about {count_tokens(text)} tokens'
        elif out:
            meshes = {}
            if (name or formats.BY_SUFFIX.get(out.suffix.lower(), '')).lower() in ('glb', 'gltf'):
                from scene_graph_ros.config import Config
                from scene_graph_ros.planning.meshes import meshes_of

                meshes = dict(meshes_of(scene, Config()))
            formats.write_graph(scene, out, name, meshes)
    print(f'wrote {out}: {said}')
