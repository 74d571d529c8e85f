"""Write config/mapper.yaml and the generated part of docs/reference.md from the code."""

import json
from pathlib import Path

import typer.main

from scene_graph_ros.cli.main import app
from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.metrics import METRICS

ROOT = Path(__file__).parents[1]
MARK = '<!-- The rest is from tools/write_reference.py. -->\n'


def shown(value):
    return f"'{value}'" if isinstance(value, str) else json.dumps(value)


def settings_file(old):
    lines = [old[: old.index('    input:')].rstrip('\n')]
    for name, group in Config():
        lines.append(f'    {name}:')
        for key, field in type(group).model_fields.items():
            lines += [f'      # {field.description}', f'      {key}: {shown(getattr(group, key))}']
    return '\n'.join(lines) + '\n'


def commands(group, prefix=''):
    for name, command in group.commands.items():
        if hasattr(command, 'commands'):
            yield from commands(command, f'{name} ')
        else:
            options = ', '.join(f'`{p.opts[0]}`' for p in command.params if p.opts[0][0] == '-')
            yield f'| `{prefix}{name}` | {command.help} | {options} |'


def reference(old):
    lines = ['', '## Settings', '', '| Name | Default | Range | Meaning |', '|---|---|---|---|']
    for name, (value, field) in Config().settings().items():
        ends = [getattr(m, key) for key in ('ge', 'le') for m in field.metadata if hasattr(m, key)]
        span = ' to '.join(f'{end:g}' for end in ends)
        lines.append(f'| `{name}` | `{shown(value)}` | {span} | {field.description} |')
    lines += ['', '## Commands', '', '| Command | Does | Options |', '|---|---|---|']
    lines += commands(typer.main.get_command(app))
    lines += ['', '## Metrics', '', '| Name | Better | Meaning |', '|---|---|---|']
    for name, metric in METRICS.items():
        lines.append(
            f'| `{name}` | {"higher" if metric.better > 0 else "lower"} | {metric.meaning} |'
        )
    return old[: old.index(MARK)] + MARK + '\n'.join(lines) + '\n'


FILES = {ROOT / 'config/mapper.yaml': settings_file, ROOT / 'docs/reference.md': reference}

if __name__ == '__main__':
    for path, written in FILES.items():
        path.write_text(written(path.read_text()))
