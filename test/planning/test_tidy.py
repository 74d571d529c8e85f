import os
import re
from dataclasses import replace

import numpy as np
import pytest
from graphs import node, replay, room, triples
from scenes import command

import scene_graph_ros as sg
from scene_graph_ros.nets import stored
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.belonging.preferences import Preferences
from scene_graph_ros.research.tables.tidying import tidybot
from scene_graph_ros.sim.rooms import make_room

PLAIN = sg.Config.load(None, {'goal.embedder': 'none'})
FURNITURE = [
    node(2, 'shelf', -2, -1, 0, (0.4, 1.2, 1.0)),
    node(3, 'table', 1, 1, 0, (0.8, 1.4, 0.74)),
    node(4, 'sofa', -2, 1, 0, (0.9, 1.8, 0.8)),
    node(5, 'laptop', 1, 1, 0.74, (0.25, 0.35, 0.2)),
]


def with_on_the_floor(*labels):
    size = (0.2, 0.2, 0.1)
    return room(*FURNITURE, *(node(10 + i, k, i / 2, -1, 0, size) for i, k in enumerate(labels)))


def destinations(goal):
    return {move.label: goal.support_of(move).label for move in goal.moves}


def test_what_lies_on_the_floor_is_put_away_with_a_reason_and_then_left_alone():
    goal = sg.tidy(with_on_the_floor('book', 'pillow', 'shoe', 'object'))
    replay(goal)
    assert destinations(goal) == {'book': 'shelf', 'pillow': 'sofa'}
    assert goal.steps[0].reason == 'the floor is no place for books, and the shelf is'
    assert sg.tidy(goal.graph).moves == sg.tidy(room(*FURNITURE)).moves == ()


@pytest.mark.parametrize('seed', range(3))
def test_tidying_ends_in_a_tidy_room(seed):
    goal = sg.tidy(make_room(seed).graph(), seed=seed)
    assert {tuple(step.edit.values())[1:] for step in goal.steps} <= triples(goal.graph)
    assert sg.tidy(goal.graph).moves == ()


def test_only_what_is_in_the_room_is_used():
    goal = sg.tidy(room(node(2, 'book', 0, 0, 0, (0.2, 0.2, 0.05))))
    assert (goal.moves, goal.notes) == (
        (),
        ('book 2 is out of place, but the map has no bookshelf or magazine rack',),
    )


def test_the_households_rules_come_first_and_the_narrowest_wins():
    say = {'rules': {'bag': 'sofa', 'backpack': 'table', 'cup': 'sink'}, 'leave': 'book'}
    goal = sg.tidy(with_on_the_floor('handbag', 'backpack', 'cup', 'book'), say)
    assert destinations(goal) == {'handbag': 'sofa', 'backpack': 'table'}
    assert goal.notes == ("cup 12 belongs with 'sink', which is not in this room",)


def test_examples_and_the_crowd_reach_labels_that_are_not_in_the_vocabulary():
    say = {'examples': {'sweater': 'sofa', 'apple': 'table'}}
    goal = sg.tidy(with_on_the_floor('cardigan', 'mango', 'pliers'), say)
    assert destinations(goal) == {'cardigan': 'sofa', 'mango': 'table', 'pliers': 'shelf'}
    goal = sg.tidy(with_on_the_floor('banana', 'mango'), say, config=PLAIN)
    assert destinations(goal) == {'banana': 'table'}


def test_a_strayed_chair_is_pushed_in_facing_its_table():
    (move,) = sg.tidy(room(*FURNITURE, node(6, 'chair', 1, -0.9, 0, (0.45, 0.45, 0.85)))).moves
    ahead, aside, _ = move.end.local(np.array(FURNITURE[1].box.center))
    assert 1 > ahead > abs(aside)


