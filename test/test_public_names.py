import ast
from pathlib import Path

import scene_graph_ros as sg


def test_type_checkers_see_the_names_that_are_loaded_on_demand():
    imports = ast.walk(ast.parse(Path(sg.__file__).read_text()))
    typed = {
        name.asname: one.module.removeprefix('scene_graph_ros.')
        for one in imports
        if isinstance(one, ast.ImportFrom) and one.module.startswith('scene_graph_ros.')
        for name in one.names
    }
    assert typed == sg._HOMES
