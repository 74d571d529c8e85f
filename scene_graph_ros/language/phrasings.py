"""The many ways to say an edit, each turned into the plain one that the grammar reads."""

import re
from collections.abc import Iterable
from functools import cache

from scene_graph_ros.language import lexicon
from scene_graph_ros.language.lexicon import Words

VERBS = {
    verb: action
    for action, verbs in {
        'put': 'put, place, move, set, bring, carry, lay, stand, drop, shift, transfer, relocate, '
        'stick, push, slide, pop, return, position, stack, hang, pull, drag, put down, '
        'set down, put back, bring over, bring back, move over, rest, pile, park, plonk, roll, '
        'wheel, send, deliver, store, stow, tuck, gather, arrange, reposition, mount, tidy, '
        'tidy away, put away, plop, perch, prop, deposit, shove, haul, lug, load, scoot, nudge',
        'take': 'take, pick up, pick, grab, get, fetch, lift, throw, toss, chuck, clear, empty, '
        'collect, find, gather up, clear off, dump',
        'remove': 'remove, delete, discard, erase, get rid of, dispose of, throw away, throw out, '
        'take away, take out, clear away, clear out, toss out, chuck out, ditch, eliminate, bin, '
        'trash, lose, hide, scrap, junk, destroy, do away with, recycle',
        'add': 'add, insert, create, spawn, add in, bring in, include, introduce',
        'replace': 'replace, swap, swap out, exchange, change, turn, switch, trade',
        'keep': 'keep, leave',
    }.items()
    for verb in verbs.split(', ')
}
OPENINGS = (
    'please', 'kindly', 'now', 'also', 'just', 'first', 'next', 'finally', 'afterwards', 'hey',
    'ok', 'okay', 'after that', "let's", 'lets', 'go ahead', 'make sure', 'could you', 'can you',
    'would you', 'will you', 'i want', 'i need', "i'd like", 'i would like', 'you to', 'to', 'hi',
    'hello', 'can we', 'could we', 'can i', 'could i', 'we need', 'we want', 'we should',
    'you should', 'you can', 'go', 'try', 'maybe', 'perhaps', 'simply', 'quickly', 'carefully',
    'gently', 'how about', 'what about', 'mind', 'do you mind', 'why not', 'why do not you',
    'there should be', 'there must be', 'there needs to be', 'give me', 'have', 'ensure',
    'ensure that', 'make sure that', 'imagine', 'be so kind as', 'help me', 'possibly', 'lastly',
    "i'd love", 'would it be possible', 'is it possible', 'hey robot', 'ok robot',
    'i think', "i'd prefer", 'i would prefer', 'i prefer', "i'd rather", 'i would rather',
    'what if', 'suppose', 'to see', 'do me a favour', 'do me a favor', 'only', 'so',
    'do not forget', 'while you are at it', "while you're at it",
)  # fmt: skip
CLOSINGS = (
    'please', 'thanks', 'thank you', 'for me', 'now', 'too', 'as well', 'instead', 'again',
    'right now', 'if you can', 'will you', 'would you', 'any more', 'anymore', 'cheers',
    'for now', 'only', 'a lot', 'very much', 'so much', 'right away', 'asap', 'if possible',
    'if you could', 'if you do not mind', 'where it belongs', 'where they belong', 'entirely',
    'completely', 'altogether', 'carefully', 'gently', 'neatly', 'quickly', 'somewhere',
)  # fmt: skip
# Any run of these before a verb only asks for it: `it would be great if you could ...`.
_ASKING = (
    'i', 'we', 'you', 'it', "it's", "it'd", "i'd", "we'd", 'would', 'could', 'can', 'will', 'shall',
    'should', 'must', 'be', 'able', 'if', 'to', 'great', 'nice', 'good', 'lovely', 'helpful',
    'like', 'love', 'want', 'wanna', 'need', 'wish', 'wonder', 'wondering', 'was', 'appreciate',
    'time', 'remember', 'sure', 'kind', 'enough', 'please', 'just', 'really', 'better', 'have',
    'might', 'may', 'someone', 'somebody',
)  # fmt: skip
PREPOSITIONS = lexicon.PLACES | lexicon.DESTINATIONS


def _any_of(phrases: Iterable[str]) -> str:
    return f'(?:{"|".join(sorted(phrases, key=len, reverse=True))})'


