"""What `sepset info` says of a restricted Boltzmann machine."""

import sepset as ss
from sepset.cli.display import show_json, show_lines
from sepset.cli.summary import kind
from sepset.errors import counted, listing


def describe_machine(model: ss.RestrictedBoltzmannMachine, as_json: bool) -> None:
    """Its cost follows from its layers' sizes, and needs no plan."""
    from sepset.inference.rbm.enumeration import MOST_UNITS, enumerated_units

    units, layer = enumerated_units(model.machine), "Gaussian" if model.gaussian else "binary"
    visible, hidden, fits = model.visible, model.hidden, units <= MOST_UNITS
    if as_json:
        layers = {"gaussian": model.gaussian, "visible": visible, "hidden": hidden}
        show_json({"kind": kind(model), **layers, "plan": {"units": units, "fits": fits}})
        return
    show_lines(
        f"Restricted Boltzmann machine: {counted(model.weights.size, 'weight')}",
        f"{counted(len(visible), f'{layer} visible unit')}: {listing(visible)}",
        f"{counted(len(hidden), 'hidden unit')}: {listing(hidden)}",
        f"Exact inference: 2^{units} joint states" + ("" if fits else ", which are too many"),
    )
