"""Clean a noisy black and white picture: the most probable one, and each pixel's probability.

    python examples/denoising.py --output denoising.png

Each pixel is seen through Gaussian noise, and neighbours tend to agree. A graph cut finds the most
probable picture exactly; belief propagation shows where it is in doubt. Needs matplotlib.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import sepset as ss


def drawing(size: int = 160) -> np.ndarray:
    """A ring, a flower, a wedge and some bars that grow thinner."""
    y, x = np.mgrid[:size, :size] / size
    ring = abs(np.hypot(x - 0.27, y - 0.27) - 0.15) < 0.045
    petals = 0.15 + 0.06 * np.cos(5 * np.arctan2(y - 0.28, x - 0.73))
    flower = np.hypot(x - 0.73, y - 0.28) < petals
    wedge = (abs(x - 0.25) < (y - 0.56) / 2) & (y < 0.92)
    bars = (np.sin(95 * (x - 0.3) ** 2 - 5.9) > 0) & (abs(x - 0.74) < 0.19) & (abs(y - 0.75) < 0.17)
    return (ring | flower | wedge | bars).astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--noise", type=float, default=0.7, help="its standard deviation")
    parser.add_argument("--smoothness", type=float, default=0.5, help="the log gain of agreeing")
    parser.add_argument("--output", type=Path, default=Path("denoising.png"))
    options = parser.parse_args()
    if not (options.noise > 0 and options.smoothness >= 0):
        parser.error("--noise must be above 0, and --smoothness 0 or more")

    clean = drawing()
    noisy = clean + np.random.default_rng(0).normal(0, options.noise, clean.shape)
    log_likelihood = -((noisy[..., None] - [0, 1]) ** 2) / (2 * options.noise**2)
    model = ss.grid(log_likelihood, options.smoothness * np.eye(2), neighbors=8)

    best = ss.most_probable(model, method=ss.GraphCut())
    white = ss.infer(model, method=ss.BeliefPropagation(tol=1e-4)).to_array()[..., 1]
    print(f"The cut has log value {best.log_value:.1f}; proved optimal: {best.optimal}")

    panels = {"Clean": clean, "Noisy": noisy, "Graph cut": best.to_array(), "P(white)": white}
    figure, axes = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
    for axis, (title, picture) in zip(axes, panels.items(), strict=True):
        if picture is not clean:
            title += f": {np.mean((picture > 0.5) != clean):.1%} wrong"
            print(title)
        axis.imshow(picture, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axis.set_title(title)
        axis.set_axis_off()
    figure.savefig(options.output, dpi=80)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
