"""Which nodes of a room the words of a household's file refer to."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, partial

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import named, plain, singulars
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.lexicon import split, words_of
from scene_graph_ros.language.references import Resolver

ALIKE = 0.82  # difflib's ratio at which a long word is another one with two slips
_SEPARATORS = re.compile(r'[,;\n\u3001\u060c\uff0c\uff1b]| and | & ')


class References:
    """Resolves names strictly. Nobody watches a file being obeyed, so typos are not guessed."""

    def __init__(self, graph: SceneGraph) -> None:
        self._resolver = Resolver(graph, strict=True)
        self._read = cache(partial(_description, self._resolver))
        # Nothing is kept on a wall or a ceiling, and `hall` is no slip.
        kinds = {node.kind for node in graph.nodes if node.kind.name not in ('wall', 'ceiling')}
        names = (name for kind in kinds for name in (*kind.lineage, *kind.also))
        words = self._resolver.own_words | {word for name in names for word in plain(name).split()}
        self._words = sorted(words - {'wall', 'ceiling'})

    def names_in(self, text: str) -> list[str]:
        """The names in `cup, backpack`. A label that holds a comma stays whole."""
        if named(plain(text)) or ' '.join(split(text)) in self._resolver.labels:
            return [text]
        return [name for part in _SEPARATORS.split(text) if (name := part.strip())]

    def nodes(self, name: str) -> list[Node]:
        return self._resolver.candidates(self._read(name))

    def mentioned(self, name: str) -> list[Node]:
        """The objects that some of its words fit, as `old cup` and a mistaken `cup 7` do cups."""
        words = split(name)
        phrases = {' '.join(words[i : i + n]) for i in range(len(words)) for n in (1, 2, 3)}
        found = {node.id: node for phrase in sorted(phrases) for node in self.nodes(phrase)}
        return [node for node in found.values() if not node.kind.structural]

    def breadth(self, name: str, node: Node) -> tuple[bool, int, int]:
        """A sort key that puts specific names first: an id, a narrow class, more words."""
        wanted, lineage = self._read(name), node.kind.lineage
        if wanted.kind and wanted.kind.name in lineage:
            step = lineage.index(wanted.kind.name)
        else:
            step = 0 if wanted.noun and wanted.noun in plain(node.label) else len(lineage)
        return wanted.id is None, step, -len(wanted.modifiers) - bool(wanted.anchor)

    def check_spelling(self, name: str, where: str) -> None:
        """Refuse a name that fits nothing here, but would if one unknown word were corrected."""
        if named(plain(name)) or self.nodes(name):
            return
        words = [word for word in split(name) if not word.isdigit()]
        for i, word in enumerate(words):
            for other in self._corrections(word):
                if self.nodes(meant := ' '.join([*words[:i], other, *words[i + 1 :]])):
                    raise InputError(
                        f"the household's {where}: unknown object {name!r}; did you mean {meant!r}?"
                    )

    def _corrections(self, word: str) -> Iterator[str]:
        if len(word) > 2 and not named(word) and not set(singulars(word)) & set(self._words):
            slips = {slip for form in singulars(word) for slip in _shortened(form)}
            yield from (other for other in self._words if slips & _shortened(other))
            yield from get_close_matches(word, self._words, cutoff=ALIKE)


def _description(resolver: Resolver, name: str) -> Description:
    return resolver.read(words_of(name))


def _shortened(word: str) -> set[str]:
    """Two words share one of these if a letter was added, dropped, changed or swapped."""
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}
