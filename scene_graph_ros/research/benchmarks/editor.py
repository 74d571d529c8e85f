"""The editor in Chromium, from a key press to its goal; and the headset's stream."""

import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.editor.passthrough import stream_bytes
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.evaluation.processes import command
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.corrections.saved import MAP_FILE, SavedMap
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.research.benchmarks.tiling import tiled
from scene_graph_ros.sensors.frame import Frame

if TYPE_CHECKING:
    import psutil

EDITS = 8
IDLE = 0.035  # of a core
# Milliseconds until the goal is listed, and until the GPU has drawn it; null if it is refused.
EDIT = """async text => {
  const { app, watch } = await import('./app.js'), input = document.getElementById('edit');
  const steps = app.state.goal.steps.length, start = performance.now();
  app.edit = input.value = text;
  input.form.requestSubmit();
  const listed = await new Promise(resolve => {
    watch(['state'], () => app.state.goal.steps.length > steps && resolve(performance.now()));
    watch(['blamed'], () => document.querySelector('#told.bad') && resolve(null));
  });
  await new Promise(requestAnimationFrame);
  const gl = document.getElementById('points').getContext('webgl2');
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  return listed && [listed - start, performance.now() - start];
}"""
# For each frame of a turn round the map: milliseconds of script, and since the frame before.
TURN = """async () => {
  const { app, update } = await import('./app.js'), frames = [];
  const frame = () => new Promise(done => requestAnimationFrame(() => done(performance.now())));
  for (let last = performance.now(); frames.length < 30; last = performance.now()) {
    const start = frame();
    update({ orbit: { ...app.orbit, yaw: app.orbit.yaw + 0.03 } });
    const end = await frame();
    frames.push([end - await start, end - last]);
  }
  return frames.slice(10);
}"""


def page(saved: Path, recording: Path | None, config: Config, folder: Path) -> Iterator[str]:
    """On a copy of a saved map, and on its room side by side with itself."""
    program = shutil.which('chromium') or shutil.which('google-chrome')
    try:
        import psutil
        from playwright.sync_api import sync_playwright
    except ImportError:
        program = None
    if not program:
        raise InputError('this part needs Chromium on the PATH, and pip install playwright psutil')
    room = SceneGraph.load(saved)
    room.save(folder / 'graph.json')
    if scan := SavedMap.file_for(saved):
        shutil.copy(scan, folder / MAP_FILE)
    (building := tiled(room)).save(folder / 'tiled.json')
    with sync_playwright() as playwright:
        flags = ['--enable-unsafe-swiftshader', '--disable-quic']
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        for name, graph in (('graph.json', room), ('tiled.json', building)):
            options = ['--port', 0, *['--recording', recording] * bool(recording)]
            line = command(['editor', folder / name, *options], config, folder)
            with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
                try:
                    if not (opening := server.stdout and server.stdout.readline()):
                        raise InputError('the editor did not start')
                    with browser.new_page(viewport={'width': 1280, 'height': 720}) as tab:
                        tab.goto(opening.split()[1])
                        yield f'{len(objects_of(graph))} objects'
                        yield from _timed(tab, psutil.Process(server.pid), room)
                finally:
                    server.terminate()


def _timed(tab: Any, server: 'psutil.Process', room: SceneGraph) -> Iterator[str]:
    """Small things go to tables and floors in turn, each once the last goal's image is drawn."""
    small = sorted(objects_of(room), key=lambda node: node.solid.volume)[:EDITS]
    tops, rows = [*room.find('table'), *room.find('floor')], []
    tab.wait_for_selector('#things .thing', timeout=0)

    def spent() -> Any:
        own = server.parent().children(recursive=True)
        browser = [one for one in own if 'chrom' in one.name()]
        return np.array([sum(sum(p.cpu_times()[:2]) for p in ps) for ps in ([server], browser)])

    for number, node in enumerate(small):
        earlier = -np.inf
        while ((start := spent()) - earlier).max() > IDLE:
            earlier = start
            tab.wait_for_timeout(1000)
        if taken := tab.evaluate(EDIT, f'{node.id} on {tops[number % len(tops)].id}'):
            rows.append([*taken, *1000 * (spent() - start)])
    if not rows:
        raise InputError('every edit was refused')
    listed, drawn, served, shown = np.median(rows, axis=0)
    yield (
        f'  median of {len(rows)} edits: listed after {listed:.0f} ms and drawn after {drawn:.0f} '
        f'(at most {max(row[1] for row in rows):.0f}); CPU {served:.0f} ms in the server and '
        f'{shown:.0f} in the browser'
    )
    script, frame = np.median(tab.evaluate(TURN), axis=0)
    yield f'  turning: {script:.1f} ms of script in a frame of {frame:.0f}'


def stream(frames: Sequence[Frame], config: Config) -> Iterator[str]:
    sizes, times = [], []
    for frame in frames:
        ldi, start = build_ldi(frame, config=config), time.process_time()
        sizes.append(len(stream_bytes(ldi, 'map', config.hmd.stale_after)))
        times.append(time.process_time() - start)
    rates, camera = np.array(sizes) * 8 * 30 / 1e6, frames[0].camera
    yield (
        f'{len(frames)} LDIs of {camera.width}x{camera.height} at 30 Hz: {rates.mean():.1f} '
        f'Mbit/s, at most {rates.max():.1f}; {1000 * np.median(times):.1f} ms of CPU to encode one'
    )
