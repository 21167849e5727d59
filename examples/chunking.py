"""Find the phrases of English sentences, as in the CoNLL-2000 shared task.

    python examples/chunking.py train.txt.gz test.txt.gz

Each line has a word, its part of speech and its chunk label, and a blank line ends a sentence.
The features are dicts, as sklearn-crfsuite takes them.
"""

import argparse
from pathlib import Path

import sepset as ss


def features(rows: list[tuple[str, ...]]) -> list[dict[str, object]]:
    """For each token: its spelling, and the words and tags around it."""
    words = ["", "", *(row[0].lower() for row in rows), "", ""]
    tags = ["", "", *(row[1] for row in rows), "", ""]
    return [
        {
            "bias": 1.0,
            "suffix": words[at][-3:],
            "capital": row[0].istitle(),
            "word": {f"{by:+}": words[at + by] for by in range(-2, 3)},
            "words": {f"{by:+}": " ".join(words[at + by : at + by + 2]) for by in (-1, 0)},
            "tag": {f"{by:+}": tags[at + by] for by in range(-2, 3)},
            "tags": {f"{by:+}": " ".join(tags[at + by : at + by + 2]) for by in range(-2, 2)},
        }
        for at, row in enumerate(rows, 2)
    ]


def labels(rows: list[tuple[str, ...]]) -> list[str]:
    return [row[-1] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    paths = parser.parse_args()
    train, test = ss.read_columns(paths.train).sentences, ss.read_columns(paths.test).sentences

    crf = ss.estimators.ChainCRF(c1=0.1, c2=0.1, all_possible_transitions=True)
    crf.fit(map(features, train), map(labels, train))
    print(crf.model_, crf.model_.strongest(8), sep="\n")

    score = ss.score_tagging(list(map(labels, test)), crf.predict(map(features, test)))
    print(f"\naccuracy {score.accuracy:.4f}, chunk F1 {score.chunks.f1:.4f}\n")

    sentence = min(test, key=lambda rows: abs(len(rows) - 10))
    print(*(row[0] for row in sentence))
    for path in ss.top_k(crf.model_, features(sentence), k=3):
        print(f"{path.probability:.3f}", *path.states)


if __name__ == "__main__":
    main()
