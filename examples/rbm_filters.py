"""What a restricted Boltzmann machine learns from handwritten digits.

    python examples/rbm_filters.py --output rbm_filters.png

It shows the weights of each hidden unit, draws new digits, and fills in the lower halves of some
that it has not seen. The digits are scikit-learn's copy of the UCI set "Optical Recognition of
Handwritten Digits", by E. Alpaydin. Needs matplotlib.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import sepset as ss

SIZE, HIDDEN, TESTED = 8, 20, 200


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--output", type=Path, default=Path("rbm_filters.png"))
    options = parser.parse_args()

    pixels = (load_digits().data >= 8).astype(float)
    test, train = pixels[:TESTED], pixels[TESTED:]
    rbm = ss.fit(ss.RestrictedBoltzmannStructure(HIDDEN), train, c2=0.2)
    print(f"Moment gap {rbm.moment_gap:.3f}; converged: {rbm.converged}")
    print(f"Test log-likelihood, exactly: {ss.log_likelihood(rbm, test).mean():.2f}")

    halves = test[:HIDDEN].copy()
    halves[:, SIZE * SIZE // 2 :] = np.nan
    reach = np.abs(rbm.weights).max(axis=0)
    drawn = ss.sample(rbm, HIDDEN, seed=0)
    panels = {
        "Weights of each\nhidden unit": ((rbm.weights / reach).T + 1) / 2,
        "Means given\ndrawn hidden units": rbm.visible_means(drawn),
        "Unseen digits": test[:HIDDEN],
        "Lower halves\nfilled in": ss.impute(rbm, halves, mean=True),
    }
    figure, axes = plt.subplots(len(panels), HIDDEN, figsize=(13, 2.6), layout="constrained")
    for number, (title, rows) in enumerate(panels.items()):
        for axis, row in zip(axes[number], np.asarray(rows, float), strict=True):
            axis.imshow(
                row.reshape(SIZE, SIZE), cmap="Greys" if number else "RdBu_r", vmin=0, vmax=1
            )
            axis.set(xticks=[], yticks=[])
        axes[number, 0].set_ylabel(title, rotation=0, ha="right", va="center")
    figure.savefig(options.output, dpi=80)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
