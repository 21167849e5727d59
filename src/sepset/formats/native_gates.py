"""Gates as header fields and flat arrays of the native format."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from sepset.errors import FormatError
from sepset.factors.deterministic import Deterministic
from sepset.factors.gate import Gate, RowGate
from sepset.factors.noisy import NoisyMax, NoisyOr
from sepset.factors.softmax import Logistic, Softmax
from sepset.formats.native_arrays import Arrays, Fields, check_counts, joined, runs
from sepset.models.bayesian import BayesianNetwork
from sepset.variables import Variable

_KINDS = {
    NoisyOr: "noisy_or",
    NoisyMax: "noisy_max",
    Deterministic: "deterministic",
    Logistic: "logistic",
    Softmax: "softmax",
}


def gate_parts(network: BayesianNetwork) -> tuple[list[Fields], Arrays]:
    """A description of each gate, and three arrays for them all."""
    described, rows, steps = [], [], list[np.ndarray]()
    for gate in network.gates:
        if type(gate) not in _KINDS:
            raise FormatError(f"The format has no place for a {type(gate).__name__}; use to_cpt().")
        fields: Fields = {"kind": _KINDS[type(gate)], "arity": len(gate.variables)}
        if isinstance(gate, NoisyMax):
            fields["levels"] = gate.levels
        if isinstance(gate, RowGate):
            rows.append(gate.rows)
        elif isinstance(gate, Deterministic):
            fields["shapes"] = [step.shape for step in gate.steps]
            steps += gate.steps
        described.append(fields)
    scopes = [network.variables.positions[name] for gate in network.gates for name in gate.names]
    return described, {
        "gate_scopes": np.array(scopes, np.int64),
        "gate_rows": joined(rows, np.float64),
        "gate_steps": joined(steps, np.int64),
    }


def gates(described: list[Fields], arrays: Arrays, variables: Sequence[Variable]) -> Iterator[Gate]:
    """The inverse of `gate_parts`."""
    positions, arities = arrays["gate_scopes"].tolist(), [each["arity"] for each in described]
    shapes = [shape for each in described for shape in each.get("shapes", ())]
    check_counts([*positions, *arities, *(length for shape in shapes for length in shape)])
    families = list(zip(described, runs([variables[p] for p in positions], arities), strict=True))
    sizes = [
        (sum(cause.cardinality for cause in family[:-1]) + 1) * family[-1].cardinality
        for fields, family in families
        if fields["kind"] != "deterministic"
    ]
    rows = iter(runs(arrays["gate_rows"], sizes))
    steps = map(np.reshape, runs(arrays["gate_steps"], list(map(prod, shapes))), shapes)
    for fields, (*parents, child) in families:
        if fields["kind"] == "deterministic":
            yield Deterministic.from_steps(child, parents, [next(steps) for _ in fields["shapes"]])
            continue
        table = next(rows).reshape(-1, child.cardinality)
        if fields["kind"] == "noisy_or":
            yield NoisyOr(child, parents, table[1::2, 1], table[-1, 1])
        elif fields["kind"] == "noisy_max":
            *tables, leak = np.split(table, np.cumsum([p.cardinality for p in parents], dtype=int))
            yield NoisyMax(child, parents, tables, leak[0], levels=fields["levels"])
        elif fields["kind"] == "logistic":
            yield Logistic(child, parents, table[1::2, 1], table[-1, 1])
        elif fields["kind"] == "softmax":
            yield Softmax(child, parents).with_rows(table)
        else:
            raise ValueError(f"no gate is of the kind {fields['kind']!r}")
