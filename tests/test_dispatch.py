import pytest

import sepset as ss

MACHINE = ss.RestrictedBoltzmannMachine([[1], [-1]])
SYMBOLS = ss.Categorical([[0.7, 0.3], [0.1, 0.9]])
HMM = ss.HiddenMarkovModel(2, [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], SYMBOLS)


@pytest.mark.parametrize(
    ("call", "message", "unrolling_helps"),
    [
        (lambda: ss.plan(HMM), "does not take a HiddenMarkovModel", True),
        (lambda: ss.infer(HMM, [0], method="gibbs"), "takes no method=", True),
        (lambda: ss.infer(HMM, [0], colour="red"), "takes no colour=", False),
        (lambda: ss.fit(HMM, [[0]], c1=1), "takes no c1=", False),
        (lambda: ss.filter(MACHINE), "takes a hidden Markov model or a dynamic network", False),
        (lambda: ss.fit(MACHINE, [[0, 1]], prior="k2"), "takes no prior=", False),
        (lambda: ss.fit(ss.ising((2, 2)), [], prior="k2"), "takes no prior=", False),
        (
            lambda: ss.fit(ss.DAG([("a", "b")]), {"a": [0], "b": [0]}, method="ipf"),
            "EM or Max",
            False,
        ),
    ],
)
def test_unroll_is_advised_only_where_it_helps(call, message, unrolling_helps):
    with pytest.raises(ss.SepsetError, match=message) as caught:
        call()
    assert ("unroll" in str(caught.value)) == unrolling_helps
