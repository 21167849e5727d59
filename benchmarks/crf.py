"""Chain CRFs from Python lists, beside CRFsuite (`pip install sklearn-crfsuite`).

Each side trains with its defaults in a process of its own. Memory is how far the fit raises the
process's peak, once the data and the library are loaded. The names are `conll` and `ocr`, whose
tokens are lists of strings, and `conll-dicts`, which is run only if named.
"""

import gzip
import pickle
import resource

import numpy as np

from benchmarks import harness

_WINDOWS = [
    *((0, [at]) for at in range(-2, 3)),
    *((0, [at, at + 1]) for at in (-1, 0)),
    *((1, range(at, at + length)) for length in (1, 2, 3) for at in range(-2, 4 - length)),
]


def run(corpus, names):
    met = []
    for name in names or ["conll", "ocr"]:
        ours, theirs = (
            harness.isolated(measure, side, corpus, name, seconds=1800, memory=2**36)
            for side in ("sepset", "CRFsuite")
        )
        for side, found in ("sepset", ours), ("CRFsuite", theirs):
            figures = ", ".join(f"{key} {found[key]:.7g}" for key in found if key != "labels")
            print(f"{name}, {side}: {figures}")
        harness.require_agreement(abs(ours["objective"] / theirs["objective"] - 1), 1e-3, name)
        # Each stops a little short of the optimum, which turns some near ties.
        harness.require_agreement(np.mean(ours["labels"] != theirs["labels"]), 5e-3, name)
        met += [
            harness.verdict(f"{name}, training", theirs["training"] / ours["training"], 8),
            harness.verdict(f"{name}, memory", ours["MB"] / theirs["MB"], 1, at_least=False),
            harness.verdict(f"{name}, tagging", theirs["tagging"] / ours["tagging"], 2),
        ]
    return all(met)


def measure(side, corpus, name):
    if side == "sepset":
        from sepset.estimators import ChainCRF as CRF
    else:
        from sklearn_crfsuite import CRF
    (x, y), (test_x, test_y) = letters(corpus) if name == "ocr" else chunks(corpus, name != "conll")
    options = {"all_possible_states": name == "ocr", "all_possible_transitions": name == "ocr"}
    CRF(**options).fit(x[:3], y[:3]).predict(x[:3])
    before = _peak_megabytes()
    training, crf = harness.timed(CRF(**options).fit, x, y)
    after = _peak_megabytes()
    # A string remembers its hash, so each repeat takes new ones.
    copies = (pickle.loads(pickle.dumps(test_x)) for _ in range(5))
    tagging, paths = min((harness.timed(crf.predict, each) for each in copies), key=lambda t: t[0])
    labels = np.concatenate(list(paths))
    last = None if side == "sepset" else crf.training_log_.last_iteration
    return {
        "training": training,
        "iterations": last["num"] if last else crf.n_iter_,
        "objective": last["loss"] if last else crf.objective_,
        "MB": after - before,
        "MB in all": after,
        "tagging": tagging,
        "accuracy": np.mean(labels == np.concatenate(test_y)),
        "labels": labels,
    }


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def chunks(corpus, dicts=False):
    """CoNLL-2000's training and test sets, with the 19 usual windows of words and tags."""
    for part in "train", "test":
        with gzip.open(corpus / "sequences" / "conll2000" / f"{part}.txt.gz", "rt") as file:
            texts = file.read().strip().split("\n\n")
        x, y = [], []
        for text in texts:
            rows = [line.split() for line in text.splitlines()]
            padded = [["<s>"] * 2] * 2 + rows + [["</s>"] * 2] * 2
            x.append([_windows(padded, step + 2, dicts) for step in range(len(rows))])
            y.append([row[2] for row in rows])
        yield x, y


def _windows(rows, step, dicts):
    cells = ["|".join(rows[step + at][column] for at in offsets) for column, offsets in _WINDOWS]
    if dicts:
        return dict(zip("abcdefghijklmnopqrs", cells, strict=True))
    return [f"{number}:{cell}" for number, cell in enumerate(cells)]


def letters(corpus):
    """The OCR words, with fold 0 for testing. A letter has a bias and its set pixels."""
    parts, words = (([], []), ([], [])), set()
    with gzip.open(corpus / "sequences" / "letter.data.gz", "rt") as file:
        for _, letter, _, word, _, fold, *pixels in map(str.split, file):
            x, y = parts[fold == "0"]
            if word not in words:
                words.add(word)
                x.append([])
                y.append([])
            x[-1].append(["bias", *(f"p{at}" for at, pixel in enumerate(pixels) if pixel == "1")])
            y[-1].append(letter)
    return parts
