"""Splitting a sentence into clauses. A clause with no verb reuses the previous clause's."""

from itertools import groupby
from typing import NamedTuple

from scene_graph_ros.graph.vocabulary import named
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.lexicon import Words, leading, occurrences, trimmed
from scene_graph_ros.language.phrasings import CLOSINGS, OPENINGS, PREPOSITIONS, VERBS
from scene_graph_ros.language.references import Resolver


class Clause(NamedTuple):
    verb: str
    words: Words
    continues: bool  # it has no verb of its own


def clauses_of(words: Words, scene: Resolver) -> list[Clause]:
    joints = {i for i, word in enumerate(words) if word in (',', 'and', 'then')}
    compound = [label for label in scene.labels if {',', 'and'}.intersection(label.split())]
    for start, _, end in occurrences(words, compound):
        joints -= set(range(start, end))
    runs = groupby(enumerate(words), key=lambda pair: pair[0] in joints)
    parts = [tuple(word for _, word in run) for is_joint, run in runs if not is_joint]
    parts = list(filter(None, (_bare(part, scene) for part in parts)))
    parts = parts[1:] if parts[1:] and parts[0] == ('robot',) else parts
    clauses: list[Clause] = []
    for part, following in zip(parts, [*parts[1:], ()][: len(parts)], strict=True):
        verb = '' if _starts_with_a_thing(part, scene) else leading(part, VERBS)
        rest = part[len(verb.split()) :]
        if rest and rest[-1] in (*lexicon.COLORS, *lexicon.EXTREMES) and following:
            rest += _shared_noun(rest, following, scene)
        if verb or not clauses:
            clauses.append(Clause(verb, rest, False))
        else:
            clauses.append(Clause(clauses[-1].verb, rest, True))
    return clauses


def _bare(words: Words, scene: Resolver) -> Words:
    """Strip polite words, unless they start one of the scene's labels, as in `go board`."""
    while not leading(words, scene.labels) and (opening := leading(words, OPENINGS)):
        words = words[len(opening.split()) :]
    return trimmed(words, after=CLOSINGS)


def _starts_with_a_thing(words: Words, scene: Resolver) -> bool:
    """Whether the first word is a noun, as in `stand near sofa` and `place mat on table`."""
    if leading(words[1:], PREPOSITIONS) and words[1] not in lexicon.EXTREMES:
        return len(leading(words, VERBS).split()) < 2
    if words[0] in scene.labels and words[1:2] and words[1].isdigit():  # bin 7 on floor
        return True
    if named(' '.join(words[:2])) and words[1:]:  # trash can near sofa
        return True
    return len(leading(words, scene.labels).split()) > 1


def _shared_noun(words: Words, following: Words, scene: Resolver) -> Words:
    """The noun that a clause omits: `chair`, for `the red` in `the red and the black chair`."""
    own = scene.read(words)
    if (
        own.kind
        or own.noun not in (*lexicon.COLORS, *lexicon.EXTREMES)
        or leading(following, VERBS)
    ):
        return ()
    end = next((start for start, _, _ in occurrences(following, PREPOSITIONS) if start > 1), None)
    return tuple(scene.read(following[:end]).noun.split())
