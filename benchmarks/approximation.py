"""`Approximate(seconds=10)` on the UAI 2014 instances: best values, and marginals in 64 MB.

The clock starts once the file is read. The values of toulbar2, with the same time, are those that
the corpus records.
"""

import json
import warnings

import numpy as np

import sepset as ss
from benchmarks import harness, uai

_METHOD = ss.Approximate(seconds=10)
_MEMORY = 64e6
_LARGEST_ERROR = 0.01
_PUBLISHED_DIGITS = 1e-5


def run(corpus, names):
    warnings.simplefilter("ignore", ss.ConvergenceWarning)
    verdicts = [
        job(corpus / "uai" / kind, names)
        for kind, job in {"max": _best_values, "sum": _marginals}.items()
        if not names or kind in names or any((corpus / "uai" / kind).glob(f"{names[0]}.*"))
    ]
    return all(verdicts)


def _chosen(known, names):
    return [name for name in sorted(known) if not {*names} - {"max", "sum"} or name in names]


def _best_values(folder, names):
    expected, reached, peer = json.loads((folder / "expected.json").read_text()), [], 0
    for name in _chosen(expected, names):
        model, evidence = uai.read(folder / name)
        seconds, best = harness.timed(ss.most_probable, model, evidence, method=_METHOD)
        # The exact engine scores the answer, with every variable observed.
        value = ss.infer(model, evidence | best.states).log_z
        harness.require_agreement(abs(value - best.log_value), 1e-6, name)
        known, theirs = expected[name]["best_known"], expected[name]["toulbar2_10s"]
        reached.append(value >= known - _PUBLISHED_DIGITS)
        peer += theirs >= known - _PUBLISHED_DIGITS
        print(
            f"{name:20} {seconds:5.2f} s  above the best known {value - known:+10.4f} (toulbar2 "
            f"{theirs - known:+9.2f})  gap {best.gap:<9.4g} {_name(best.method)}",
            flush=True,
        )
    print(f"toulbar2: {peer}")
    return harness.verdict("best known values", sum(reached), len(reached) * 17 // 18)


def _marginals(folder, names):
    close = []
    for name in _chosen(
        [path.name.removesuffix(".uai.MAR") for path in folder.glob("*.MAR")], names
    ):
        model, evidence = uai.read(folder / name)
        seconds, found = harness.timed(ss.infer, model, evidence, method=_METHOD, memory=_MEMORY)
        pairs = zip(
            found.values(), uai.published_marginals(folder / f"{name}.uai.MAR"), strict=True
        )
        error = np.mean([np.abs(np.asarray(ours) - theirs).max() for ours, theirs in pairs])
        close.append(error < _LARGEST_ERROR)
        course = "" if found.converged else ", not converged"
        print(
            f"{name:20} {seconds:5.2f} s  error {error:.4f}  {_name(found.method)}{course}",
            flush=True,
        )
    return harness.verdict(f"errors under {_LARGEST_ERROR}", sum(close), len(close) * 24 // 27)


def _name(method):
    return type(method).__name__ if method else "exact"
