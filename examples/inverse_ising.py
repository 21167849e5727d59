"""The inverse Ising problem: which spins interact, and how strongly, from samples alone.

    python examples/inverse_ising.py inverse_ising.png

It needs matplotlib. The truth is a square lattice with couplings of either sign, and the learner
is not told that it is a lattice. Correlations alone would link spins that only share a neighbour.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

import sepset as ss

SIDE = 7
PLACES = {f"s{row}{column}": (column, -row) for row, column in product(range(SIDE), repeat=2)}
SAMPLES = 150, 5000


def spin_glass():
    rng = np.random.default_rng(0)
    edges = [
        (a, b)
        for (a, (x, y)), (b, place) in product(PLACES.items(), repeat=2)
        if place in ((x + 1, y), (x, y - 1))
    ]
    couplings = {edge: rng.choice([-1, 1]) * rng.uniform(0.2, 0.7) for edge in edges}
    return ss.ising(ss.UndirectedGraph(edges, PLACES), couplings), couplings


def recovered(rows):
    """Each coupling that is found: J, where the pair's factor is exp(J s s') but for fields."""
    graph = ss.learn_structure(rows, method=ss.L1PseudoLikelihood())
    model = ss.fit(graph, rows, method=ss.PseudoLikelihood(), c2=0.1)
    pairs = [factor for factor in model.factors if len(factor.names) == 2]
    return {pair.names: np.sum(pair.log_values * [[1, -1], [-1, 1]]) / 4 for pair in pairs}


def plot(truth, rows, found, path):
    from matplotlib.figure import Figure

    figure = Figure((9, 6), layout="constrained")
    above, below = figure.subfigures(2)
    graphs = {"The truth": truth} | {f"From {count:,} samples": found[count] for count in found}
    for axes, (title, couplings) in zip(above.subplots(1, 3), graphs.items(), strict=True):
        for (a, b), coupling in couplings.items():
            color = "tab:red" if coupling > 0 else "tab:blue"
            axes.plot(*zip(PLACES[a], PLACES[b], strict=True), color=color, lw=6 * abs(coupling))
        axes.plot(*zip(*PLACES.values(), strict=True), "o", color="0.15", ms=5)
        axes.set(title=title, aspect="equal")
        axes.axis("off")

    pairs = [(a, b) for a, b in product(PLACES, repeat=2) if a < b]
    correlations = rows.astype(float).corr()
    estimates = {
        "Correlation": [correlations.loc[pair] for pair in pairs],
        "Learned coupling": [found[len(rows)].get(pair, 0) for pair in pairs],
    }
    for axes, (title, values) in zip(below.subplots(1, 2), estimates.items(), strict=True):
        axes.axline((0, 0), slope=1, color="0.85", zorder=0)
        axes.plot([truth.get(pair, 0) for pair in pairs], values, "o", color="0.15", ms=3)
        axes.set(title=f"All {len(pairs):,} pairs, {len(rows):,} samples", ylim=(-0.85, 0.85))
        axes.set(xlabel="True coupling", ylabel=title)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path, nargs="?")
    picture = parser.parse_args().picture

    model, truth = spin_glass()
    rows, found = ss.sample(model, max(SAMPLES), seed=0), {}
    for count in SAMPLES:
        own = found[count] = recovered(rows[:count])
        error = max(abs(own.get(edge, 0) - truth.get(edge, 0)) for edge in own | truth)
        print(
            f"{count:5,} samples: {len(own.keys() & truth)} of {len(truth)} edges and "
            f"{len(own.keys() - truth)} false ones; the largest error is {error:.2f}"
        )
    if picture:
        plot(truth, rows, found, picture)


if __name__ == "__main__":
    main()
