"""Learn to label each pixel of a noisy picture as water, field or forest, with a CRF on its grid.

    python examples/segmentation.py --output segmentation.png

The pictures are made up. A pixel's colour alone is a poor guide, so the CRF also learns how much
neighbours agree, and that they agree less across an edge in the picture. Needs matplotlib.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter

import sepset as ss

COLORS = {"water": (0.25, 0.45, 0.7), "field": (0.65, 0.65, 0.35), "forest": (0.25, 0.5, 0.3)}


def landscape(
    random: np.random.Generator, size: int, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """A picture, and the label of each pixel."""
    regions = gaussian_filter(random.normal(size=(size, size, 3)), (7, 7, 0)).argmax(axis=2)
    clean = np.array(list(COLORS.values()))[regions]
    return clean + random.normal(0, noise, clean.shape), np.array(list(COLORS))[regions]


def painted(labels: np.ndarray) -> np.ndarray:
    return np.array([[COLORS[label] for label in row] for row in labels])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=96, help="a picture's side, in pixels")
    parser.add_argument("--noise", type=float, default=0.25, help="its standard deviation")
    parser.add_argument("--output", type=Path, default=Path("segmentation.png"))
    options = parser.parse_args()
    if not (options.size > 1 and options.noise >= 0):
        parser.error("--size must be above 1, and --noise 0 or more")

    random = np.random.default_rng(0)
    (picture, truth), *training = (landscape(random, options.size, options.noise) for _ in range(5))
    rows = [ss.Labeled(ss.FeatureGraph.from_image(image), labels) for image, labels in training]
    crf = ss.fit(ss.GraphCRF(list(COLORS), pairwise="potts"), rows, method=ss.PseudoLikelihood())
    for name in crf.edge_attributes:
        print(f"The weight of {name!r} for agreeing is {crf.edge_table(name).iloc[0, 0]:.2f}")

    # Without its edges, the same model is logistic regression on each pixel's colour.
    graph = ss.FeatureGraph.from_image(picture)
    loose = [ss.Labeled((row.sequence.node_features, []), row.labels.ravel()) for row in rows]
    alone = ss.most_probable(ss.fit(ss.GraphCRF(list(COLORS)), loose), (graph.node_features, []))
    found = {
        "Each pixel alone": alone.to_array().reshape(truth.shape),
        "CRF": ss.most_probable(crf, graph, method=ss.GraphCut()).to_array(),
    }

    panels = {"Truth": painted(truth), "Picture": picture.clip(0, 1)}
    for title, labels in found.items():
        print(title := f"{title}: {np.mean(labels != truth):.1%} wrong")
        panels[title] = painted(labels)
    figure, axes = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
    for axis, (title, image) in zip(axes, panels.items(), strict=True):
        axis.imshow(image, interpolation="nearest")
        axis.set_title(title, fontsize=11)
        axis.set_axis_off()
    figure.savefig(options.output, dpi=80)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
