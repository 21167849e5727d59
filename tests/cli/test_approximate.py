import numpy as np
import pytest

import sepset as ss

pytestmark = pytest.mark.usefixtures("counted_clock")


@pytest.fixture
def wide(saved):
    couplings = np.random.default_rng(0).normal(size=(2, 9, 9)) / 3
    return saved(model := ss.ising((9, 9), couplings, 0.2, wrap=True)), model


def test_what_fits_is_printed_as_ever(sepset):
    for command in ("query", "map"):
        asked = command, "asia", "-e", "xray=yes"
        assert sepset.json(*asked, "--approximate", 30) == sepset.json(*asked)


def test_marginals(sepset, wide):
    asked = "query", wide[0], "--memory", "2MB", "-t", "x4_4", "-e", "x0_0=1"
    assert "pass --approximate 10" in sepset.mistake(*asked)
    found, exact = sepset.json(*asked, "--approximate", 1), ss.infer(wide[1], {"x0_0": 1})
    assert (found["exact"], found["log_evidence"]) == (False, None)
    assert found["marginals"]["x4_4"]["1"] == pytest.approx(exact["x4_4"][1], abs=0.1)
    assert found.get("standard_errors", found["marginals"])["x4_4"].keys() == {"-1", "1"}
    assert "Approximate, by " in sepset.text(*asked, "--approximate", 0.2)


def test_an_explanation(sepset, wide):
    asked = "map", wide[0], "--memory", "1MB", "--approximate", 0.3
    [found], best = sepset.json(*asked)["explanations"], ss.most_probable(wide[1]).log_value
    assert found["log_value"] <= best + 1e-9 <= found["upper_bound"] + 2e-9
    assert found["probability"] is None
    assert "Found by " in sepset.text(*asked)


def test_mistakes(sepset):
    assert "positive number of seconds" in sepset.mistake("query", "asia", "--approximate", 0)
    assert "--top" in sepset.mistake("map", "asia", "--approximate", 1, "--top", 2)
    assert "--joint" in sepset.mistake("query", "asia", "--approximate", 1, "-t", "tub", "--joint")
