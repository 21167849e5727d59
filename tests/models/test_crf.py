import pickle
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sepset as ss
from sepset.models.attributes import attributes_of

WEIGHTS = {("w:a", "N"): 1.0, ("size", "V"): -2.0, ("size", "N"): 0.5, ("w:b", "V"): 0.25}
LINKS = {("N", "V"): 0.7, ("V", "V"): -1.0}
CRF = ss.LinearChainCRF(["N", "V"], WEIGHTS, LINKS)
DENSE = ss.LinearChainCRF([3, 5], [[1, 0], [0, 0], [2, -1]], np.eye(2))
WINDOWED = ss.LinearChainCRF(
    ["N", "V"], {("1[-1]=DT", "N"): 2.0}, LINKS, windows=ss.Windows(2, ["", "1[-1]"])
)


def test_the_verbs_agree_with_enumeration_and_ignore_new_attributes():
    tokens = [{"w": "a", "size": 0.3}, ["w:b", "w:b", "new"], {}, {"size": True}]
    listed = [{"w:a": 1, "size": 0.3}, {"w:b": 2}, {}, {"size": 1}]
    masses = {
        path: np.exp(
            sum(LINKS.get(pair, 0) for pair in pairwise(path))
            + sum(
                WEIGHTS.get((name, label), 0) * value
                for token, label in zip(listed, path, strict=True)
                for name, value in token.items()
            )
        )
        for path in product("NV", repeat=4)
    }
    z, best = sum(masses.values()), max(masses, key=masses.get)
    second = sum(mass for path, mass in masses.items() if path[1] == "V") / z
    assert ss.infer(CRF, tokens)[1]["V"] == pytest.approx(second)
    assert ss.infer(ss.unroll(CRF, tokens))["label_1"]["V"] == pytest.approx(second)
    assert ss.most_probable(CRF, tokens).states == list(best)
    rows = [ss.Labeled(tokens, best), ss.Labeled(tokens, [None, "V", None, None]), []]
    assert np.exp(ss.log_likelihood(CRF, rows)).tolist() == pytest.approx(
        [masses[best] / z, second, 1]
    )


def test_tokens_mean_what_they_do_in_python_crfsuite():
    token = {"a": 2, "b": "x", "c": False, "d": {"e": b"y", "f": ["g"]}, "h": {"j", "i"}}
    expected = {"a": 2, "b:x": 1, "c": 0, "d:e:y": 1, "d:f:g": 1, "h:i": 1, "h:j": 1}
    for keys in "abcdh", "abc", "ac", "b":
        found = attributes_of([{key: token[key] for key in keys}])
        values = dict(zip(found.places, found.values, strict=True))
        named = [(name, values.get(at, 1)) for at, name in enumerate(found.listed())]
        assert named == [item for item in expected.items() if item[0][0] in keys]
    assert attributes_of([{"a": "\0", "b": "c"}]).listed() == ["a:\0", "b:c"]


def test_a_frame_is_read_by_its_headings():
    frame = pd.DataFrame({"size": [0.3, 2.0], "w": ["a", "b"]})
    assert ss.infer(CRF, frame).log_z == ss.infer(CRF, frame.to_dict("records")).log_z
    words = pd.DataFrame({"w": ["a", "b"]})
    assert ss.infer(CRF, [row for _, row in words.iterrows()]).log_z == ss.infer(CRF, words).log_z


def test_windows_reach_past_a_short_sequence():
    windows = ss.Windows(1, ["", "0[-3]", "0[1].suffix2 0[3]"])
    assert windows.attributes(["The", "CAT"]) == [
        ("bias", "0[-3]=", "0[1].suffix2 0[3]=at "),
        ("bias", "0[-3]=", "0[1].suffix2 0[3]= "),
    ]
    assert windows.attributes([]) == []
    assert ss.most_probable(WINDOWED, [("a", "DT"), ("b", "NN")]).states[1] == "N"