def test_a_household_file_is_read_as_people_write_it(tmp_path):
    (tmp_path / 'home.yaml').write_bytes(
        '\ufeffRules:\r\n- cup : 12\r\n- [toy, box]\r\nleave:\r\n'.encode()
    )
    assert Household.load(tmp_path / 'home.yaml') == Household(rules={'cup': '12', 'toy': 'box'})
    with pytest.raises(sg.InputError, match="did you mean 'rules'"):
        Household.parse('rule: {cup: table}')
    with pytest.raises(sg.InputError, match='thing: place'):
        Household.parse('rules: [cup]')


@pytest.mark.parametrize(
    'leave',
    [
        'book, backpack',
        '[Books, backpacks]',
        'book and backpack',
        'book backpack',
        '["10, 11"]',
        '[old book, backpack 99]',
        'everything on the floor except pillows',
        '|\n  book\n  backpack',
    ],
)
def test_what_is_to_be_left_stays_however_it_is_written(leave):
    graph = with_on_the_floor('book', 'backpack', 'pillow')
    say = Household.parse(f'rules: {{bags: table, "book, pillows": sofas}}\nleave: {leave}')
    assert destinations(sg.tidy(graph, say, config=PLAIN)) == {'pillow': 'sofa'}


def test_a_label_of_the_users_own_may_hold_a_comma_or_be_a_plural():
    graph = with_on_the_floor('book, rare', 'book', 'zither', 'zarf')
    say = {'rules': {'book': 'shelf', 'zithers': 'sofa', 'zarf': 'sofa'}}
    goal = sg.tidy(graph, say | {'leave': ['book, rare', 'zarfs', 'vase', 'quern']}, config=PLAIN)
    assert destinations(goal) == {'book': 'shelf', 'zither': 'sofa'}
    assert goal.notes == ("nothing here is 'quern'",)


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('leave: cup, bakpack', "leave: unknown object 'bakpack'; did you mean 'backpack'"),
        ('leave: [ucps]', "did you mean 'cup'"),
        ('leave: the cip on the floor', "did you mean 'the cup on the floor'"),
        ('leave: [lpatop 5]', "did you mean 'laptop'"),
        ('rules: {backpak: shelf}', "rules: unknown object 'backpak'"),
        ('rules: {cup: shlef}', "did you mean 'shelf'"),
        ('examples: {sweater: sofaa}', "did you mean 'sofa'"),
        ('leave: [cup]\nleave: [backpack]', "'leave' is given twice"),
        ('leave: [cup]\nLeave: [backpack]', "'leave' is given twice"),
        ('rules: [{cup: shelf}, {Cup: table}]', "'Cup' is given twice"),
    ],
)
def test_a_rule_that_would_be_lost_is_refused_by_name(text, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.tidy(with_on_the_floor('cup', 'backpack'), Household.parse(text), config=PLAIN)


def test_a_hall_is_tidied_room_by_room_and_a_stack_is_moved_unless_its_top_must_stay():
    def place(n):
        x, y, i = n % 6 * 3.0, n // 6 * 3.0, 10 * n + 10
        return [
            node(i, 'table', x, y, 0, (0.8, 1.2, 0.74)),
            node(i + 1, 'laptop', x, y + 0.3, 0.74, (0.3, 0.4, 0.2)),
            node(i + 2, 'book', x + 1, y, 0, (0.3, 0.3, 0.05)),
            node(i + 3, 'book', x + 1, y + 0.6, 0, (0.3, 0.3, 0.05)),
            *[node(i + 4, 'cup', x + 1, y, 0.05, (0.08, 0.08, 0.1))] * (n == 7),
        ]

    floor = node(1, 'floor', 8, 8, -0.02, (20, 20, 0.02))
    hall = sg.relate(sg.SceneGraph([floor, *(one for n in range(36) for one in place(n))]))
    hall = replace(hall, edges=[sg.Edge(84, 'standing on', 82), *hall.edges])
    goal = sg.tidy(hall, {'rules': {'book': 'table', 'cup': 'book'}}, config=PLAIN)
    replay(goal)
    supports = goal.graph.supports()
    assert all(supports[book.id].object == book.id // 10 * 10 for book in hall.find('book'))
    assert supports[84].object == 82
    careful = sg.tidy(hall.among(range(90)), {'rules': {'book': 'table'}, 'leave': 'cup'}, 0, PLAIN)
    assert {82, 83, 84} & {move.id for move in careful.moves} == {83}
    assert careful.notes == ('book 82 is under cup 84',)


def test_the_command_says_why_and_writes_edits_and_loads_no_network(tmp_path):
    with_on_the_floor('book', 'vase').save(tmp_path / 'room.json')
    imports = os.environ | {'PYTHONPROFILEIMPORTTIME': '1'}
    done = command('tidy', 'room.json', cwd=tmp_path, env=imports)
    assert done.stdout.startswith('book 10 lying on shelf 2: the floor is no place for books')
    assert 'object: 2' in (tmp_path / 'out/tidy/edits.yaml').read_text()
    assert 'numpy' in done.stderr
    assert not re.search(r'\| +torch$', done.stderr, re.MULTILINE)


def test_real_households_agree_with_us(data):
    """Eight of those that nothing was tuned on. `eval --table tidy` has them all."""
    assert np.mean(tidybot(data / 'tidy/tidybot.yml', sg.Config(), slice(1, None, 12))) >= 0.85


def test_weights_that_were_fitted_to_another_text_model_are_fitted_again(tmp_path):
    arrays, header = stored.read(stored.path_of('tidy'), 'tidy')
    arrays |= {'votes': arrays['votes'][:24], 'probe': arrays['probe'][:100]}
    arrays['weights'] = arrays['weights'][:100]
    header['labels'] = header['labels'][:24]
    stored.write(tmp_path / 'tidy.safetensors', 'tidy', arrays, header)
    crowd = Preferences(sg.Config(goal={'weights': str(tmp_path)}))
    votes = crowd.votes('zither', [])
    assert votes['shelf'] > votes['toilet']


def test_a_thing_goes_on_the_floor_near_where_it_was_however_large_that_is():
    floor = node(1, 'floor', 30, 30, -0.02, (80, 80, 0.02))
    things = FURNITURE[1], node(6, 'shoe', 1, 1, 0.74, (0.3, 0.1, 0.1))
    goal = sg.tidy(
        sg.relate(sg.SceneGraph([floor, *things])), {'rules': {'shoe': 'floor'}}, 0, PLAIN
    )
    (move,) = goal.moves
    assert (move.support, goal.graph.node(1).box) == (1, floor.box)
    assert abs(np.subtract(move.end.center, move.start.center)).max() <= 2


def test_each_kind_of_thing_goes_where_a_person_would_put_it():
    places = [
        node(6, 'counter', 2.2, -1, 0, (0.6, 1.2, 0.9)),
        node(7, 'trash can', 0, 1.6, 0, (0.35, 0.35, 0.5)),
        node(8, 'laundry basket', -1, 1.6, 0, (0.5, 0.5, 0.6)),
    ]
    small = (0.08, 0.08, 0.1)
    things = [node(10, 'mug', 1, 0.5, 0.74, small), node(11, 'can', 1, 1.5, 0.74, small)]
    things += [node(12, 'shirt', 0, -1, 0, (0.3, 0.4, 0.1))]
    goal = sg.tidy(room(*FURNITURE, *places, *things), config=PLAIN)
    assert destinations(goal) == {'mug': 'counter', 'can': 'trash can', 'shirt': 'laundry basket'}
    unsure = replace(things[1], confidence=0.5)
    goal = sg.tidy(
        room(*FURNITURE, *places, unsure, things[2]).among({1, 3, 7, 11, 12}), config=PLAIN
    )
    assert (goal.moves, goal.notes) == (
        (),
        (
            'can 11 may be out of place, but its name is not sure',
            'shirt 12 is out of place, but the map has no laundry basket or basket',
        ),
    )


def test_books_and_papers_are_squared_into_one_stack_with_the_largest_below():
    table = FURNITURE[1]
    lying = [
        node(10, 'book', 1.1, 0.5, 0.74, (0.15, 0.2, 0.03)),
        node(11, 'magazine', 0.9, 1.4, 0.74, (0.3, 0.22, 0.01)),
        node(12, 'book', 0, -1, 0, (0.12, 0.18, 0.03)),
    ]
    goal = sg.tidy(room(table, *lying), config=PLAIN)
    replay(goal)
    assert [(move.id, move.support) for move in goal.moves] == [(10, 11), (12, 10)]
    for move in goal.moves:
        assert move.end.center[:2] == pytest.approx((0.9, 1.4), abs=0.01)
        assert abs(np.sin(move.end.yaw)) == pytest.approx(1)
    assert sg.tidy(goal.graph, config=PLAIN).moves == ()


def test_like_goes_beside_like():
    counter, small = node(6, 'counter', 2, 0, 0, (0.6, 3.0, 0.9)), (0.08, 0.08, 0.1)
    cups = node(10, 'cup', 2, 1.3, 0.9, small), node(11, 'cup', 1, -1.3, 0, small)
    (move,) = sg.tidy(room(counter, *cups), config=PLAIN).moves
    assert abs(np.subtract(move.end.center, cups[0].box.center)).max() < 0.2


def test_nothing_goes_to_a_place_that_is_voted_untidy():
    goal = sg.tidy(with_on_the_floor('vase', 'candle', 'umbrella', 'wallet', 'helmet', 'camera'))
    votes = [step.reason.rpartition('(')[2] for step in goal.steps]
    assert votes
    assert all(vote.startswith('+') for vote in votes)


def test_clothes_are_folded_into_one_pile_and_their_edits_can_be_made_again():
    dresser = node(6, 'dresser', 2, -1, 0, (0.45, 0.5, 0.9))
    heaps = [node(10 + i, k, -i, -1, 0, (0.6, 0.7, 0.2)) for i, k in enumerate(['shirt', 'towel'])]
    goal = sg.tidy(before := room(dresser, *heaps), config=PLAIN)
    lower, upper = (move.end for move in goal.moves)
    assert [move.start for move in goal.moves] == [heap.box for heap in heaps]
    assert dresser.box.contains(np.vstack([lower.corners(), upper.corners()]), 0.01).all()
    assert upper.bottom == pytest.approx(lower.top)
    again = sg.imagine(before, [step.edit for step in goal.steps], config=PLAIN)
    assert {(m.id, m.start, m.end.size) for m in again.moves} == {
        (m.id, m.start, m.end.size) for m in goal.moves
    }


def test_a_book_that_lies_askew_is_turned_and_is_not_done_until_it_has_been():
    book = node(10, 'book', 1, 0.5, 0.74, (0.15, 0.22, 0.03))
    goal = sg.tidy(room(FURNITURE[1], book.at(replace(book.box, yaw=0.5))), config=PLAIN)
    (move,) = goal.remaining(goal.before)
    assert move.end.row == pytest.approx(book.box.row)
    assert goal.remaining(goal.graph) == []


def test_books_on_tables_that_stand_apart_are_not_stacked():
    tables = [node(2 + i, 'table', 1.2 * i, 0, 0, (0.8, 0.8, 0.74)) for i in range(2)]
    books = [node(10 + i, 'book', 1.2 * i, 0, 0.74, (0.15, 0.2, 0.03)) for i in range(2)]
    assert sg.tidy(room(*tables, *books), config=PLAIN).moves == ()


def test_a_bag_goes_down_at_the_end_of_its_sofa():
    sofa = node(2, 'sofa', 0, 0, 0, (0.9, 1.8, 0.45))
    bag = node(10, 'backpack', 0, 0.5, 0.45, (0.2, 0.35, 0.4))
    (move,) = sg.tidy(room(sofa, bag), config=PLAIN).moves
    assert move.end.center[:2] == pytest.approx((0, 1), abs=0.1)
