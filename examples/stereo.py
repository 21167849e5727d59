"""Find the depth of each pixel from a rectified pair of pictures.

    python examples/stereo.py
    python examples/stereo.py left.png right.png --truth groundtruth.png

A pixel's state is its disparity: how far to the left it lies in the right picture. It should match
the pixel there, and neighbours should agree unless an edge runs between them. With no pictures, a
pair is made up. A pixel is bad if it is off by more than one; occluded pixels count too. Needs
matplotlib.
"""

import argparse
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

import sepset as ss

WORST_MATCH, SMOOTHNESS, WORST_JUMP, EDGE = 12.0, 6.0, 2, 8.0
"""The first and the last are in levels of brightness, out of 255."""


def made_up_pair(height: int = 120, width: int = 160) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Textured shapes before a wall, painted from back to front; and the true disparities."""
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:height, :width]
    shapes = {
        2: x >= 0,
        6: (abs(x - 55) < 32) & (abs(y - 50) < 30),
        9: (abs(x - 120) < (y - 20) / 3) & (y < 100),
        13: np.hypot(x - 78, y - 82) < 24,
    }
    left, right, truth = *np.zeros((2, height, width, 3)), np.zeros((height, width))
    for disparity, shape in shapes.items():
        texture = gaussian_filter(rng.normal(0, 70, left.shape), (1.5, 1.5, 0))
        texture += rng.uniform(60, 200, 3)
        left[shape], truth[shape] = texture[shape], disparity
        shifted = np.roll(shape, -disparity, 1)
        right[shifted] = np.roll(texture, -disparity, 1)[shifted]
    return left + rng.normal(0, 3, left.shape), right + rng.normal(0, 3, left.shape), truth


def stereo_model(left: np.ndarray, right: np.ndarray, disparities: int) -> ss.FactorGraph:
    # A pixel matches anything within half a pixel of its partner, since sampling shifts edges.
    padded = np.pad(right, [(0, 0), (1, 1), (0, 0)], "edge")
    near = [right, (right + padded[:, 2:]) / 2, (right + padded[:, :-2]) / 2]
    low, high, columns = np.min(near, axis=0), np.max(near, axis=0), np.arange(left.shape[1])
    costs = np.empty((*left.shape[:2], disparities))
    for disparity in range(disparities):
        partners = np.maximum(columns - disparity, 0)
        apart = abs(left - left.clip(low[:, partners], high[:, partners])).sum(axis=2)
        costs[..., disparity] = np.minimum(apart, WORST_MATCH)

    steps = np.arange(disparities)
    jumps = np.minimum(abs(steps[:, None] - steps), WORST_JUMP)
    flat = [abs(np.diff(left, axis=axis)).max(axis=2) < EDGE for axis in (1, 0)]
    return ss.grid(-costs, -SMOOTHNESS * jumps, weights=[np.where(f, 2.0, 1.0) for f in flat])


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pictures", type=Path, nargs="*", help="the left and the right")
    parser.add_argument("--truth", type=Path, help="the left's disparities; 0 where unknown")
    parser.add_argument("--scale", type=float, default=16, help="the truth's levels to a pixel")
    parser.add_argument("--disparities", type=int, default=16)
    parser.add_argument("--output", type=Path, default=Path("stereo.png"))
    options = parser.parse_args()
    if len(options.pictures) != 2 and (options.pictures or options.truth):
        parser.error("give both a left and a right picture")
    if not (options.disparities > 0 and options.scale > 0):
        parser.error("--disparities and --scale must be above 0")
    return options


def read_picture(path: Path, mode: str) -> np.ndarray:
    try:
        with Image.open(path) as picture:
            return np.asarray(picture.convert(mode), float)
    except OSError as error:
        raise SystemExit(f"Cannot read the picture: {error}") from None


def main() -> None:
    options = read_options()
    if options.pictures:
        left, right = (read_picture(path, "RGB") for path in options.pictures)
        truth = read_picture(options.truth, "L") / options.scale if options.truth else None
        if left.shape != right.shape or (truth is not None and truth.shape != left.shape[:2]):
            raise SystemExit("The pictures must all have the same size.")
    else:
        left, right, truth = made_up_pair()
    model = stereo_model(left, right, options.disparities)

    maps = {"Each pixel alone": model.log_unary.argmax(axis=2)}
    for title, method in [("Graph cut", ss.GraphCut()), ("Dual", ss.DualDecomposition())]:
        start = perf_counter()
        best = ss.most_probable(model, method=method)
        maps[title] = best.to_array()
        print(f"{title}: log value {best.log_value:,.1f} in {perf_counter() - start:.1f} s")
    print(f"No disparities have a log value above {best.upper_bound:,.1f}")

    panels = {"Left": left.clip(0, 255) / 255}
    for title, found in maps.items():
        if truth is not None:
            title += f": {np.mean(abs(found - truth)[truth > 0] > 1):.1%} bad"
            print(title)
        panels[title] = found
    panels |= {} if truth is None else {"Truth": truth}
    figure, axes = plt.subplots(1, len(panels), figsize=(12, 2.3), layout="constrained")
    for axis, (title, picture) in zip(axes, panels.items(), strict=True):
        axis.imshow(picture, vmin=0, vmax=options.disparities - 1, interpolation="nearest")
        axis.set_title(title, fontsize=11)
        axis.set_axis_off()
    figure.savefig(options.output, dpi=80)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
