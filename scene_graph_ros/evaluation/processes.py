"""Our own commands in other processes, with their time and their memory."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError


def mebibytes(process: int | str = 'self', peak: bool = False) -> float:
    """A process's resident memory, or its peak. `getrusage` would include the parent's."""
    status = Path(f'/proc/{process}/status').read_text()
    return int(status.split('VmHWM:' if peak else 'VmRSS:')[1].split()[0]) / 1024


def command(arguments: Sequence[object], config: Config | None, folder: Path) -> list[str]:
    """The line that runs scene-graph. Its settings are written in `folder`."""
    line = [sys.executable, '-m', 'scene_graph_ros', *map(str, arguments)]
    if config is None:
        return line
    (settings := folder / 'settings.yaml').write_text(config.model_dump_json(), 'utf-8')
    return [*line, '--config', str(settings)]


def timed_command(line: Sequence[str], folder: Path) -> tuple[float, float]:
    """Seconds from start to finish, and the peak MiB."""
    start, peak = time.perf_counter(), 0.0
    with (
        (folder / 'log').open('w') as log,
        subprocess.Popen(line, stdout=log, stderr=log, cwd=folder) as process,
    ):
        while process.poll() is None:
            with suppress(OSError, IndexError):  # it has just ended
                peak = mebibytes(process.pid, peak=True)
            time.sleep(0.005)
    if process.returncode:
        raise InputError(f'scene-graph {line[3]} failed: {(folder / "log").read_text()[-300:]}')
    return time.perf_counter() - start, peak
