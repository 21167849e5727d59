"""Restricted Boltzmann machines as the header fields and flat arrays of the native format."""

from sepset.formats.native_arrays import Arrays, Fields
from sepset.models.rbm import RestrictedBoltzmannMachine


def machine_parts(model: RestrictedBoltzmannMachine) -> tuple[Fields, Arrays]:
    """Only a Gaussian machine has variances."""
    fields = {"visible": model.visible, "hidden": model.hidden, "gaussian": model.gaussian}
    arrays = {
        "weights": model.weights,
        "visible_biases": model.visible_biases,
        "hidden_biases": model.hidden_biases,
    }
    return fields, arrays if model.variances is None else arrays | {"variances": model.variances}


def machine(fields: Fields, arrays: Arrays) -> RestrictedBoltzmannMachine:
    """The inverse of `machine_parts`."""
    visible, hidden = fields["visible"], fields["hidden"]
    return RestrictedBoltzmannMachine(
        arrays["weights"].reshape(len(visible), len(hidden)),
        arrays["visible_biases"],
        arrays["hidden_biases"],
        variances=arrays["variances"] if fields["gaussian"] else None,
        visible=visible,
        hidden=hidden,
    )
