from threading import Lock

import numpy as np
import pytest

from sepset.learning.log_linear import completions, exact
from sepset.learning.log_linear.completions import few_gaps
from sepset.learning.log_linear.tables import Layout, Tables
from tests.oracle import log_sum

SIZES = np.array([2, 2, 2, 3, 3, 1, 4])


def random_tables(rng):
    groups = [[0], [2]], [[0, 1], [2, 1]], [[3, 0], [4, 2]], [[6, 5, 3], [6, 5, 4]]
    shapes = [tuple(SIZES[scopes[0]].tolist()) for scopes in groups]
    return Tables(SIZES, [*map(Layout, map(np.array, groups), shapes, rng.random(4) < 0.5)])


@pytest.mark.parametrize(("seed", "memory"), [*enumerate([1e9] * 3 + [2e5] * 3)])
def test_listed_and_planned_rows_have_the_enumerated_counts(seed, memory, monkeypatch):
    monkeypatch.setattr(completions, "_COST_OF_A_CELL", 1e3)
    rng = np.random.default_rng(seed)
    tables, full = random_tables(rng), np.indices(SIZES, np.int8).reshape(7, -1)
    cells = np.array([tables.counts(row[:, None], np.ones(1)) for row in full.T])
    rows, weights = full[:, rng.integers(full.shape[1], size=40)], rng.random(40)
    logs = rng.normal(size=tables.cells) * [1, 1, 500][seed % 3]
    logs[(tables.counts(rows, weights) == 0) & (rng.random(tables.cells) < 0.7)] = -np.inf
    rows[rng.random(rows.shape) < np.linspace(0.1, 1, 40)] = -1
    assert 5 < few_gaps(tables, rows, memory).sum() < 40

    masses = np.array([each[each > 0] @ logs[each > 0] for each in cells])
    agree = ((rows[:, :, None] < 0) | (rows[:, :, None] == full[:, None])).all(axis=0)
    totals = log_sum(joint := np.where(agree, masses, -np.inf), 1)
    counts, log_mass = exact.ExactCounts(tables, rows, weights, memory)(logs)
    assert log_mass == pytest.approx(weights @ totals)
    with np.errstate(under="ignore"):
        assert counts == pytest.approx(weights @ np.exp(joint - totals[:, None]) @ cells)


@pytest.mark.parametrize(("room", "turns"), [(1.5, True), (100, False)])
def test_parts_take_turns_if_together_they_would_not_fit(room, turns, monkeypatch):
    given = random_tables(np.random.default_rng(0)), np.full((7, 1), -1, np.int8), np.ones(1)
    counter = exact.Elimination(room * exact.ExactCounts(*given, 1e9).bytes)
    monkeypatch.setattr(counter, "_turn", turn := Lock())
    monkeypatch.setattr(exact, "thread_count", lambda: 2)
    monkeypatch.setattr(exact.ExactCounts, "__call__", lambda *_: turn.locked())
    assert counter(*given)(None) == turns


@pytest.mark.parametrize("wide", [False, True])
def test_only_the_rows_of_a_wide_model_are_listed(wide):
    pairs = np.argwhere(np.triu(np.ones((14, 14)), 1) if wide else np.eye(14, k=1))
    tables = Tables(np.full(14, 2), [Layout(pairs, (2, 2), False)])
    rows = np.random.default_rng(0).permuted(np.tile([-1] * 5 + [1] * 9, (40, 1)), axis=1)
    assert (few_gaps(tables, rows.T.astype(np.int8), 1e9) == wide).all()
