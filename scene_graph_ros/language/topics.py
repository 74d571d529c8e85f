"""Which things a question or a task is about: `is the red cup still on the table?`"""

from itertools import chain, zip_longest

from scene_graph_ros.config import Config
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import named, singulars
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.lexicon import occurrences, words_of
from scene_graph_ros.language.purposes import serving
from scene_graph_ros.language.questions import question_of
from scene_graph_ros.language.search import index_of
from scene_graph_ros.language.typos import corrected

MOST = 50  # matches for each noun, and for a purpose
# Classes whose names are other words far more often than not.
_NOT_NOUNS = ('can', 'stand', 'place', 'clean', 'top', 'back', 'right', 'left', 'watch', 'set')


def relevant(graph: SceneGraph, question: str, config: Config | None = None) -> list[Node]:
    """What each of its nouns and ids fits, what serves its purpose, and what is in its rooms."""
    index = index_of(graph, config)
    words = corrected(words_of(question), index.own_words)
    phrases = {' '.join(words[i : i + n]) for i in range(len(words)) for n in (1, 2, 3)}
    rooms = {phrase for phrase in phrases if phrase != 'room' and index.rooms.named(phrase)}
    nouns = {
        phrase
        for phrase in phrases - {*_NOT_NOUNS, *lexicon.ANYTHING, *lexicon.EVERYTHING}
        if named(phrase) or any(one in index.labels for one in singulars(phrase))
    }
    found = [[node for node in graph.nodes if str(node.id) in words]]
    places = set[int | None]()
    for _, phrase, _ in occurrences(words, nouns | rooms):
        if phrase in rooms:
            places.update(room.id for room in index.rooms.named(phrase))
        else:
            found.append([match.node for match in index.search(phrase, MOST)])
    if not (found[0] or found[1:] or places) or (
        not places and question_of(question, index).purpose
    ):
        found.append([match.node for match in index.search(question, MOST)])
    useful = serving(words)  # `make me a coffee` names nothing, and takes the coffee machine
    found.append([node for node in graph.nodes if node.kind.name in useful][:MOST])
    if places:  # those in the room come first, but a thing may be on its way there
        found = [sorted(nodes, key=lambda node: node.room not in places) for nodes in found]
    ranked = [node for node in chain(*zip_longest(*found)) if node]
    inside = [node for node in graph.nodes if node.room in places and not node.kind.structural]
    inside.sort(key=lambda node: node.kind.broad)
    return list({node.id: node for node in (*ranked, *inside)}.values())
