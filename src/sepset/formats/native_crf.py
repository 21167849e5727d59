"""Chain CRFs as the header fields and flat arrays of the native format."""

from dataclasses import asdict

import numpy as np

from sepset.formats.native_arrays import Arrays, Fields, check_counts
from sepset.models.crf import LinearChainCRF, Weights
from sepset.models.windows import Windows
from sepset.resources import memory_budget, require_memory
from sepset.variables import Variable


def crf_parts(model: LinearChainCRF) -> tuple[Fields, Arrays]:
    """The attributes are their names, or the number of a matrix's columns."""
    names, (rows, labels, values) = model.attributes, model.weights
    fields = {
        "name": model.hidden.name,
        "states": model.hidden.states,
        "attributes": len(names) if isinstance(names, range) else names,
        "windows": model.windows and asdict(model.windows),
        "converged": model.converged,
    }
    return fields, {
        "attributes": rows,
        "labels": labels.astype(np.int64),
        "weights": values,
        "transitions": model.transitions,
        "trace": np.array(model.trace, np.float64),
    }


def crf(fields: Fields, arrays: Arrays) -> LinearChainCRF:
    """The inverse of `crf_parts`."""
    hidden, names = Variable(fields["name"], fields["states"]), fields["attributes"]
    if not isinstance(names, list):
        check_counts([names])
        require_memory(16 * names, memory_budget(), f"{names:,} columns", "use another copy")
    return LinearChainCRF.from_arrays(
        hidden,
        tuple(names) if isinstance(names, list) else range(names),
        Weights(arrays["attributes"], arrays["labels"], arrays["weights"].astype(np.float64)),
        arrays["transitions"].reshape(hidden.cardinality, -1),
        None if fields["windows"] is None else Windows(**fields["windows"]),
        arrays["trace"].tolist(),
        fields["converged"],
    )