def test_the_strongest_weights_come_first():
    assert CRF.strongest(2).to_numpy().tolist() == [["size", "V", -2], ["w:a", "N", 1]]
    assert CRF.strongest(None, label="V").attribute.tolist() == ["size", "w:b"]


def test_models_are_equal_by_value():
    again = ss.LinearChainCRF(["N", "V"], dict(reversed(WEIGHTS.items())) | {("z", "N"): 0}, LINKS)
    assert (again, hash(again)) == (CRF, hash(CRF))
    assert ss.LinearChainCRF(["N", "V"], WEIGHTS) != CRF


@pytest.mark.parametrize("model", [CRF, DENSE, WINDOWED, ss.LinearChainCRF([True])])
def test_models_are_saved_whole(model, tmp_path):
    ss.write(model, tmp_path / "crf.sepset")
    assert ss.read(tmp_path / "crf.sepset") == model == pickle.loads(pickle.dumps(model))


def test_a_stored_file_still_opens():
    assert ss.read(Path(__file__).parents[1] / "formats/stored/linear_chain_crf.sepset") == WINDOWED


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (CRF, [[["a"]], [["a"], "the"]], "sequence 1, step 1: a token is a list"),
        (CRF, [[{"a": {"b": None}}]], "'a:b' is None"),
        (CRF, [[{"a": 1}, {"a": np.nan}]], "step 1: 'a' is nan"),
        (CRF, [[{"w": "a", "b": 10**400}]], "'b' is 1000"),
        (CRF, [[{"a": np.timedelta64(3, "s")}]], "'a' is"),
        (CRF, [pd.DataFrame([[1, 2]], columns=["a", "a"])], "as a frame"),
        (DENSE, [np.ma.masked_equal([[1, 2, 3]], 2)], "masked"),
        (CRF, [[[1.0, 2.0]]], "name is a string"),
        (CRF, [{"w": "a"}], "put one in a list"),
        (DENSE, [np.ones((2, 4))], r"3 columns. Its shape is \(2, 4\)"),
        (DENSE, [[{"a": 1}]], "3 columns"),
        (DENSE, [[[0, 0, np.inf]]], "column 2 has the value inf"),
        (WINDOWED, [[("a", "b")], [("a", "b"), "c"]], "sequence 1, step 1: .* 2 strings"),
    ],
)
def test_a_bad_token_is_located(model, rows, message):
    with pytest.raises(ss.DataError, match=message):
        ss.predict(model, rows)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ss.LinearChainCRF(["N"], {"a": 1}), "map pairs"),
        (lambda: ss.LinearChainCRF(["N"], {("a", "V"): 1}), "no state 'V'"),
        (lambda: ss.LinearChainCRF(["N"], {("a", "N"): np.nan}), "must be a number"),
        (lambda: ss.LinearChainCRF(["N"], None, np.eye(2)), r"\(1, 1\)"),
        (lambda: ss.LinearChainCRF(["N"], {("a", "N"): 10**400}), "must be a number"),
        (lambda: ss.Windows(1, 5), "COLUMN"),
        (lambda: ss.Windows(1, ["1[0]"]), "column from 0 to 0"),
    ],
)
def test_a_bad_model_is_refused(build, message):
    with pytest.raises(ss.SepsetError, match=message):
        build()


def test_any_string_may_name_an_attribute():
    names = ["", "\0", "a\0b", "a", "b", "ab", "\ud800", "\xff", "é"]
    weights = {(name, 1): at + 1.0 for at, name in enumerate(names)}
    crf = ss.LinearChainCRF([0, 1], weights)
    for known in names, names[3:], names[:1]:
        odds = ss.infer(crf, [[name] for name in [*known, "ba"]]).smoothed
        expected = [weights[name, 1] for name in known]
        assert np.log(odds[:, 1] / odds[:, 0]) == pytest.approx([*expected, 0])
