"""Tidying a map whose names and supports may be wrong."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import node, room

import scene_graph_ros as sg
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.perception.embedding import MODEL

PLAIN = sg.Config.load(None, {'goal.embedder': 'none'})
DESK = node(2, 'desk', 1, 1, 0, (0.8, 1.6, 0.74))
SHELF = node(3, 'shelf', -2, -1, 0, (0.4, 1.2, 1.0))
BED = node(4, 'bed', -1.2, 1, 0, (2, 1.4, 0.5))
DRESSER = node(5, 'dresser', 2, -1, 0, (0.5, 1.2, 0.9))
BOOK, HEAP = (0.18, 0.25, 0.04), (0.4, 0.5, 0.2)


def guessed(thing, confidence=0.8, looks_like='', points=200):
    """As a mapper gives it. Its embedding is that of a class's name, at an image's usual cosine."""
    table, rng = class_table(), np.random.default_rng(thing.id)
    embedding = 0.5 * table.embeddings[table.labels.index(looks_like or thing.label)]
    cloud = thing.box.placed(rng.uniform(-0.5, 0.5, (points, 3)) * thing.box.size)
    return replace(thing, confidence=confidence, embedding=embedding, points=cloud)


def tidied(*nodes, edges=()):
    graph = room(*nodes)
    graph = replace(graph, edges=[*edges, *graph.edges], embedding_model=MODEL)
    return sg.tidy(graph, config=PLAIN)


def on_the_floor(label, size=BOOK):
    return node(10, label, 0, -1, 0, size)


@pytest.mark.parametrize(
    ('thing', 'doubt'),
    [
        (guessed(on_the_floor('book'), 0.15), 'its name is not sure'),
        (guessed(on_the_floor('book'), looks_like='doormat'), 'its name is not sure'),
        (guessed(on_the_floor('book'), points=10), 'too little of it was seen'),
        (guessed(on_the_floor('paper', (0.08, 0.6, 0.03))), 'its shape does not fit its name'),
        (guessed(node(10, 'shoe', 1, 1, 0.74, (0.1, 0.28, 0.1))), 'it is probably misnamed'),
    ],
)
def test_a_thing_that_may_be_misnamed_stays_and_the_note_says_why(thing, doubt):
    goal = tidied(DESK, SHELF, thing)
    assert goal.moves == ()
    assert goal.notes[0].endswith(doubt)
    assert tidied(DESK, SHELF, replace(thing, confidence=1.0)).moves


def test_a_move_that_is_right_for_either_name_is_made():
    shirt = guessed(on_the_floor('shirt', HEAP), 0.5, looks_like='towel')
    assert [move.support for move in tidied(DRESSER, shirt).moves] == [5]
    assert tidied(DRESSER, guessed(shirt, 0.5, looks_like='doormat')).moves == ()


def test_a_heap_that_may_be_bedding_is_folded_on_the_bed_and_sure_clothes_are_put_away():
    heap = node(10, 'shirt', -1, 1, 0.5, HEAP)
    goal = tidied(BED, DRESSER, guessed(heap, 0.6, looks_like='blanket'))
    (move,) = goal.moves
    assert (move.support, move.end.size) == (4, (0.28, 0.36, 0.1))
    assert sg.tidy(goal.graph, config=PLAIN).moves == ()
    assert tidied(BED, DRESSER, guessed(heap, 0.9)).moves[0].support == 5


def test_a_thing_that_is_only_beside_its_holder_stays():
    beside = guessed(node(10, 'book', -0.12, 1, 0.5, BOOK))
    goal = tidied(BED, SHELF, beside, edges=[sg.Edge(10, 'lying on', 4)])
    assert goal.notes == ('book 10 may be out of place, but it is not clear what it is on',)
    assert tidied(BED, SHELF, guessed(node(10, 'book', -1, 1, 0.5, BOOK))).moves


def test_nothing_is_put_on_a_piece_of_something():
    scrap = guessed(node(6, 'counter', 2, -1, 0, (0.2, 0.25, 0.4)))
    cup = node(10, 'cup', 1, 1, 0.74, (0.08, 0.08, 0.1))
    assert tidied(DESK, scrap, cup).moves == ()
    assert tidied(DESK, replace(scrap, confidence=None), cup).moves


def test_an_unnamed_thing_joins_a_stack_only_if_it_looks_like_a_book():
    book, other = node(10, 'book', 1, 0.5, 0.74, BOOK), node(11, 'object', 1, 1.4, 0.74, BOOK)
    assert len(tidied(DESK, book, guessed(other, None, looks_like='magazine')).moves) == 1
    assert tidied(DESK, book, guessed(other, None, looks_like='laptop')).moves == ()


def test_spread_papers_are_gathered_where_there_is_room():
    papers = [
        guessed(node(10 + i, 'paper', 1, 0.6 + 0.8 * i, 0.74, (0.6, 0.6 - 0.1 * i, 0.02)))
        for i in range(2)
    ]
    bottle = guessed(node(12, 'bottle', 1, 0.6, 0.74, (0.08, 0.08, 0.25)))
    goal = tidied(DESK, *papers, bottle, edges=[sg.Edge(12, 'standing on', 2)])
    assert [(move.id, move.support) for move in goal.moves] == [(11, 2), (10, 11)]
    assert max(goal.moves[1].end.size) <= 0.3
