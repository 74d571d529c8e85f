import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import escape

import numpy as np
import pytest
import trimesh
from buildings import house
from graphs import NASTY, study
from scenes import clean, replayed

from scene_graph_ros import Config, imagine
from scene_graph_ros.report.floor_plan import floor_plans
from scene_graph_ros.report.goal import write_goal
from scene_graph_ros.report.outputs import write_outputs

BROWSER = shutil.which('chromium') or shutil.which('google-chrome')


@pytest.fixture(scope='module')
def page(tmp_path_factory):
    result, folder = replayed(clean()), tmp_path_factory.mktemp('report')
    nodes = [replace(n, label=NASTY) if n.label == 'table' else n for n in result.graph.nodes]
    result = replace(result, graph=replace(result.graph, nodes=nodes, frame_id=NASTY))
    write_outputs(result, folder, f'title {NASTY}')
    return folder / 'report.html'


def test_the_page_needs_no_network_and_has_a_picture_of_each_object(page):
    text = page.read_text()
    assert not re.search(r'https?://', text)
    assert text.count('src="data:image/jpeg') == 4
    assert '<img src=x' not in text


def test_each_storey_has_a_floor_plan_with_its_own_things_and_the_stairs(page):
    assert page.read_text().count('<path class="room"') == 1
    cloud = np.zeros((1, 3)), np.zeros((1, 3), np.uint8), np.zeros(1, int)
    lower, upper = floor_plans(house(), cloud, 0.02, [])
    assert [node.id for node, _ in upper['things']] == [7]
    assert [[way.id for way, _ in plan['doorways']] for plan in (lower, upper)] == [[1, 2], [2]]
    assert lower['rooms'][0][1].startswith('M0.60,4.60 4.55,4.60 4.55,0.60')


def opened(page, tmp_path):
    flags = '--headless --disable-quic --no-first-run --disable-background-networking '
    flags += '--disable-component-update --disable-sync --enable-unsafe-swiftshader '
    flags += '--enable-logging=stderr --virtual-time-budget=2000 --dump-dom'
    flags += ' --no-sandbox' * (os.geteuid() == 0)
    line = [BROWSER, *flags.split(), f'--user-data-dir={tmp_path}', page.as_uri()]
    done = subprocess.run(line, capture_output=True, text=True, timeout=1200, check=True)
    assert 'Uncaught' not in done.stderr
    return done.stdout, len(re.findall(r'<canvas aria-label[^>]* width="\d+"', done.stdout))


@pytest.mark.skipif(not BROWSER, reason='needs Chromium')
def test_a_browser_runs_the_page_and_shows_labels_as_text(page, tmp_path):
    text, drawn = opened(page, tmp_path)
    assert f'<title>title {escape(NASTY, quote=False)}: scene graph</title>' in text
    assert f'<dd>{escape(NASTY, quote=False)}</dd>' in text
    assert drawn == 1


@pytest.mark.skipif(not BROWSER, reason='needs Chromium')
def test_a_goal_is_drawn_before_and_after(tmp_path):
    goal = imagine(study(), ['7 left of armchair', 'remove picture', 'add vase on table'])
    write_goal(goal, tmp_path, NASTY, Config())
    text, drawn = opened(tmp_path / 'report.html', tmp_path / 'profile')
    assert (drawn, text.count('outside the room'), '<img src=x' in text) == (2, 2, False)
    assert len(trimesh.load_scene(tmp_path / 'goal.glb').geometry['vase 8 mesh'].faces) > 100
