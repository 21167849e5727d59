from pathlib import Path

import numpy as np
import pytest

import sepset as ss

# The stored file holds this model. Neither may ever change.
STORED = ss.GraphCRF(
    [7, "07"], {("größe", 7): 1 / 3}, [{(7, "07"): -2.0}, 0.5], pairwise={1: "potts"}
).trained([2.0, 1.5], True, 1e-8)


def test_the_stored_file_opens():
    crf = ss.read(Path(__file__).parent / "stored" / "graph_crf.sepset")
    assert (crf, crf.trace, crf.converged) == (STORED, (2.0, 1.5), True)


@pytest.mark.parametrize(
    "crf",
    [STORED, ss.GraphCRF([0]), ss.GraphCRF([0, 1], np.eye(2), {"e": 1}, pairwise="symmetric")],
)
def test_a_model_comes_back_equal(crf, tmp_path):
    ss.write(crf, tmp_path / "crf.sepset")
    assert ss.read(tmp_path / "crf.sepset") == crf
    with pytest.raises(ss.SepsetError, match="GraphCRF"):
        ss.write(crf, tmp_path / "crf.uai")
