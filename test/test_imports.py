"""import-linter holds the order of the packages. This also looks inside each of them."""

import networkx as nx
import pytest

GENERATED = ('scene_graph_ros.msg', 'scene_graph_ros.srv')


def test_no_modules_import_each_other_in_a_cycle_even_inside_functions():
    grimp = pytest.importorskip('grimp')  # import-linter's reader
    found = grimp.build_graph('scene_graph_ros', exclude_type_checking_imports=True, cache_dir=None)
    ours = [name for name in found.modules if not name.startswith(GENERATED)]
    imports = nx.DiGraph({name: found.find_modules_directly_imported_by(name) for name in ours})
    assert [group for group in nx.strongly_connected_components(imports) if len(group) > 1] == []
