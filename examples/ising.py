"""The phase transition of the Ising model on a square lattice, beside Onsager's solution.

    python examples/ising.py ising.png

It needs matplotlib. Cluster moves draw the spins of a torus at each temperature. The curves are
those of the infinite lattice, so a finite one rounds them off near the critical point.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import ellipk

import sepset as ss

CRITICAL = 2 / np.log(1 + np.sqrt(2))
SNAPSHOTS = 2.0, CRITICAL, 2.5, 3.2
TEMPERATURES = sorted([*SNAPSHOTS, 1.5, 1.7, 1.85, 2.1, 2.2, 2.35, 2.7, 2.95, 3.5])


def exact_magnetisation(temperature):
    return np.maximum(1 - np.sinh(2 / temperature) ** -4.0, 0) ** (1 / 8)


def exact_energy(temperature):
    """For each site."""
    double = 2 / temperature
    integral = ellipk((2 * np.sinh(double) / np.cosh(double) ** 2) ** 2)
    return -(1 + 2 / np.pi * (2 * np.tanh(double) ** 2 - 1) * integral) / np.tanh(double)


def draw_spins(side, temperature, count=400):
    """By draw, row and column."""
    model = ss.ising((side, side), 1 / temperature, wrap=True)
    rows = ss.sample(model, count, method=ss.SwendsenWang(sweeps=500), seed=0)
    return rows.to_numpy(np.int8).reshape(count, side, side)


def magnetisation(spins):
    return np.abs(spins.mean(axis=(1, 2))).mean()


def energy(spins):
    return -(spins * (np.roll(spins, 1, 1) + np.roll(spins, 1, 2))).mean()


def plot(draws, path):
    from matplotlib.figure import Figure

    figure = Figure((8, 5.2), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(3, 2))
    smooth, side = np.linspace(min(draws), max(draws), 1000), draws[CRITICAL].shape[1]
    curves = [
        ("Magnetisation a site, |m|", exact_magnetisation, magnetisation),
        ("Energy a site", exact_energy, energy),
    ]
    for axes, (title, exact, measure) in zip(above.subplots(1, 2), curves, strict=True):
        axes.axvline(CRITICAL, color="0.8", linestyle=":")
        axes.plot(smooth, exact(smooth), color="0.2", label="Onsager")
        points = [measure(spins) for spins in draws.values()]
        axes.plot(
            list(draws), points, "o", color="tab:red", ms=4, label=f"{side} x {side}, sampled"
        )
        axes.set(title=title, xlabel="Temperature")
    axes.legend(frameon=False)
    for axes, temperature in zip(below.subplots(1, len(SNAPSHOTS)), SNAPSHOTS, strict=True):
        spins = draws[temperature][-1]
        # The two phases are mirror images, so show the commoner spin as white.
        axes.imshow(spins * np.sign(spins.sum() + 0.5), cmap="gray", interpolation="nearest")
        axes.set(title=f"T = {temperature:.2f}", xticks=[], yticks=[])
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path)
    parser.add_argument("--side", type=int, default=64)
    arguments = parser.parse_args()

    draws = {}
    print("    T    |m|  exact   energy   exact")
    for temperature in TEMPERATURES:
        spins = draws[temperature] = draw_spins(arguments.side, temperature)
        # At the critical point itself the formula for the energy is zero times infinity.
        beside = temperature + 1e-6
        print(
            f"{temperature:.3f}  {magnetisation(spins):.3f}  {exact_magnetisation(beside):.3f}"
            f"   {energy(spins):.3f}  {exact_energy(beside):.3f}"
        )
    plot(draws, arguments.picture)


if __name__ == "__main__":
    main()
