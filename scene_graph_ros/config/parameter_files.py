"""Finding our settings in a YAML file: a plain one, or ROS parameters that many nodes share."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from scene_graph_ros.errors import InputError, log

NAMESPACE = '/scene_graph'
# Our nodes, and the groups of settings that each decides when one program does several jobs.
OWN_GROUPS = {
    'mapper': (),
    'ldi': ('ldi', 'images'),
    'hmd_warp': ('hmd',),
    'goal': ('goal', 'images'),
    'retrieval': ('places',),
}
_PARAMETERS = 'ros__parameters'
_OF_EVERY_NODE = ('use_sim_time', 'qos_overrides', 'start_type_description_service')
_WILDCARDS = {'*': '/[^/]+', '**': '(/[^/]+)*'}
_Section = Mapping[Any, Any]


def setting_name(given: object) -> str:
    """A name as we spell it, so that `Map.MAX-DEPTH` reads as `map.max_depth`."""
    return str(given).strip().lower().replace('-', '_')


def settings_in(data: Any, node: str, known: Collection[str]) -> dict[str, Any]:
    """The dotted names and values that a parsed file gives to a node, such as `ldi` or `/a/ldi`."""
    if not isinstance(data, Mapping):
        raise InputError('settings are a YAML mapping, such as "detector: {model: none}"')
    sections: dict[str, _Section] = {}
    for pattern, section in _sections(data):
        if sections.setdefault(pattern, section) is not section:
            raise InputError(f'the node {pattern} is given twice; join its sections')
    plain = {key: value for key, value in data.items() if not any(_sections({key: value}))}
    node = node if node.startswith('/') else f'{NAMESPACE}/{node}'
    namespace, _, name = node.rpartition('/')
    used = {one: _addressed(sections, f'{namespace}/{one}', known) for one in {*OWN_GROUPS, name}}
    read = {
        pattern: _section_settings(pattern, section, known)
        for pattern, section in sections.items()
        if any(pattern in patterns for patterns in used.values())
    }
    given = {
        one: {key: value for pattern in patterns for key, value in read[pattern].items()}
        for one, patterns in used.items()
    }
    settings = _flattened(plain, known) | given[name]
    for one in sorted(OWN_GROUPS, key=lambda one: one == name):
        settings |= {k: v for k, v in given[one].items() if _group(k) in OWN_GROUPS[one]}
    for pattern, section in sections.items():
        if pattern not in read and _has_settings(section, known):
            problem = f'the settings under {pattern} are not for {node}'
            if not plain and not any(read.values()):
                raise InputError(f'{problem}; put them under that name, or under /**')
            log.warning(f'{problem}, and are not used')
    return settings


def ours_among(parameters: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Pick our settings, and likely misspellings of them, out of shared parameters."""
    groups, ours = set(map(_group, known)), {}
    for given, value in parameters.items():
        name = setting_name(given)
        if '.' not in name:  # such as AMCL's base_frame_id, or the map server's map
            key = re.split('[:=]', str(value))[0]  # without a space, `max_depth:3` is one text
            meant = f'{name}.{key}' in known or any(name == one.replace('.', '_') for one in known)
            if not meant and (alike := [one for one in known if name in one.split('.')]):
                log.warning(f'{given} is left to other nodes; ours have names such as {alike[0]}')
        else:
            meant = _group(name) in groups or bool(
                get_close_matches(_group(name), groups, cutoff=0.6)
                and get_close_matches(name, known, cutoff=0.8)
            )
        if meant:
            ours[given] = value
    return ours


def _sections(data: _Section, path: str = '') -> Iterator[tuple[str, _Section]]:
    """Each node's name or pattern, with its parameters. Namespaces may be nested mappings."""
    for key, value in data.items():
        if setting_name(key) == _PARAMETERS:
            if not isinstance(value, Mapping | None):
                raise InputError(f'{_PARAMETERS} of {path} is not a mapping of names to values')
            yield path or '/**', value or {}
        elif isinstance(value, Mapping):
            inner = list(_sections(value, f'{path}/{str(key).strip().strip("/")}'.rstrip('/')))
            stray = [one for one, part in value.items() if not any(_sections({one: part}))]
            if inner and stray:
                raise InputError(f'{stray[0]!r} in {key!r} has to be indented under {_PARAMETERS}')
            yield from inner


def _addressed(sections: Mapping[str, _Section], node: str, known: Collection[str]) -> list[str]:
    """The sections for a node, in the file's order: as in ROS, a later one overrides."""
    name, found = node[node.rindex('/') :], [one for one in sections if _matches(one, node)]
    if any(one.endswith(name) for one in found):
        return found
    # People leave the namespace out, and replay with the file of a robot that has another.
    alike = [one for one in sections if one.endswith(name) and _has_settings(sections[one], known)]
    if name in alike:
        alike = [name]
    elif len(alike) > 1 or any(_has_settings(sections[one], known) for one in found):
        alike = []
    return [one for one in sections if one in (*found, *alike)]


def _matches(pattern: str, node: str) -> bool:
    """`*` stands for one part of a node's full name, and `**` for any number."""
    parts = re.sub(r'(/\*\*)+', '/**', pattern).split('/')[1:]
    expression = ''.join(_WILDCARDS.get(part, f'/{re.escape(part)}') for part in parts)
    return re.fullmatch(expression, node) is not None


def _section_settings(pattern: str, section: _Section, known: Collection[str]) -> dict[str, Any]:
    """One section's settings. If it names one of our nodes, every key in it must be ours."""
    parameters = _flattened(section, known)
    if pattern.endswith('*'):
        return ours_among(parameters, known)
    return {name: value for name, value in parameters.items() if _group(name) not in _OF_EVERY_NODE}


def _has_settings(section: _Section, known: Collection[str]) -> bool:
    return any(name in known for name, _ in _dotted(section))


def _flattened(section: _Section, known: Collection[str]) -> dict[str, Any]:
    groups, parameters = set(map(_group, known)), dict[str, Any]()
    for name, value in _dotted(section):
        if name in parameters and name in known:
            raise InputError(
                f'{name} is given twice, as {parameters[name]!r:.30} and {value!r:.30}; keep one'
            )
        if value is not None or name not in groups:  # a heading with nothing under it
            parameters[name] = value
    return parameters


def _dotted(section: _Section, prefix: str = '') -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f'{prefix}{setting_name(key)}.')
        else:
            yield prefix + setting_name(key), value


def _group(name: str) -> str:
    return name.partition('.')[0]
