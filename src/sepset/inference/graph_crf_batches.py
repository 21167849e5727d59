"""Running a CRF on graphs: on one example, or on many, side by side where that is exact."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import EvidenceError, ModelError, TooLargeError
from sepset.factors.group import WeightedGroup
from sepset.inference.exact.packing import pack
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.exact.problem import Given
from sepset.inference.explanations import Explanation, exact_explanations
from sepset.inference.posterior import Posterior, exact_posterior
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_examples import Examples
from sepset.models.graph_crf_lowering import lowered
from sepset.options import Seed, checked_generator
from sepset.resources import in_threads, require_memory

_CELLS_IN_A_BLOCK = 1 << 18
_BYTES_FOR_A_BLOCK = 1 << 26
"""Whatever needs more runs alone, so that many threads do not take many times the memory."""


def one_example(model: GraphCRF, evidence: Any) -> Examples:
    if evidence is None:
        raise EvidenceError("The evidence for a GraphCRF is a FeatureGraph; pass one.")
    if not len((examples := Examples.of(model, [evidence])).labels):
        raise EvidenceError("The graph has no nodes, so there is nothing to ask about.")
    return examples


class Query:
    """Some examples as a factor graph, with their known labels as evidence."""

    def __init__(self, model: GraphCRF, examples: Examples, memory: float) -> None:
        self.labels, self.memory = examples.labels, memory
        self.graph = lowered(model, examples, memory)
        packed, known = pack(self.graph), np.flatnonzero(self.labels >= 0)
        if len(examples) == 1 and (lattice := examples.graphs[0].lattice):
            packed.grid_shape = lattice.shape
        self.given = Given(
            packed, dict(zip(known.tolist(), self.labels[known].tolist(), strict=True))
        )

    def posterior(self, method: Any, seed: Seed, given: Given | None = None) -> Posterior:
        variables, given = self.graph.variables, given or self.given
        if method is None:
            with advising("ss.BeliefPropagation()"):
                return exact_posterior(variables, None, given, self.memory)
        from sepset.inference.approximation import approximate

        return approximate(variables, None, given, method, self.memory, seed)

    def explanations(self, most: int) -> list[Explanation]:
        unknown = np.flatnonzero(self.labels < 0)
        with advising("ss.GraphCut() or ss.DualDecomposition()"):
            return exact_explanations(self.graph.variables, unknown, self.given, most, self.memory)

    def best(self, method: Any, seed: Seed) -> Explanation:
        if method is None:
            return self.explanations(1)[0]
        from sepset.inference.methods import Unsuited
        from sepset.inference.searching import searched

        try:
            return searched(self.graph, self.given, None, method, self.memory, seed)
        except Unsuited as error:
            raise error.named(self.graph.variables) from None

    def log_value(self) -> float:
        """The score of the labels, all of which are known."""
        total = 0.0
        for group in self.graph.groups:
            cells = np.ravel_multi_index(tuple(self.labels[group.scopes].T), group.shape)
            if isinstance(group, WeightedGroup):
                total += (group.weights * group.logs.ravel()[cells]).sum()
            else:
                total += group.tables[0 if group.shared else np.arange(len(cells)), cells].sum()
        return float(total)


@contextmanager
def advising(methods: str) -> Iterator[None]:
    """Gives a refusal of elimination the advice that suits a CRF."""
    try:
        yield
    except TooLargeError as error:
        if not str(error).startswith("Exact inference"):
            raise
        cost = str(error).partition(". ")[0]
        raise TooLargeError(
            f"{cost}. Raise memory=, or for an approximate answer pass method={methods}."
        ) from None


class Answers(NamedTuple):
    """By node or by example, end to end."""

    values: np.ndarray
    exact: bool
    """Whether elimination gave them all."""
    converged: bool


class Batch:
    """Many examples. A `method` takes each on its own, and gives what it would give alone."""

    def __init__(
        self, model: GraphCRF, rows: Iterable[Any], method: Any, seed: Seed, memory: float | None
    ) -> None:
        self._model, self._method, self._memory = model, method, allowed_bytes(memory)
        generator = checked_generator(seed)
        self._seed = int(generator.integers(2**63)) if generator is seed else seed
        self.examples = Examples.of(model, rows)

    def marginals(self) -> Answers:
        """By [node, label]."""
        size = self._model.hidden.cardinality
        needed = 16 * size * len(self.examples.labels)
        require_memory(needed, self._memory, "The marginals", "pass fewer examples")

        def answer(query: Query) -> Answers:
            found = query.posterior(self._method, self._seed)
            return Answers(found.to_array().reshape(-1, size), found.exact, found.converged)

        return _joined(self._each(answer, self._method is None), np.empty((0, size)))

    def best_states(self) -> Answers:
        """The position of each node's label in its example's best labelling."""

        def answer(query: Query) -> Answers:
            found = query.best(self._method, self._seed)
            return Answers(found._all_states(), found.method is None, found.converged)

        return _joined(self._each(answer, self._method is None), np.empty(0, np.int64))

    def log_likelihoods(self) -> Answers:
        """For each example, log P(its known labels | its graph)."""

        def answer(query: Query) -> Answers:
            runs = [query.posterior(self._method, self._seed, Given(query.given.packed, {}))]
            if query.labels.min() < 0:
                runs.append(query.posterior(self._method, self._seed))
            mass = runs[1].log_z if runs[1:] else query.log_value()
            exact, converged = all(r.exact for r in runs), all(r.converged for r in runs)
            return Answers(np.array([min(mass - runs[0].log_z, 0.0)]), exact, converged)

        found = _joined(self._each(answer, False), np.empty(0))
        logs: Floats = np.zeros(len(self.examples))
        logs[np.diff(self.examples.bounds) > 0] = found.values
        return found._replace(values=logs)

    def _each(self, answer: Callable[[Query], Answers], together: bool) -> list[Answers]:
        model, examples = self._model, self.examples

        def of_block(block: slice) -> Answers | None:
            try:
                return answer(Query(model, examples[block], min(self._memory, _BYTES_FOR_A_BLOCK)))
            except TooLargeError:
                return None

        def alone(number: int) -> Answers:
            try:
                return answer(Query(model, examples[number : number + 1], self._memory))
            except (TooLargeError, ModelError) as error:
                raise type(error)(f"In example {number:,}: {error}") from None

        blocks = examples.blocks(model.hidden.cardinality, _CELLS_IN_A_BLOCK)
        tried = in_threads(of_block, blocks) if together else [None] * len(blocks)
        filled, answers = np.diff(examples.bounds) > 0, list[Answers]()
        for block, found in zip(blocks, tried, strict=True):
            numbers = (n for n in range(block.start, block.stop) if filled[n])
            answers += [found] if found else map(alone, numbers)
        return answers


def _joined(parts: list[Answers], empty: np.ndarray) -> Answers:
    values = np.concatenate([empty, *(part.values for part in parts)])
    return Answers(values, all(p.exact for p in parts), all(p.converged for p in parts))
