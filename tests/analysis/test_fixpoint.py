"""A search over a graph with cycles gives what is reachable, whichever node is asked first."""

import random

import pytest

from qualint.analysis.fixpoint import Fixpoint


def _reachable(edges, start):
    found = [start]
    for node in found:
        found += [each for each in edges[node] if each not in found]
    return set(found)


def _search(edges, steps):
    def compute(node):
        return tuple({node}.union(*map(search.answer, edges[node])))

    search = Fixpoint(compute, lambda: steps.append(1))
    return search


@pytest.mark.parametrize("seed", range(40))
def test_each_answer_is_complete(seed):
    chance = random.Random(seed)
    nodes = range(chance.randint(2, 30))
    edges = {node: chance.sample(nodes, chance.randint(0, 2)) for node in nodes}
    search = _search(edges, [])
    for node in chance.sample(nodes, len(nodes)):
        assert set(search.answer(node)) == _reachable(edges, node)


def test_a_long_cycle_is_not_searched_again_for_each_of_its_nodes():
    edges, steps = {node: [(node + 1) % 100, (node - 1) % 100] for node in range(100)}, []
    search = _search(edges, steps)
    assert all(len(search.answer(node)) == 100 for node in edges)
    assert len(steps) < 500
