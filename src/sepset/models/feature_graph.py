"""One example for a CRF on graphs: nodes and edges, each with its features."""

from collections.abc import Hashable, Iterable
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Floats, Integers
from sepset.errors import DataError, counted
from sepset.immutable import Immutable
from sepset.models.graph_crf_features import (
    Columns,
    Features,
    are_equal,
    checked_features,
    numbers,
    row_count,
)
from sepset.models.lattice import Lattice
from sepset.options import checked_flag


class FeatureGraph(Immutable):
    """Nodes numbered from 0, and `edges` as pairs of those numbers.

    Features are a dense or sparse matrix with a row for each node or edge; a token for each, with
    the named attributes that a `LinearChainCRF` takes; or a dict of named columns. Without
    `edge_features`, each edge has the attribute "edge", with the value one.

    >>> FeatureGraph([[0.2, 1], [0.9, 1], [0.4, 1]], [(0, 1), (1, 2), (2, 0)])
    <FeatureGraph: 3 nodes, 3 edges>
    """

    node_features: Features
    edges: Integers
    """Shape (edges, 2). A pair that is listed twice counts twice."""
    edge_features: Features
    shape: tuple[int, ...]
    """That of its labels: the number of nodes, or an image's height and width."""
    lattice: Lattice | None = None

    def __init__(self, node_features: Any, edges: ArrayLike, edge_features: Any = None) -> None:
        nodes = checked_features(node_features, "node")
        pairs = _checked_edges(edges, count := row_count(nodes), "edges")
        if isinstance(edges, set | frozenset) and edge_features is not None:
            raise DataError("A set of edges has no order to match their features; pass a list.")
        links: Features
        if edge_features is None:
            links = Columns(("edge",), np.broadcast_to(1.0, (len(pairs), 1)))
        elif row_count(links := checked_features(edge_features, "edge")) != len(pairs):
            raise DataError(
                f"The graph has {counted(len(pairs), 'edge')}, but features for "
                f"{row_count(links):,}."
            )
        self._set(node_features=nodes, edges=pairs, edge_features=links, shape=(count,))

    @classmethod
    def from_image(
        cls,
        features: ArrayLike,
        *,
        neighbors: int = 4,
        contrast: bool | ArrayLike = True,
        directions: bool = False,
        bias: bool = True,
    ) -> Self:
        """A node for each pixel of height x width (x channels); `bias` adds a channel of ones.

        Each edge has the attribute "edge", or with `directions` one of "right", "down" and so on.
        Its "contrast" is exp(-d / (2 mean(d))), where d is the squared distance between its pixels:
        near one inside a region, and near zero across a border. An array as `contrast` is another
        image to measure that in, such as the colours where `features` are a classifier's scores.

        >>> FeatureGraph.from_image(np.zeros((30, 40, 3)), neighbors=8)
        <FeatureGraph: 30 x 40 nodes, 4,592 edges>
        """
        pixels = _channels(features, "The image")
        lattice = Lattice((pixels.shape[0], pixels.shape[1]), neighbors)
        edges, shapes = lattice.edges(), lattice.edge_shapes
        columns: dict[str, Any] = {"edge": np.ones(len(edges))}
        if checked_flag(directions, "directions"):
            ways = np.repeat(np.arange(len(shapes)), list(map(prod, shapes.values())))
            columns = {name: ways == way for way, name in enumerate(shapes)}
        if not isinstance(contrast, bool | np.bool_):
            if (guide := _channels(contrast, "contrast=")).shape[:2] != lattice.shape:
                raise DataError(
                    f"The image is {lattice.shape}, but contrast= is {guide.shape[:2]}."
                )
            columns["contrast"] = _likeness(guide, edges)
        elif contrast:
            columns["contrast"] = _likeness(pixels, edges)
        rows = pixels.reshape(prod(lattice.shape), -1)
        if checked_flag(bias, "bias"):
            rows = np.column_stack([rows, np.ones(len(rows))])
        graph = cls(rows, edges, columns)
        graph._set(shape=lattice.shape, lattice=lattice)
        return graph

    @classmethod
    def from_sequence(
        cls,
        tokens: Any,
        *,
        skips: ArrayLike | None = None,
        keys: Iterable[Hashable] | None = None,
    ) -> Self:
        """A chain of edges with the attribute "next", and further ones with the attribute "skip".

        `skips` are pairs of steps. `keys` has an item for each step, such as its word if that may
        be a name, or None; a skip then leads to each step from the last one with an equal key.

        >>> words = "Ada met Bo and Ada left".split()
        >>> graph = FeatureGraph.from_sequence([[word] for word in words], keys=words)
        >>> graph.edges[-2:].tolist()
        [[4, 5], [0, 4]]
        """
        nodes = checked_features(tokens, "node")
        steps = np.arange(count := row_count(nodes))
        parts = [np.column_stack([steps[:-1], steps[1:]])]
        if skips is not None:
            parts.append(_checked_edges(skips, count, "skips"))
        if keys is not None:
            parts.append(_repeats(keys, count))
        edges = np.concatenate(parts)
        following = np.arange(len(edges)) < count - 1
        columns = {"next": following} | ({"skip": ~following} if parts[1:] else {})
        graph = cls.__new__(cls)
        graph._set(node_features=nodes, edges=edges, shape=(count,))
        graph._set(edge_features=checked_features(columns, "edge"))
        return graph

    def __len__(self) -> int:
        return prod(self.shape)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FeatureGraph):
            return NotImplemented
        arrays = "node_features", "edges", "edge_features"
        return self.lattice == other.lattice and all(
            are_equal(getattr(self, name), getattr(other, name)) for name in arrays
        )

    def __hash__(self) -> int:
        return hash((self.shape, len(self.edges)))

    def __repr__(self) -> str:
        nodes = (
            "{:,} x {:,} nodes".format(*self.shape) if self.lattice else counted(len(self), "node")
        )
        return f"<FeatureGraph: {nodes}, {counted(len(self.edges), 'edge')}>"


