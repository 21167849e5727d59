"""First guesses at the components of a family, for any model that EM fits."""

import numpy as np

from sepset.arrays import Codes, Floats, Integers, Records
from sepset.families.family import Family
from sepset.families.parameters import added_up

_LEAST_POINTS, _POINTS_FOR_A_COMPONENT = 2000, 40
_LLOYD_ROUNDS = 8


def assigned(
    family: Family, data: Records, rows: Integers, components: Codes, blur: float | Floats
) -> Family:
    """The family fitted to rows whose components are given.

    A component also gets a little of all the data, `blur` times as much as an even share of these
    rows, so that it neither rules out an observation nor starts collapsed.
    """
    count = family.components
    units, share = np.eye(count), blur * max(len(rows), 1) / (count * len(data))

    def given(piece: slice) -> object:
        return family.seen_statistics(data[rows[piece]], units[components[piece]])

    def background(piece: slice) -> object:
        return family.seen_statistics(data[piece], np.full((len(data[piece]), count), share))

    return family.updated(
        added_up(given, len(rows), count) + added_up(background, len(data), count)
    )


def some_rows(seen: Integers, components: int, generator: np.random.Generator) -> Integers:
    """As many of these rows as a first guess needs."""
    size = max(_LEAST_POINTS, _POINTS_FOR_A_COMPONENT * components)
    return seen if len(seen) <= size else np.sort(generator.choice(seen, size, replace=False))


def clustered(
    family: Family, data: Records, rows: Integers, generator: np.random.Generator, settle: bool
) -> Family:
    """Components around k-means++ centres of these rows; with `settle`, around k-means' own."""
    points = _standardized(family.coordinates(data[rows]))
    if not points.shape[1]:
        return assigned(family, data, rows[:0], rows[:0], len(data)).perturbed(generator)
    from scipy.cluster.vq import vq
    from sklearn.cluster import kmeans_plusplus

    count, seed = min(family.components, len(points)), int(generator.integers(2**32))
    # Greedy choices would make the restarts too much alike.
    trials = None if settle else 1
    centers = kmeans_plusplus(points, count, random_state=seed, n_local_trials=trials)[0]
    for _ in range(_LLOYD_ROUNDS if settle else 1):
        nearest = vq(points, centers, check_finite=False)[0]
        sizes = np.bincount(nearest, minlength=count)[:, None]
        totals = np.column_stack([np.bincount(nearest, column, count) for column in points.T])
        np.divide(totals, sizes, out=centers, where=sizes > 0)
    blur = 0.01 if settle else 10 ** generator.uniform(-2, -0.5)
    return assigned(family, data, rows, nearest, blur)


def _standardized(points: Floats) -> Floats:
    """Without constant columns, and with gaps at the mean, which is zero."""
    points = points[:, np.fmax.reduce(points) > np.fmin.reduce(points)]
    centered = np.nan_to_num(points - np.nanmean(points, axis=0))
    centered /= np.abs(centered).max(axis=0)
    return np.ascontiguousarray(centered / centered.std(axis=0))
