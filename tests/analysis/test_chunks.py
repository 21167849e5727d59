import pytest

import sepset as ss


@pytest.mark.parametrize(
    ("given", "predicted", "counts"),
    [
        ("B-X I-X O B-Y", "I-X I-X O I-Y", (2, 2, 2)),
        ("B-X I-X I-X", "B-X I-Y I-X", (1, 3, 0)),
        ("B-X E-X S-X S-X", "B-X L-X B-X I-X", (3, 2, 1)),
        ("B I B O", "O O O O", (2, 0, 0)),
        ("NN VB", "NN NN", None),
    ],
)
def test_chunks_are_counted_by_kind_and_ends(given, predicted, counts):
    assert ss.score_tagging([given.split()], [predicted.split()]).chunks == counts


def test_no_chunk_runs_into_the_next_sequence():
    found = ss.score_tagging([["B-X"], ["I-X", "O"]], [["B-X"], ["O", "O"]])
    assert (found.accuracy, found.chunks.precision, found.kinds["X"].recall) == (2 / 3, 1, 0.5)
