"""Printing the doctor's findings."""

import shlex
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.sensors.doctor import Findings


def show(findings: Findings, recording: Path | None, config: Config) -> None:
    rows = [('Topic', 'Type', 'Role', 'Rate', 'Encoding', 'QoS'), *findings.topics]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if findings.topics else ():
        print('  '.join(map(str.ljust, row, widths)).rstrip())
    print()
    for name, value in findings.facts.items():
        print(f'{name}: {value}')
    for kind, lines in (('Warning', findings.warnings), ('Problem', findings.problems)):
        for line in lines:
            print(f'{kind}: {line}')
    start = ['scene-graph', 'replay', str(recording)] if recording else ['scene-graph', 'run']
    changes = {
        name: ','.join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, (value, field) in config.settings().items()
        if value != field.default
    }
    changes |= {f'input.{name}': value for name, value in findings.fixes.items()}
    options = [part for name, value in changes.items() for part in ('--set', f'{name}={value}')]
    if not findings.problems:
        print(f'\nThis can be mapped: {shlex.join(start + options)}')
    elif findings.fixes:
        print(f'\nTry: {shlex.join(start + options)}')
