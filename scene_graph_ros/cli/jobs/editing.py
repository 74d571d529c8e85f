"""`scene-graph editor` and `scene-graph edit`."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scene_graph_ros.cli.jobs.imagine import show_moves, staged
from scene_graph_ros.cli.options import needing_ros
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.editor.editor import Editor
from scene_graph_ros.editor.keyframes import Keyframes
from scene_graph_ros.editor.passthrough import Passthrough
from scene_graph_ros.editor.server import Server
from scene_graph_ros.editor.session import Session
from scene_graph_ros.editor.sources import SavedSource
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.files import make_folder, reading
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.planning.history_file import HistoryFile
from scene_graph_ros.rendering.goal_image.warmup import warm_up
from scene_graph_ros.report.goal import GOAL_FILES, write_goal
from scene_graph_ros.sensors.recordings.recording import is_cloud_file
from scene_graph_ros.written import read_record


def serve_saved(server: Server, path: Path, recording: Path | None, config: Config) -> None:
    if recording:
        with reading(recording):
            recording.stat()
    source = SavedSource(path, config)
    recording = recording or recording_of(source.path)
    keyframes, file = Keyframes(config), HistoryFile.beside(source.path, config)
    editor = Editor(Session(source, file, config), keyframes, Passthrough(config.hmd))
    _serve(server, editor, keyframes, recording, config)
    _leave()


def recording_of(graph: Path) -> Path | None:
    """What `replay` or `demo` made a graph from, if that is still there."""
    jobs = [entry.job for entry in read_record(graph.parent) if entry.name == graph.name]
    command, source, _ = jobs[-1] if jobs else ('', '', '')
    name = {'replay': source, 'demo': 'bag'}.get(command.partition(' ')[0])
    path = Path(os.path.normpath(graph.parent.resolve() / name)) if name else None
    return path if path and path.exists() and not is_cloud_file(path) else None


def serve_live(server: Server, config: Config, ros_args: Sequence[str]) -> None:
    with needing_ros():
        from scene_graph_ros.nodes.editor import following

    with following(config, ros_args) as node:
        make_folder(folder := Path(node.config.node.data_dir).expanduser())
        file = HistoryFile(folder / 'live.edits.json', node.config)
        editor = Editor(Session(node.source, file, node.config), node.keyframes, node.passthrough)
        print(f'For a headset: {server.url("headset")}')
        _serve(server, editor, node.keyframes, None, node.config)
    _leave()


def _serve(
    server: Server, editor: Editor, keyframes: Keyframes, recording: Path | None, config: Config
) -> None:
    """Serve the editor until SIGINT or SIGTERM."""

    def prepare() -> None:
        with suppress(InputError):  # the first edit will say what is wrong
            if config.goal.network:
                from scene_graph_ros.planning.solver.proposals import proposer

                proposer(config)
            warm_up()
        if recording:
            keyframes.read(recording)

    if recording:
        keyframes.problem = f'still reading {recording.name}'
    sys.setswitchinterval(0.001)  # or an edit waits 5 ms at each of its calls into NumPy
    with server.serving(editor):
        threading.Thread(target=prepare, name='prepare', daemon=True).start()
        if not server.private:
            log.warning('the token and the map cross the network unencrypted; give --certificate')
        print(f'Open {server.url()} in a browser. Ctrl-C stops the editor.', flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


def _leave() -> None:
    """Exit at once. Everything is saved, and the loading and drawing threads cannot be stopped."""
    sys.stdout.flush()
    os._exit(0)


def edit_saved(path: Path, text: str, seed: int, out: Output | None, config: Config) -> None:
    graph = read_graph(path)
    file, job = HistoryFile.beside(path, config), Job('edit', GOAL_FILES, path)
    if out:
        out.check(job)
    if word := text.strip().lower():
        with file.changing() as history:
            if word in ('undo', 'redo', 'cancel'):
                getattr(history, word)()
            else:
                history.apply(graph, [text], seed)
    goal = staged(file.history.goal(graph), path, config)
    for line in (*(step.text for step in goal.steps), *(f'Note: {note}' for note in goal.notes)):
        print(line)
    show_moves(goal)
    if out:
        with out.draft(job) as draft:
            write_goal(goal, draft, path.name, config)
        print(f'Report: {(out.folder / "report.html").resolve()}')
