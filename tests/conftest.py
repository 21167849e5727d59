import os
from itertools import count
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of public models and data, which is not part of the project."""
    folder = os.environ.get("SEPSET_CORPUS")
    if not folder:
        pytest.skip("SEPSET_CORPUS is not set")
    return Path(folder)


@pytest.fixture
def counted_clock(monkeypatch):
    """Each look takes 0.01 seconds, on one thread, so that a deadline is reproducible."""
    from sepset.kernels.compilation import clock

    looks = count()
    monkeypatch.setenv("SEPSET_THREADS", "1")
    monkeypatch.setattr(type(clock), "__call__", lambda _: next(looks) / 100)
    for event in ("on_start", "on_end"):
        monkeypatch.setattr(type(clock), event, lambda *_: None)
