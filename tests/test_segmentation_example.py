import re

import pytest

from tests.test_sequence_examples import output


def test_the_crf_beats_each_pixel_alone(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("agg")
    arguments = ["--size", "48", "--output", str(tmp_path / "picture.png")]
    printed = output("segmentation.py", arguments, monkeypatch, capsys)
    alone, together = map(float, re.findall(r"([\d.]+)% wrong", printed))
    assert together < alone / 2
    assert (tmp_path / "picture.png").exists()
