"""Exact marginals and Z of the UAI 2014 instances, from the file, in 20 s and 8 GB each."""

from math import log

import numpy as np

import sepset as ss
from benchmarks import harness

_SECONDS = 20
_MEMORY = 8e9
_START_SECONDS = 3
"""For starting Python, which is not timed."""
_INTERPRETER_MEMORY = 1e9


def run(corpus, names):
    folder = corpus / "uai" / "sum"
    ss.infer(ss.examples.houses())
    solved = {_ours: 0, _peer: 0}
    print(f"{'instance':20} {'sepset':42} pyAgrum")
    for name in names or sorted(path.name[: -len(".uai.MAR")] for path in folder.glob("*.MAR")):
        expected = published_marginals(folder / f"{name}.uai.MAR")
        log10_z = float((folder / f"{name}.uai.PR").read_text().split()[-1])
        cells = []
        for solver in solved:
            try:
                seconds, (marginals, log_z) = harness.isolated(
                    harness.timed,
                    solver,
                    folder / name,
                    seconds=_SECONDS + _START_SECONDS,
                    memory=_MEMORY,
                )
            except harness.Failed as failure:
                cells.append(str(failure))
                continue
            # The published figures have six digits.
            error = harness.largest_difference(marginals, expected)
            right = error < 2e-6 and (
                log_z is None or np.isclose(log_z / log(10), log10_z, 1e-5, 0)
            )
            solved[solver] += right and seconds <= _SECONDS
            cells.append(f"{seconds:6.2f} s, error {error:.0e}{'' if right else ', WRONG'}")
        print(f"{name:20} {cells[0]:42} {cells[1]}", flush=True)
    print(f"solved by pyAgrum (marginals only): {solved[_peer]}")
    return harness.verdict("solved by sepset", solved[_ours], len(names) or 25)


def published_marginals(path):
    numbers = iter(path.read_text().split()[1:])
    count = int(next(numbers))
    return [
        np.array([float(next(numbers)) for _ in range(int(next(numbers)))]) for _ in range(count)
    ]


def read(stem):
    model = ss.read(f"{stem}.uai.gz")
    return model, ss.read_evidence(f"{stem}.uai.evid", model)


def _ours(stem):
    posterior = ss.infer(*read(stem), memory=_MEMORY - _INTERPRETER_MEMORY)
    return [np.asarray(marginal) for marginal in posterior.values()], posterior.log_z


def _peer(stem):
    from benchmarks import agrum

    model, evidence = read(stem)
    field = agrum.markov_network(model)
    engine = agrum.gum.ShaferShenoyMRFInference(field)
    engine.setNumberOfThreads(1)
    engine.setEvidence({name: str(state) for name, state in evidence.items()})
    engine.makeInference()
    return [engine.posterior(name).toarray() for name in model.variables], None
