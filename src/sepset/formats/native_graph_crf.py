"""CRFs on graphs as the header fields and flat arrays of the native format."""

from typing import Any

from sepset.formats.native_arrays import Arrays, Fields, check_counts
from sepset.models.crf import Names
from sepset.models.graph_crf import GraphCRF
from sepset.variables import Variable


def graph_crf_parts(model: GraphCRF) -> tuple[Fields, Arrays]:
    """Attributes are their names, or the number of a matrix's columns."""
    pairwise = model.pairwise
    fields = {
        "name": model.hidden.name,
        "states": model.hidden.states,
        "attributes": _stored(model.attributes),
        "edge_attributes": _stored(model.edge_attributes),
        # The keys of a JSON object could not be columns.
        "pairwise": pairwise if isinstance(pairwise, str) else list(pairwise.items()),
    }
    return fields, {"weights": model.weights, "edge_weights": model.edge_weights}


def graph_crf(fields: Fields, arrays: Arrays) -> GraphCRF:
    """The inverse of `graph_crf_parts`."""
    pairwise = fields["pairwise"]
    return GraphCRF.from_arrays(
        Variable(fields["name"], fields["states"]),
        _names(fields["attributes"]),
        arrays["weights"],
        _names(fields["edge_attributes"]),
        arrays["edge_weights"],
        dict(pairwise) if isinstance(pairwise, list) else pairwise,
    )


def _stored(names: Names) -> tuple[str, ...] | int:
    return len(names) if isinstance(names, range) else names


def _names(stored: Any) -> Names:
    if isinstance(stored, list):
        return tuple(stored)
    check_counts([stored])
    return range(stored)
