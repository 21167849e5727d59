"""Warnings, such as that an iteration did not settle, from the line of the user's own code."""

import functools
from pathlib import Path
from sys import _getframe
from warnings import warn

from sepset.errors import ConvergenceWarning


def warn_unconverged(message: str) -> None:
    warn_caller(message, ConvergenceWarning)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    package, frame, depth = Path(__file__).parent, _getframe(), 1
    while frame.f_back and (
        Path(frame.f_code.co_filename).is_relative_to(package)
        # `singledispatch` puts a frame of its own between two of ours.
        or frame.f_globals is vars(functools)
    ):
        frame, depth = frame.f_back, depth + 1
    warn(message, category, stacklevel=depth)
