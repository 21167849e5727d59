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


def test_unknown_labels_are_not_scored():
    found = ss.score_tagging([["B-X", None], [float("nan"), "O"]], [["B-X", "O"], ["O", "B-X"]])
    assert (found.accuracy, found.chunks) == (0.5, None)


@pytest.mark.parametrize(
    ("given", "predicted", "message"),
    [
        (["B-NP", "I-NP"], ["B-NP", "B-NP"], "put a single one in a list"),
        ([1, 2], [1, 2], "labels are a list"),
        ([["A"], ["A"]], [["A"]], "2 sequences, and predicted for 1"),
        ([["A"], ["A"]], [["A"], ["A", "B"]], "Sequence 1 has 2 steps"),
    ],
)
def test_labels_that_do_not_pair_up_are_refused(given, predicted, message):
    with pytest.raises(ss.DataError, match=message):
        ss.score_tagging(given, predicted)
