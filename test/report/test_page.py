import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import escape

import pytest
from graphs import NASTY
from scenes import clean, replayed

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


@pytest.mark.skipif(not BROWSER, reason='needs Chromium')
def test_a_browser_runs_the_page_and_shows_labels_as_text(page, tmp_path):
    flags = '--headless --disable-quic --no-first-run --disable-background-networking '
    flags += '--disable-component-update --disable-sync --enable-unsafe-swiftshader '
    flags += '--enable-logging=stderr --virtual-time-budget=2000 --dump-dom'
    flags += ' --no-sandbox' * (os.geteuid() == 0)
    line = [BROWSER, *flags.split(), f'--user-data-dir={tmp_path}', page.as_uri()]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, check=True)
    assert 'Uncaught' not in done.stderr
    assert f'<title>title {escape(NASTY, quote=False)}: scene graph</title>' in done.stdout
    assert f'<dd>{escape(NASTY, quote=False)}</dd>' in done.stdout
    assert re.search(r'<canvas aria-label[^>]* width="\d+"', done.stdout)
