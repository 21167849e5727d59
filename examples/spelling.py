"""Correct typing slips with a hidden Markov model of letters: CAEE becomes CARE.

    python examples/spelling.py [WORD ...]

The hidden states are the letters that were meant, and their transitions are counted from a few
words. A key gives its own letter, or at times a neighbour's. A full stop marks a word's end.
"""

import sys
from math import dist
from string import ascii_uppercase

import numpy as np

import sepset as ss

LETTERS = ascii_uppercase + "."
KEYBOARD = "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"
SLIPS = 0.15
WORDS = """
    about after again are area arm around art bare before call came can car card care careful carry
    case cat come could dare day each early fare far find first from give good great hand hard have
    here home house just know large learn like line little long look make many more most much name
    near never number other over part people place rare read right same share small sound spare
    start still store such take than that the their them then there these they thing think this
    time under very want water were what when where which while will with word work world would
    write year your
""".upper().split()


def keys() -> ss.Categorical:
    """P(the letter typed | the letter meant)."""
    places = {
        key: (row, at + row / 2) for row, line in enumerate(KEYBOARD) for at, key in enumerate(line)
    }
    places["."] = (9, 9)
    near = np.array([[0 < dist(places[a], places[b]) < 1.2 for b in LETTERS] for a in LETTERS])
    table = SLIPS * near / np.maximum(near.sum(axis=1, keepdims=True), 1)
    return ss.Categorical(table + np.diag(1 - table.sum(axis=1)), LETTERS)


def typist() -> ss.HiddenMarkovModel:
    spelt = [ss.Labeled(word + ".", word + ".") for word in WORDS]
    structure = ss.HiddenMarkovStructure(LETTERS, ss.Categorical(symbols=LETTERS))
    language = ss.fit(structure, spelt, prior=0.05)
    return ss.HiddenMarkovModel(LETTERS, language.start, language.transitions, keys())


def main() -> None:
    model = typist()
    for typed in map(str.upper, sys.argv[1:] or ["CAEE", "THW", "WHETE", "SMALK"]):
        paths = ss.top_k(model, typed + ".", k=3)
        guesses = (f"{''.join(path.states[:-1])} ({path.probability:.2f})" for path in paths)
        print(f"{typed} -> {', '.join(guesses)}")


if __name__ == "__main__":
    main()
