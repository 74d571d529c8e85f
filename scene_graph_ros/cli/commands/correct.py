"""The `correct` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from scene_graph_ros.cli.options import Overwrite
from scene_graph_ros.errors import InputError

if TYPE_CHECKING:
    from scene_graph_ros.mapping.corrections.saved import SavedMap

app = Typer(help='Correct a saved map permanently.', no_args_is_help=True, rich_markup_mode=None)

Map = Annotated[Path, Argument(metavar='MAP', help="A replay's folder, or a saved map.")]
NodeName = Annotated[str, Argument(help='An id, or words such as "the big table".')]
NodeNames = Annotated[list[str], Argument(help='Ids, or words such as "the big table".')]
Teach = Annotated[bool, Option(help='Also give the name to objects that look the same.')]
Number = Annotated[int, Argument(min=0, help='Its number in `correct list`; by default the last.')]


@app.command()
def rename(
    path: Map,
    thing: NodeName,
    label: Annotated[str, Argument(help='Its new name.')],
    teach: Teach = True,
    overwrite: Overwrite = False,
) -> None:
    """Rename a node."""
    _correct(path, overwrite, 'rename', [thing], label=label, teach=teach)


@app.command()
def merge(
    path: Map,
    things: NodeNames,
    label: Annotated[str, Option(help="The merged node's name; by default the first's.")] = '',
    teach: Teach = True,
    overwrite: Overwrite = False,
) -> None:
    """Merge several nodes into one."""
    _correct(path, overwrite, 'merge', things, label=label, teach=teach)


@app.command()
def split(
    path: Map,
    thing: NodeName,
    label: Annotated[str, Option(help='The name of the part that is cut off.')] = '',
    beyond: Annotated[
        str, Option(metavar='z>0.74', help='Cut off what lies past this x, y or z; also with <.')
    ] = '',
    box: Annotated[
        str, Option(metavar='X,Y,Z,DX,DY,DZ[,YAW]', help='Cut off what is in this box.')
    ] = '',
    teach: Teach = True,
    overwrite: Overwrite = False,
) -> None:
    """Split a node in two. By default it cuts at a gap, or where shape and colour change most."""
    _correct(path, overwrite, 'split', [thing], label=label, teach=teach, **_cut(beyond, box))


@app.command()
def delete(path: Map, things: NodeNames, overwrite: Overwrite = False) -> None:
    """Remove nodes from the graph."""
    _correct(path, overwrite, 'delete', things)


@app.command()
def support(
    path: Map,
    thing: NodeName,
    holder: NodeName,
    predicate: Annotated[
        str, Option(help='Such as "hanging on"; by default chosen by its class.')
    ] = '',
    overwrite: Overwrite = False,
) -> None:
    """Set what an object stands on or hangs from."""
    _correct(path, overwrite, 'support', [thing, holder], predicate=predicate)


@app.command()
def undo(path: Map, number: Number = 0, overwrite: Overwrite = False) -> None:
    """Undo a correction."""
    _correct(path, overwrite, 'undo', [], number=number)


@app.command()
def redo(path: Map, number: Number = 0, overwrite: Overwrite = False) -> None:
    """Redo a correction that was undone."""
    _correct(path, overwrite, 'redo', [], number=number)


@app.command('list')
def list_all(path: Map) -> None:
    """List the map's corrections."""
    print('\n'.join(map(str, _opened(path).corrections())) or 'There are no corrections.')


def _opened(path: Path, overwrite: bool = False) -> 'SavedMap':
    from scene_graph_ros.mapping.corrections.saved import SavedMap

    return SavedMap(path, overwrite)


def _correct(path: Path, overwrite: bool, op: str, things: list[str], **details: Any) -> None:
    from scene_graph_ros.language.references import Resolver

    saved = _opened(path, overwrite)
    before = Resolver(saved.graph())
    print(outcome := saved.correct({'op': op, 'nodes': before.ids(things), **details}))
    after, labels = Resolver(saved.graph()), {node.id: node.label for node in before.graph.nodes}
    for node in after.graph.nodes:
        if node.id in outcome.ids:
            print(f'  {after.described(node)}')
        elif labels.get(node.id) != node.label:
            was = f', which was {labels[node.id]!r}' if node.id in labels else ''
            print(f'  and {after.described(node)}{was}')


def _cut(beyond: str, box: str) -> dict[str, Any]:
    cut: dict[str, Any] = {}
    try:
        if text := beyond.replace(' ', '').lower():
            normal = [{'>': 1.0, '<': -1.0}[text[1]] * (axis == text[0]) for axis in 'xyz']
            cut |= {'point': [float(text[2:]) * abs(part) for part in normal], 'normal': normal}
        if box:
            x, y, z, a, b, c, yaw = (*map(float, box.split(',')), *[0.0] * (box.count(',') == 5))
            cut['box'] = {'center': (x, y, z), 'size': (a, b, c), 'yaw': yaw}
    except (ValueError, LookupError) as error:
        raise InputError(
            "give a cut in metres, as --beyond 'z>0.74' or --box 1.2,0.5,0.8,0.2,0.2,0.1"
        ) from error
    return cut