def _checked_edges(edges: ArrayLike, nodes: int, argument: str) -> Integers:
    try:
        pairs = np.asarray(
            list(edges) if np.iterable(edges) and not hasattr(edges, "shape") else edges
        )
    except ValueError:
        pairs = np.empty(())
    if not pairs.size:
        return np.empty((0, 2), np.int64)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        raise DataError(
            f"{argument} takes pairs of node numbers: integers in the shape (n, 2), not "
            f"{pairs.dtype} in the shape {pairs.shape}. Those of an adjacency matrix are "
            "np.transpose(matrix.nonzero()), and those of a networkx graph are its .edges."
        )
    if pairs.min() < 0 or pairs.max() >= nodes:
        edge = pairs[((pairs < 0) | (pairs >= nodes)).any(axis=1).argmax()].tolist()
        raise DataError(f"The edge {edge} leaves the graph, whose {nodes:,} nodes count from 0.")
    if (loops := pairs[:, 0] == pairs[:, 1]).any():
        raise DataError(f"An edge joins node {pairs[loops.argmax(), 0]:,} to itself; leave it out.")
    return np.array(pairs, np.int64, order="C")


def _channels(image: ArrayLike, what: str) -> Floats:
    pixels = numbers(image, what)
    if not isinstance(pixels, np.ndarray) or pixels.ndim not in (2, 3) or not pixels.size:
        raise DataError(
            f"{what} must be a dense array of height x width, or height x width x channels, not "
            f"of shape {pixels.shape}."
        )
    return np.atleast_3d(pixels)


def _likeness(image: Floats, edges: Integers) -> Floats:
    distances = np.zeros(len(edges))
    for channel in image.reshape(-1, image.shape[2]).T.copy():
        distances += (channel[edges[:, 0]] - channel[edges[:, 1]]) ** 2
    with np.errstate(under="ignore"):
        return np.exp(distances / (-2 * distances.mean() if distances.any() else 1.0))


def _repeats(keys: Iterable[Hashable], count: int) -> Integers:
    import pandas as pd

    last, pairs = dict[Hashable, int](), []
    try:
        for step, key in zip(range(count), keys, strict=True):
            if key in last and pd.isna(key) is not True:
                pairs.append((last[key], step))
            last[key] = step
    except (TypeError, ValueError):
        raise DataError(
            f"keys= needs a word, a number or None for each of {count:,} steps."
        ) from None
    return np.array(pairs, np.int64).reshape(-1, 2)