# Runs are bounded, since these patterns overlap and would backtrack for seconds.
_POLITE, _TO = f'(?:{_any_of(OPENINGS)} ){{0,6}}', _any_of(PREPOSITIONS)
_SLOTS = {
    'START': rf'(?:^|(?<=, )|(?<=\band )|(?<=\bthen )){_POLITE}',  # of a clause
    'END': rf'(?: {_any_of(CLOSINGS)})*(?=$| ,| and | then )',
    'WORDS': r'(?:(?! , | and | then ).){1,120}?',
    'THING': rf'(?:(?! , | and | then | {_TO} ).){{1,120}}?',  # words with no place in them
    'VERB': f'(?:then )?{_POLITE}{_any_of(VERBS)}',
    'PUT': _any_of(verb for verb, action in VERBS.items() if action in ('put', 'add')),
    'TO': _TO,
    'ASKING': _any_of(_ASKING),
    'SOME': _any_of(('a', 'an', 'another', r'\d+', *lexicon.NUMBERS)),
    'JOIN': '(?:, and|, then|and then|,|and|then|so)',
    'UNWANTED': '(?:i|we) (?:do not|no longer) (?:want|need)',
    'MUST': '(?:has to|have to|needs? to|must|should|can)',
}
_REWRITES = (
    # What changes nothing: the asking, the reason, and the way there
    ('START(?:ASKING ){1,12}(?=VERB (?!TO ))', ''),
    ('START(?:could|can|let|make) (?=(?:the|my) THING TO )', ''),
    (' (?:, )?(?:because|since|so(?! much| VERB )|(?:when|whenever|once) you\\S*) WORDSEND', ''),
    ('START(?:go|walk|drive|head) (?:over )?to the THING JOIN (?=VERB )', ''),
    ('(?: ,)? but (?=VERB |do not )', ' and '),
    ('STARTdo not (?:touch|move) (THING)END', r'keep \1'),
    (' , (?=(?:next to|beside|near) )', ' '),
    (r'\bhalf a dozen\b', '6'),
    (r'\b(?:in the (?:middle|cent(?:re|er))|on(?:to)? the (?:middle|edge|corner|end)) of\b', 'on'),
    (' as well as | plus ', ' and '),
    ('START((?:remove|delete|get rid of) WORDS) (?:along|together) with ', r'\1 and '),
    (r'\b(it|them) (?:all|both)\b', r'\1'),
    (r'\bboth (?=the WORDS and the )', ''),
    (r'\bthe (\S+) , the (\S+) one\b', r'the \2 \1'),
    (r'\bthe same (\S+) as\b', r'the \1 with'),
    (r'START(PUT THING) where (the THING) (?:is|are)END', r'\1 on the thing with \2'),
    (' and (?=onto |on to |into )', ' '),
    (
        '(TO THING)(?: ,| and)? (?:instead of|rather than|not) (?:on |in )?(the THING)END',
        r'from \2 \1',
    ),
    # A remark about a thing, which the next clause calls `it`
    ('START(?:there (?:is|are)|see|i do not like) (WORDS)(?= JOIN VERB (?:it|them))', r'take \1'),
    ('START(the THING) (?:is|are) (TO WORDS)(?= JOIN VERB (?:it|them))', r'take \1 \2'),
    ('START(the THING) (?:is|are|looks?|should not) THING(?= JOIN VERB (?:it|them))', r'take \1'),
    # The parts in another order
    ('^(?:after|once) (?:you )?(?=VERB )', ''),
    (' (?:, )?before (?:you )?(?=VERB )', ' then '),
    ('^(WORDS)(?: ,)? after (?:you )?(VERB WORDS)$', r'\2 then \1'),
    ('^(TO the WORDS)(?: ,)? (?:please )?(PUT) (WORDS)END', r'\2 \3 \1'),
    (r'\b(PUT) ((?:on|onto|in|into) the THING) ((?:the|an?) THING)END', r'\1 \3 \2'),
    (' ((?:to|onto|into) the THING) ((?:from|off) WORDS)END', r' \2 \1'),
    (' (TO WORDS) (?:along|together) with (WORDS)END', r' and \2 \1'),
    (' (TO WORDS) (?:, and|and|,) ((?!VERB )THING) (?:too|as well)END', r' and \2 \1'),
    (r'\b(?:empty|clear|clear off) (the THING) (?=onto |into )', r'move everything on \1 '),
    # Wishes
    ('STARTUNWANTED (THING)END', r'remove \1'),
    ('STARTUNWANTED (THING) (?=on |in )', r'\1 not '),
    ('STARTno more (WORDS)END', r'remove all \1'),
    ('START(?:toss|chuck|dump) ((?!.* off )THING)END', r'remove \1'),
    ('START(the THING) (?:needs|could use) (SOME THING)END', r'add \2 to \1'),
    ('STARTgive (the THING) (SOME THING)END', r'add \2 to \1'),
    ('START(WORDS) needs? (?:removing|deleting|throwing (?:away|out))END', r'remove \1'),
    ('STARTmake (WORDS) (?:disappear|vanish|go away)END', r'remove \1'),
    ('START(WORDS) MUST go(?: away)?END', r'remove \1'),
    ('START(WORDS) (?:MUST be )?(?:gone|removed|deleted|thrown away|thrown out)END', r'remove \1'),
    ('START(?:leave|keep) (WORDS) (?:alone|be|where it is|where they are)END', r'keep \1'),
)
_GERUNDS = {
    form: word
    for word in (verb.split()[0] for verb in VERBS)
    for form in (f'{word.removesuffix("e")}ing', f'{word}{word[-1]}ing')
}
WORDS = {
    *(word for phrase in (*VERBS, *OPENINGS, *CLOSINGS) for word in phrase.split()),
    *(word for pattern, _ in _REWRITES for word in re.findall('[a-z]{3,}', pattern)),
    *_GERUNDS,
    *_ASKING,
    *('longer', 'needs', 'must', 'then'),
}


def plainly(words: Words) -> Words:
    """Rewrite wordings such as `would you mind moving` or `the cup has to go` as plain commands."""
    asking = ('mind', 'about', 'try', 'after', 'before')
    pairs = zip(('', *words), words, strict=False)
    text = ' '.join(_GERUNDS.get(word, word) if last in asking else word for last, word in pairs)
    for pattern, plain in _REWRITES:
        if _compiled(_loosened(pattern)).search(text):
            text = _compiled(pattern).sub(plain, text)
    return tuple(text.split())


@cache
def _loosened(pattern: str) -> str:
    """Matches wherever the pattern does, and without its longest lists compiles much sooner."""
    return re.sub(r'START|END|\(\?[=!][^()]*\)', '', pattern).replace('THING', 'WORDS')


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub('|'.join(_SLOTS), lambda slot: _SLOTS[slot[0]], pattern))
