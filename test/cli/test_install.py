"""What a plain install leaves out, and what `prepare` makes ready."""

import logging
import subprocess
import sys

import pytest
from graphs import study
from scenes import BLIND

import scene_graph_ros as sg
from scene_graph_ros.cli.jobs.prepare import fetch, models_of
from scene_graph_ros.cli.jobs.train import train_to
from scene_graph_ros.evaluation.runs import ScoringJob, results
from scene_graph_ros.geometry import compiling
from scene_graph_ros.geometry.arrays import find_root
from scene_graph_ros.graph.vocabulary import named
from scene_graph_ros.planning import warmup as planning
from scene_graph_ros.research.training.images import Recipe


@pytest.fixture
def plain_install(monkeypatch):
    for module in ('distributed', 'sklearn'):
        monkeypatch.setitem(sys.modules, module, None)


def test_a_command_names_the_extra_that_it_needs(plain_install, tmp_path):
    with pytest.raises(sg.InputError, match=r"extra 'train'.*pip install scikit-learn"):
        train_to('priors', Recipe(None, tmp_path, sg.Config()), None, 0)
    with pytest.raises(sg.InputError, match=r"--workers needs the extra 'dask'"):
        next(results([], tmp_path, '', workers=2))


def test_without_dask_recordings_are_scored_in_turn(plain_install, tmp_path, caplog):
    config = sg.Config.load(None, BLIND)
    for name in 'ab':
        (tmp_path / f'{name}.mcap').write_text('not a bag')
    jobs = [ScoringJob(name, tmp_path / f'{name}.mcap', None, config) for name in 'ab']
    scored = [result for _, result, _ in results(jobs, tmp_path / 'out', '', workers=0)]
    assert [f'{one.name}.mcap' in one.error for one in scored] == [True, True]
    assert 'one at a time' in caplog.text


def test_prepare_knows_every_model_that_the_settings_name():
    named = {
        value
        for _, group in sg.Config()
        for _, value in group
        if isinstance(value, str) and value.count('/') == 1 and value[0].isalpha()
    }
    assert set(models_of(sg.Config())) == named
    assert models_of(sg.Config.load(None, {**BLIND, 'goal.embedder': 'None'})) == {
        sg.Config().images.encoder: 'images.encoder',
        sg.Config().images.segmenter: 'images.segmenter',
    }


def test_a_folder_that_is_no_model_is_named_with_its_setting(tmp_path):
    with pytest.raises(sg.InputError, match=r'goal\.embedder'):
        fetch(str(tmp_path), 'goal.embedder')


def test_compiling_a_kernel_is_reported(caplog, monkeypatch):
    import numba

    def double(value):
        return 2 * value

    double.__module__ = 'scene_graph_ros.geometry'
    monkeypatch.setattr(compiling, 'PERIOD', -1)
    with caplog.at_level(logging.INFO, 'scene_graph_ros'):
        assert numba.njit(double)(2) == 4
    assert 'compiling kernel' in caplog.text


def test_this_numba_still_has_the_private_names_that_load_kernels_quickly():
    assert type(find_root._cache) is compiling.KernelCache


def test_once_prepared_a_goal_loads_neither_the_compiler_nor_scipy(tmp_path):
    """Together they would add half to the time that `imagine` and `tidy` take."""
    planning.warm_up()
    known = [node.id for node in study().nodes if named(node.label)]  # others need a text model
    study().among(known).save(graph := tmp_path / 'graph.json')
    code = f"""
import sys
from scene_graph_ros.cli.main import app
for line in ['tidy'], ['imagine', '--edit', 'put the cup on the armchair']:
    app([*line, {str(graph)!r}, '--out', line[0]], standalone_mode=False)
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, '-c', code], cwd=tmp_path, text=True).split()
    assert (tmp_path / 'imagine/moves.json').exists()
    assert not {'numba.np.linalg', 'scipy.spatial', 'scipy.special', 'torch'} & set(loaded)
