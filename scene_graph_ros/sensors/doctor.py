"""What a recording or a live sensor offers, what is wrong with it, and how to fix that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import thin
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health, silence
from scene_graph_ros.sensors.messages.common import (
    CLOUD,
    COMPRESSED,
    IMAGE,
    INFO,
    POSES,
    TF,
    Message,
    frame_of,
    stamp_of,
)
from scene_graph_ros.sensors.messages.images import encoding_of
from scene_graph_ros.sensors.messages.synchronizer import FrameSynchronizer
from scene_graph_ros.sensors.poses.gravity import Scan
from scene_graph_ros.sensors.recordings.recording import (
    Excerpt,
    Recording,
    is_cloud_file,
    open_messages,
)
from scene_graph_ros.sensors.topics import Selection, select
from scene_graph_ros.validation import validated

SPAN, LONGEST_SPAN = 10.0, 120.0  # seconds of a recording to look at; more until it has moved
MOST_FIXES = 4
# The settings for which a problem's message gives the value.
_SUGGESTION = re.compile(
    r'(?:set|setting) input\.(camera|color|depth_scale|tf_offset)(?: \(--\w+\))? to ([^\s;]+)'
)


@dataclass
class Findings:
    """The doctor's report.

    `topics` has a row for each topic: name, type, role, rate, encoding and QoS. `fixes` are the
    input settings that solve the problems, and is empty if no setting can.
    """

    topics: list[tuple[str, ...]] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fixes: dict[str, str] = field(default_factory=dict)


def _suggested(problems: list[str]) -> dict[str, str]:
    found = [_SUGGESTION.search(problem) for problem in problems]
    return {match[1]: match[2] for match in found if match} if all(found) else {}


def examine_recording(path: Path, config: InputConfig) -> Findings:
    """Examine the start of a recording. A fix is suggested only once it has been seen to work."""
    findings = latest = _examine_once(path, config)
    fixes: dict[str, str] = {}
    for _ in range(MOST_FIXES):
        if not latest.fixes.keys() - fixes.keys():
            break
        fixes |= latest.fixes
        latest = _examine_once(path, validated(InputConfig, config.model_dump() | fixes))
        findings.problems += [text for text in latest.problems if text not in findings.problems]
    findings.fixes = {} if latest.problems else fixes
    return findings


def _examine_once(path: Path, config: InputConfig) -> Findings:
    if is_cloud_file(path):
        return _examine_cloud(path, config)
    health = Health()
    with ExitStack() as stack:
        source = open_messages(path, config, stack, health)
        try:
            selection = select(source.types, source.settings, source.encodings())
        except InputError as error:
            return examine(source.types, source.qos, str(error), [], source.settings)
        excerpt = Excerpt(source, selection)
        early = [(topic, np.nan, message) for topic, _, message in excerpt.sent_once()]
        messages = chain(early, excerpt)
        return examine(source.types, source.qos, selection, messages, source.settings, health)


def _examine_cloud(path: Path, config: InputConfig) -> Findings:
    try:
        recording = Recording(path, config)
    except InputError as error:
        if not (fixes := _suggested([str(error)])):
            raise
        return Findings(problems=[str(error)], fixes=fixes)
    facts = {'Range': _range(list(recording)), 'Up': recording.health.notes.get('up', 'z')}
    return Findings(facts=facts, warnings=list(recording.health.notes.values()))


def examine(
    types: Mapping[str, str],
    qos: Mapping[str, str],
    selection: Selection | str,
    messages: Iterable[tuple[str, float, Message]],
    config: InputConfig,
    health: Health | None = None,
) -> Findings:
    """Run messages through the real input stage, and report what happens to them.

    If no topics could be selected, `selection` is the error's text.
    """
    findings, health = Findings(), health or Health()
    times: dict[str, list[float]] = defaultdict(list)
    stamps: dict[str, list[float]] = defaultdict(list)
    last: dict[str, Message] = {}
    roles: dict[str, str] = {}
    if isinstance(selection, str):
        findings.problems.append(selection)
    else:
        roles = {
            **dict.fromkeys(selection, 'used'),
            **{t: role for role, t in selection.roles.items()},
        }
        synchronizer, scans = FrameSynchronizer(selection, config, health), list[Scan]()
        for topic, time, message in messages:
            synchronizer.feed(topic, message, time)
            scans = (scans + synchronizer.take())[:5]
            times[topic] += [time] * int(np.isfinite(time))
            stamps[topic] += [] if types[topic] == TF else [stamp_of(message)]
            last[topic] = message
            if topic == selection.main and _seen_enough(synchronizer, time - times[topic][0]):
                break
        scans += synchronizer.take(flush=True)
        findings.facts = _facts(synchronizer, scans, last, stamps)
        total = health.received[selection.main]
        refusal = synchronizer.world.check.refusal(ended=True)
        if refusal or not scans:
            findings.problems.append(
                refusal
                or health.main_problem()
                or silence(selection.main, qos.get(selection.main, ''))
            )
        findings.warnings = list(health.notes.values())
        for reason, count in health.dropped.items() if not findings.problems else ():
            serious = findings.problems if count > total / 2 else findings.warnings
            serious.append(f'{count} of {total} dropped: {health.advice.get(reason, reason)}')
    findings.fixes = _suggested(findings.problems)
    for topic, kind in sorted(types.items()):
        if kind in (IMAGE, COMPRESSED, CLOUD, INFO, TF, *POSES):
            heard = topic in last
            rate = _rate(times[topic]) if heard else ''
            encoding = encoding_of(last[topic]) if heard and kind in (IMAGE, COMPRESSED) else ''
            row = kind.rpartition('/')[2], roles.get(topic, ''), rate, encoding, qos.get(topic, '')
            findings.topics.append((topic, *row))
    return findings


def _rate(times: list[float]) -> str:
    span = np.ptp(times or [0])
    return f'{(len(times) - 1) / span:.1f} Hz' if span else 'once'


def _seen_enough(synchronizer: FrameSynchronizer, seconds: float) -> bool:
    world = synchronizer.world
    moving = synchronizer.health.scans and not world.fixed
    return seconds > (LONGEST_SPAN if moving and not world.check.settled else SPAN)


def _facts(
    synchronizer: FrameSynchronizer,
    scans: list[Scan],
    last: dict[str, Message],
    stamps: dict[str, list[float]],
) -> dict[str, str]:
    main, world, facts = synchronizer.selection.main, synchronizer.world, dict[str, str]()
    if main not in last:
        return facts
    frames = world.tree.chain(frame_of(last[main]))
    facts['TF chain'] = ' > '.join(reversed(frames))
    if (newest := world.tree.newest(frames[-1], frames[0])) is not None:
        facts['Newest TF'] = f'{newest - stamps[main][-1]:+.3f} s from the newest scan'
    if color := stamps.get(synchronizer.selection.color):
        gaps = np.subtract.outer(color, thin(np.array(stamps[main]), 100))
        nearest = gaps[abs(gaps).argmin(axis=0), range(gaps.shape[1])]
        facts['Colour stamps'] = f'{1000 * np.median(nearest):+.1f} ms from the depth'
    if scans:
        facts['Range'] = _range(scans)
        up = (
            'z' if world.level_T_world is None else str(np.round(world.level_T_world[2, :3], 2) + 0)
        )
        facts['Up'] = f'{up} in {world.frame!r}'
        check = world.check
        facts['Views'] = (
            f'{check.agreement:.0%} of their overlap agrees, in {check.pairs} pairs'
            if check.pairs
            else 'not compared; the poses and the depth scale are checked once the sensor moves'
        )
    return facts


def _range(scans: list[Scan]) -> str:
    values = [
        s.depth.ravel() if isinstance(s, Frame) else np.linalg.norm(s.points, axis=1) for s in scans
    ]
    sample = thin(np.concatenate(values), 100_000)
    low, middle, high = (
        np.quantile(sample[sample > 0], (0.01, 0.5, 0.99)) if sample.any() else (0, 0, 0)
    )
    return f'{low:.2f} to {high:.2f} m, median {middle:.2f} m, {(sample > 0).mean():.0%} valid'
