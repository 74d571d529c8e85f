"""Real Chromium, and the editor's page in it."""

import shutil
import time
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from scene_graph_ros import Config
from scene_graph_ros.editor.editor import Editor
from scene_graph_ros.editor.keyframes import Keyframes
from scene_graph_ros.editor.passthrough import Passthrough
from scene_graph_ros.editor.server import Address, Server
from scene_graph_ros.editor.session import Session
from scene_graph_ros.editor.sources import SavedSource
from scene_graph_ros.planning.history_file import HistoryFile

# The shell is the same engine without the window, which takes a second to make for each test.
BROWSERS = 'chromium-headless-shell', 'chromium', 'google-chrome'
BROWSER = next(filter(None, map(shutil.which, BROWSERS)), None)
PATIENCE_MS = 180_000
PLAIN = Config(goal={'network': False, 'embedder': 'none'}, images={'segmenter': 'none'})
PIXEL_OF = """async ([id, point]) => {
  const [{ app }, { view }] = await Promise.all([import('./app.js'), import('./view.js')]);
  await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const corner = document.getElementById('overlay').getBoundingClientRect();
  const [x, y] = view.camera.project(point ?? app.byId.get(id).box.center);
  return [corner.x + x, corner.y + y];
}"""
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    if not BROWSER:
        pytest.skip('needs Chromium')
    with sync_playwright() as playwright:
        flags = ['--enable-unsafe-swiftshader', '--disable-quic']
        with closing(playwright.chromium.launch(executable_path=BROWSER, args=flags)) as browser:
            yield browser


@contextmanager
def tab(browser, url, width=1000, height=600):
    """A page that must raise no error, and ask nothing of any other server."""
    faults, origin = [], '/'.join(url.split('/')[:3])
    with browser.new_context(viewport={'width': width, 'height': height}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on('weberror', lambda error: faults.append(error.error.stack))
        context.on('request', lambda one: one.url.startswith(origin) or faults.append(one.url))
        page = context.new_page()
        page.goto(url)
        yield page
    assert faults == []


@contextmanager
def served(path, frames=(), config=PLAIN, access=None, port=0, certificate=None, passthrough=None):
    """The server of a saved map. Its `editor` is at hand too."""
    source, keyframes = SavedSource(path, config), Keyframes(config)
    for frame in frames:
        keyframes.add(frame, source.graph.frame_id)
    session = Session(source, HistoryFile.beside(source.path, config), config)
    server = Server(Address(port=port, certificate=certificate), access)
    server.editor = Editor(session, keyframes, passthrough or Passthrough(config.hmd))
    with server.serving(server.editor):
        yield server


def until(page, condition):
    end = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < end
        page.wait_for_timeout(30)


def pixel(page, where):
    """Of a node's centre, or of a point."""
    expect(page.locator('#things .thing').first).to_be_attached()
    return page.evaluate(PIXEL_OF, [str(where), None] if isinstance(where, int) else ['', where])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def press(page, name, within='body'):
    page.locator(within).get_by_role('button', name=name, exact=True).first.click()


def listed(page, node_id):
    return page.locator(f'#things [value="{node_id}"]')


def type_edit(page, text):
    page.fill('#edit', text)
    page.keyboard.press('Enter')
