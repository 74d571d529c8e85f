"""Which classes serve a purpose, such as `something to drink from`, by their affordances."""

from functools import cache
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Embeddings
from scene_graph_ros.graph.vocabulary import classes, kind_of, named, singulars
from scene_graph_ros.language.lexicon import Words
from scene_graph_ros.perception.classes import ClassTable

# Other words for those that the affordances use.
SYNONYMS = {
    word: meaning.split()
    for meaning, words in {
        'sit': 'seat seated',
        'sleep': 'nap sleepy',
        'rest': 'tired',
        'lying': 'lie',
        'drink': 'thirsty thirst sip',
        'eat': 'hungry hunger dine dinner lunch breakfast meal',
        'throw rubbish': 'trash garbage waste litter dispose discard',
        'light': 'dark illuminate illumination brighten lit',
        'heat warm': 'warm reheat heat warmth',
        'cold cool': 'chill chilled fresh refrigerate cool',
        'food': 'leftovers milk groceries meal lunch dinner soup',
        'wash': 'rinse',
        'wash clothes': 'laundry',
        'clean': 'tidy scrub',
        'store': 'storage stow keep',
        'place': 'put set',
        'call': 'ring dial',
        'write': 'jot scribble note',
        'work': 'study homework',
        'watch': 'movie film',
        'cut': 'slice chop',
        'make': 'brew',
        'repair': 'fix mend',
        'exercise': 'workout',
        'fire': 'extinguish blaze flames',
        'see oneself': 'reflection appearance',
        'oneself': 'myself yourself',
        'see': 'look',
        'relieve oneself': 'pee',
        'bathe': 'bath',
        'through': 'enter exit leave',
        'look through': 'outside daylight',
        'look': 'decorate decorative decoration',
        'clothes': 'coat jacket shirts',
        'injury': 'wound injured hurt',
    }.items()
    for word in words.split()
}
PREPOSITIONS = ('on', 'in', 'at', 'from', 'with')
_FILLERS = ('the', 'a', 'an', 'and', 'to', 'of', 'up', 'down', 'away', 'items', 'things', 'out')
# These say little without their object: making coffee, making music.
_LIGHT_VERBS = (
    'making', 'getting', 'keeping', 'taking', 'putting', 'changing', 'holding', 'finding', 'going',
    'checking', 'setting', 'telling', 'turning', 'seeing', 'switching', 'reaching', 'blocking',
)  # fmt: skip
# These are done to the thing itself: a door affords opening, but does not open a bottle.
_DONE_TO_IT = ('opening', 'closing', 'moving', 'carrying', 'folding', 'watering', 'switching on')
# An affordance scores 1 for its verb, and 1 for each word of its object that was asked for.
OTHER_OBJECT = 0.3  # less this for each that was not
PREPOSITION = 0.4  # more for the same one, and less for another: to write on is not to write with
NO_PREPOSITION = 0.3  # less if none was asked for: something to eat is not a plate to eat from
LEAST = 0.65
NEARLY = 0.75  # of the best score
LATER = 0.9  # for each affordance that a class lists before this one
RELATED = 0.2  # the least cosine of a purpose with a class that serves it


class _Affordance(NamedTuple):
    text: str
    verb: str
    objects: frozenset[str]
    preposition: str
    classes: dict[str, float]  # and how much it is what each of them is for

    @property
    def is_light(self) -> bool:
        return self.text.startswith(_LIGHT_VERBS)

    def is_done(self, stems: set[str]) -> bool:
        return self.verb in stems and (not self.is_light or bool(self.objects & stems))


def serving(words: Words) -> dict[str, float]:
    """The classes that best afford what the words ask for, each with a weight of up to 1."""
    stems = {_stem(one) for word in words for one in (word, *_synonyms().get(_stem(word), ()))}
    joined = f' {" ".join(words)} '.replace(' out of ', ' from ').replace(' into ', ' in ')
    prepositions = {word for word in PREPOSITIONS if f' {word} ' in joined}
    about = any(named(word) for word in words)
    possible = [one for one in _affordances() if not (about and one.text in _DONE_TO_IT)]
    # The action comes first: to hang clothes is not to iron them.
    fitting = [one for one in possible if one.is_done(stems)]
    fitting = fitting or [one for one in possible if one.objects & stems and one.is_light]
    scored = [(_score(one, stems, prepositions), one) for one in fitting]
    best = max((score for score, _ in scored), default=0)
    weights: dict[str, float] = {}
    for score, affordance in scored:
        for name, weight in (
            affordance.classes.items() if score >= max(NEARLY * best, LEAST) else ()
        ):
            weights[name] = max(weights.get(name, 0), weight * score / best)
    most = max(weights.values(), default=1)
    return {name: weight / most for name, weight in weights.items()}


def _score(affordance: _Affordance, stems: set[str], prepositions: set[str]) -> float:
    objects = len(affordance.objects & stems)
    score = 1 + objects - OTHER_OBJECT * (len(affordance.objects) - objects)
    if affordance.preposition and prepositions:
        return score + PREPOSITION * (1 if affordance.preposition in prepositions else -1)
    return score - NO_PREPOSITION * bool(affordance.preposition)


@cache
def _affordances() -> list[_Affordance]:
    holders: dict[str, dict[str, float]] = {}
    for kind in classes():
        inherited = kind_of(kind.hierarchy[1]).affords if len(kind.hierarchy) > 1 else ()
        own = [text for text in kind.affords if text not in inherited]
        for text in kind.affords:
            found = holders.setdefault(text, {})
            weight = LATER ** own.index(text) if text in own else found[kind.hierarchy[1]]
            found[kind.name] = weight
    return [_affordance(text, found) for text, found in holders.items()]


def _affordance(text: str, found: dict[str, float]) -> _Affordance:
    verb, *rest = text.split()
    objects = {_stem(word) for word in rest if word not in (*_FILLERS, *PREPOSITIONS)}
    preposition = text.split()[-1] if text.split()[-1] in PREPOSITIONS else ''
    return _Affordance(text, _stem(verb), frozenset(objects), preposition, found)


@cache
def _synonyms() -> dict[str, list[str]]:
    return {_stem(word): meaning for word, meaning in SYNONYMS.items()}


def _stem(word: str) -> str:
    """A word's stem, which is the same for sit, sits and sitting, or for dish and dishes."""
    if word.endswith('ing') and len(word) > 5:
        word = word[:-3]
    elif not word.endswith('ss'):
        word = list(singulars(word))[-1] if word.endswith('ies') else word.removesuffix('s')
    word = word.removesuffix('e')
    return word[:-1] if word[-2:] == word[-1:] * 2 else word


def related_classes(words: Words, vector: Embeddings, table: ClassTable) -> dict[str, float]:
    """The classes nearest in meaning to a purpose that no affordance names.

    A class that the purpose itself mentions is left out: `keep milk fresh` should not find milk.
    """
    middle = table.embeddings.mean(axis=0)  # all texts share it, which hides their differences
    rows, own = table.embeddings - middle, vector - middle
    cosines = rows @ own / np.linalg.norm(rows, axis=1) / np.linalg.norm(own)
    mentioned = set(map(named, words))
    usable = {
        kind.name: float(cosine)
        for kind, cosine in zip(table.kinds, cosines, strict=True)
        if not (kind.structural or kind.moves or kind in mentioned)
    }
    best = max(usable.values())
    near = {name: one / best for name, one in usable.items() if one >= max(NEARLY * best, RELATED)}
    return {
        kind.name: near[found[0]]
        for kind in table.kinds
        if (found := [name for name in kind.hierarchy if name in near])
    }
