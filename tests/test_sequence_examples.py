import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def output(name, arguments, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return capsys.readouterr().out


def test_spelling(monkeypatch, capsys):
    assert output("spelling.py", [], monkeypatch, capsys).startswith("CAEE -> CARE")


def test_earthquakes(corpus, monkeypatch, capsys):
    counts = corpus / "sequences" / "earthquakes.txt"
    assert "13.134, 19.713, 29.710" in output("earthquakes.py", [str(counts)], monkeypatch, capsys)
