import re

import pytest

from tests.test_sequence_examples import output


def test_the_machine_beats_independent_pixels(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("agg")
    arguments = ["--output", str(tmp_path / "picture.png")]
    printed = output("rbm_filters.py", arguments, monkeypatch, capsys)
    assert "converged: True" in printed
    # Independent pixels get about -25.
    assert float(re.search(r"exactly: (\S+)", printed)[1]) > -21
    assert (tmp_path / "picture.png").exists()
