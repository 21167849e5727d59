"""Expected counts of a dynamic network's entries. Steps share a table, so their beliefs add up."""

import numpy as np

from sepset.arrays import Integers
from sepset.inference.dynamic.unrolled import as_question, runs_of, scopes_of, shared_table
from sepset.inference.exact.execution import NO_CODES
from sepset.inference.exact.expectations import Block, ExpectedCounts, believing_plan
from sepset.inference.exact.problem import pose
from sepset.kernels.structures import ACTIVE
from sepset.models.dynamic import DynamicNetwork


class TiedExpectations(ExpectedCounts):
    """The E-step for fixed sequences. The tables of `model` must have no zeros."""

    def __init__(
        self, model: DynamicNetwork, codes: Integers, bounds: Integers, memory: float
    ) -> None:
        super().__init__()
        seen = [np.zeros(rule.table.entries.size) for rule in model.rules]
        for run in runs_of(bounds, len(model.variables)):
            ends, groups = bounds[run.start : run.stop + 1], []
            steps = codes[ends[0] : ends[-1]]
            for rule, counts in zip(model.rules, seen, strict=True):
                states = steps.ravel()[scopes := scopes_of(rule, ends, model)]
                whole, cells = (states >= 0).all(axis=1), np.zeros(len(states), np.int64)
                for column, size in zip(states.T, rule.table.shape, strict=True):
                    cells = cells * size + column
                counts += np.bincount(cells[whole], minlength=len(counts))
                groups.append(shared_table(rule, scopes[~whole]))
            if any(map(len, groups)):
                problem = pose(as_question(model, steps, groups, memory))
                if problem.query[ACTIVE, : (factors := sum(map(len, groups)))].any():
                    self._note(plan := believing_plan(problem, factors, memory), 1)
                    self._blocks.append(Block(plan, NO_CODES, 0, np.ones(1)))
        self.seen = np.concatenate(seen)
        """The counts of the families that were wholly observed, which a call leaves out."""
        self.needed = bool(self._blocks)
        """Whether any gap bears on what was seen."""
        self._share_out(memory)
