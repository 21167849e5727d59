"""Graph cuts on images, from arrays to labels, beside PyMaxflow (`pip install PyMaxflow`).

The pictures are smoothed noise, cut into levels, with Gaussian noise on top.
"""

from itertools import product

import maxflow
import numpy as np
from scipy.ndimage import gaussian_filter

import sepset as ss
from benchmarks import harness

_STEPS = [(0, 1), (1, 0), (1, 1), (1, -1)]
_NOISE_AND_SMOOTHNESS = [(0.3, 1.0), (0.8, 1.0), (0.8, 4.0), (2.0, 2.0)]


def run(corpus, names):
    rng, ratios = np.random.default_rng(), []
    sizes = [int(name) for name in names] or [128, 512, 1024]
    for size, (noise, smoothness), contrast, neighbors in product(
        sizes, _NOISE_AND_SMOOTHNESS, [False, True], [4, 8]
    ):
        image, costs = _picture(rng, size, 2, noise)
        strength = smoothness * 4 / neighbors
        steps = _STEPS[: neighbors // 2]
        weights = [strength * _likeness(image, step) if contrast else strength for step in steps]
        title = f"{size}, noise {noise}, smoothness {smoothness}, {neighbors} neighbours"
        table = 1 - np.eye(2)
        ratio, ours, theirs = _race(title + ", contrast" * contrast, _cut, costs, table, weights)
        harness.require_agreement(abs(ours / theirs - 1), 1e-9, title)
        ratios.append(ratio)
    print(f"geometric mean of the binary cuts: {np.exp(np.log(ratios).mean()):.2f}x")
    distances = np.abs(np.subtract.outer(range(16), range(16)))
    for title, cap in [("Potts", 1), ("truncated linear", 4)]:
        costs, table = _picture(rng, 256, 16, 1.5)[1], np.minimum(distances, cap) * 1.5 / cap
        _, ours, theirs = _race(f"256, 16 states, {title}", _expand, costs, table, [1.0, 1.0])
        # Each stops at a local optimum.
        harness.require_agreement(ours / theirs - 1, 5e-3, title)
        print(f"  energies {ours:.1f} and {theirs:.1f}")
    return harness.verdict("least ratio of a binary cut", min(ratios), 1)


def _picture(rng, size, levels, noise):
    field = gaussian_filter(rng.normal(size=(size, size)), size / 40)
    clean = np.searchsorted(np.quantile(field, np.arange(1, levels) / levels), field)
    image = clean + noise * rng.normal(size=clean.shape)
    return image, (image[..., None] - np.arange(levels)) ** 2 / (2 * noise**2)


def _likeness(image, step):
    """For the edge that leaves each pixel; those that would leave the picture are never read."""
    squares = (image - np.roll(image, np.negative(step), (0, 1))) ** 2
    return np.exp(-squares / (2 * squares.mean()))


def _model(costs, table, weights):
    inside = [np.s_[:, :-1], np.s_[:-1], np.s_[:-1, :-1], np.s_[:-1, 1:]]
    items = [w[part] if np.ndim(w) else w for w, part in zip(weights, inside, strict=False)]
    weighted = items if np.ndim(weights[0]) else weights[0]
    return ss.grid(-costs, -table, weights=weighted, neighbors=2 * len(weights))


def _race(title, peer, costs, table, weights):
    """The ratio of the times, and the energy of each answer."""

    def solve(_):
        return ss.most_probable(_model(costs, table, weights), method="graph-cut").to_array()

    repeats = 3 + 500_000 // costs.size
    ours, found = harness.fastest(solve, repeats)
    theirs, expected = harness.fastest(lambda _: peer(costs, table, weights), repeats)
    print(f"{title}: {1e3 * ours:.1f} ms, PyMaxflow {1e3 * theirs:.1f} ms, {theirs / ours:.2f}x")
    model = _model(costs, table, weights)
    return theirs / ours, _energy(model, found), _energy(model, expected)


def _energy(model, labels):
    labels = labels.astype(int)
    own = np.take_along_axis(model.log_unary, labels[..., None], 2).sum()
    ends = labels.ravel()[model.lattice.edges()]
    return -own - (model.weights * model.log_pairwise[ends[:, 0], ends[:, 1]]).sum()


def _cut(costs, table, weights):
    pixels = costs[..., 0].size
    graph = maxflow.Graph[float](pixels, len(weights) * pixels)
    nodes = graph.add_grid_nodes(costs.shape[:2])
    structures = np.zeros((len(weights), 3, 3))
    for structure, (down, right) in zip(structures, _STEPS, strict=False):
        structure[1 + down, 1 + right] = 1
    if not np.ndim(weights[0]):
        structures, weights = [structures.sum(axis=0)], weights[:1]
    for structure, weight in zip(structures, weights, strict=True):
        graph.add_grid_edges(nodes, weight, structure, symmetric=True)
    graph.add_grid_tedges(nodes, costs[..., 1], costs[..., 0])
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def _expand(costs, table, weights):
    return maxflow.fastmin.aexpansion_grid(costs, table)
