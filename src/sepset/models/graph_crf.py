"""The conditional random field on any graph, which may differ from one example to the next."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from copy import copy
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.errors import ModelError, UnknownNameError, counted, listing
from sepset.models.crf import LinearChainCRF, Names, check_names, check_range, pair_table
from sepset.models.training import Trainable
from sepset.variables import Label, Variable

if TYPE_CHECKING:
    import pandas as pd

    from sepset.models.graph_crf_pairs import Pairwise
    from sepset.models.vocabulary import Vocabulary


class GraphCRF(Trainable):
    """P(labels | graph) is proportional to exp(the scores of its nodes and of its edges).

    A node scores the sum of its attributes' values times their weights for its label, and an edge
    the same for its two labels. `weights` are those of a `LinearChainCRF`. `edge_weights` maps each
    edge attribute to a table, or lists one for each column. A table is a dict of pairs of labels,
    an array, or one number for agreeing. `pairwise` holds the tables, or in a dict some of them, to
    a form: "directed", "symmetric", "antisymmetric", "diagonal" or "potts".

    >>> import sepset as ss
    >>> crf = GraphCRF(["sea", "land"], {("green", "land"): 2.0}, {"edge": 1.0}, pairwise="potts")
    >>> graph = ss.FeatureGraph([["green"], [], ["green"]], [(0, 1), (1, 2), (2, 0)])
    >>> ss.most_probable(crf, graph).to_array().tolist()
    ['land', 'land', 'land']
    """

    hidden: Variable
    attributes: Names
    weights: Floats
    """By [attribute, label]."""
    edge_attributes: Names
    edge_weights: Floats
    """By [edge attribute, label of an edge's first node, that of its second]."""
    _pairwise: Pairwise

    def __init__(
        self,
        labels: Variable | Iterable[Label],
        weights: Mapping[tuple[str, Label], float] | Any = None,
        edge_weights: Mapping[str, Any] | Iterable[Any] | None = None,
        *,
        pairwise: Pairwise = "directed",
    ) -> None:
        nodes = LinearChainCRF(labels, weights)
        hidden, (rows, columns, values) = nodes.hidden, nodes.weights
        table = np.zeros((len(nodes.attributes), hidden.cardinality))
        table[rows, columns] = values
        self._assemble(hidden, nodes.attributes, table, *_tables(hidden, edge_weights), pairwise)

    @classmethod
    def from_arrays(
        cls,
        hidden: Variable,
        attributes: Names,
        weights: Floats,
        edge_attributes: Names,
        edge_weights: Floats,
        pairwise: Pairwise,
    ) -> Self:
        """The model without a Python object for each weight. The arrays may be flat."""
        model = cls.__new__(cls)
        model._assemble(hidden, attributes, weights, edge_attributes, edge_weights, pairwise)
        return model

    def _assemble(
        self, hidden: Variable, names: Names, nodes: Any, links: Names, edges: Any, pairwise: Any
    ) -> None:
        # Every verb loads this class, and most of them need no SciPy.
        from sepset.models.graph_crf_pairs import check_forms, checked_pairwise

        size, pairwise = hidden.cardinality, checked_pairwise(pairwise)
        nodes = np.array(nodes, np.float64).reshape(len(names), size)
        edges = np.array(edges, np.float64).reshape(len(links), size, size)
        check_names(names)
        check_names(links)
        check_range(nodes, edges)
        check_forms(pairwise, links, edges)
        self._set(hidden=hidden, attributes=names or (), weights=nodes)
        self._set(edge_attributes=links or (), edge_weights=edges, _pairwise=pairwise)

    @property
    def pairwise(self) -> Pairwise:
        """The form of every table, or a dict with those that are not directed."""
        return copy(self._pairwise)

    def node_table(self) -> pd.DataFrame:
        """The weights of the nodes, with a row for each attribute and a column for each label."""
        import pandas as pd

        rows = pd.Index(self.attributes, name="attribute")
        return pd.DataFrame(self.weights, rows, pd.Index(self.hidden.states, name=self.hidden.name))

    def edge_table(self, attribute: str | int | None = None) -> pd.DataFrame:
        """The weights of an edge attribute, or of the only one, by the labels of the two ends."""
        import pandas as pd

        names: Any = self.edge_attributes
        attribute = names[0] if attribute is None and len(names) == 1 else attribute
        if attribute not in names:
            raise UnknownNameError(
                f"Name one of the edge attributes ({listing(names) or 'none'}), not {attribute!r}."
            )
        first, second = (pd.Index(self.hidden.states, name=end) for end in ("first", "second"))
        return pd.DataFrame(self.edge_weights[names.index(attribute)], first, second)

    @cached_property
    def _vocabularies(self) -> dict[bool, Vocabulary]:
        return {}

    def positions(self, names: Any, of_edges: bool = False) -> Integers:
        """Those of some attributes, as `Vocabulary` finds them."""
        from sepset.models.vocabulary import Vocabulary

        if of_edges not in self._vocabularies:
            own = self.edge_attributes if of_edges else self.attributes
            self._vocabularies[of_edges] = Vocabulary(cast("tuple[str, ...]", own))
        return self._vocabularies[of_edges].positions(names)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphCRF):
            return NotImplemented
        return self._key() == other._key()

    def _key(self) -> tuple[object, ...]:
        nodes = dict(zip(self.attributes, self.weights.tolist(), strict=True))
        edges = dict(zip(self.edge_attributes, self.edge_weights.tolist(), strict=True))
        return self.hidden, self._pairwise, nodes, edges

    def __hash__(self) -> int:
        return hash((self.hidden, len(self.attributes), len(self.edge_attributes)))

    def __repr__(self) -> str:
        return (
            f"GraphCRF({counted(self.hidden.cardinality, 'label')}, "
            f"{counted(len(self.attributes), 'attribute')}, "
            f"{counted(len(self.edge_attributes), 'edge attribute')}, pairwise={self._pairwise!r})"
        )


def _tables(hidden: Variable, given: Any) -> tuple[Names, list[Floats]]:
    given = {} if given is None else given
    named = isinstance(given, Mapping)
    flat = isinstance(given, np.ndarray) and given.ndim == 2
    if (
        flat
        or isinstance(given, str | Set)
        or hasattr(given, "iloc")
        or not np.iterable(given)
        or (named and not all(isinstance(name, str) for name in given))
    ):
        raise ModelError(
            "edge_weights maps each edge attribute to its table, as in {'edge': table}, or lists "
            "a table for each column of the edge features."
        )
    tables = [
        pair_table(
            hidden,
            {(label, label): each for label in hidden.states} if isinstance(each, Real) else each,
            "weights of an edge attribute",
        )
        for each in (given.values() if isinstance(given, Mapping) else given)
    ]
    return tuple(given) if named else range(len(tables)), tables
