"""Find regimes in the yearly counts of major earthquakes, with a Poisson hidden Markov model.

    python examples/earthquakes.py earthquakes.txt

The file has one whole number for each year, with spaces or new lines between them.
"""

import argparse
from itertools import groupby
from pathlib import Path

import sepset as ss


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("counts", type=Path)
    parser.add_argument("--first-year", type=int, default=1900)
    arguments = parser.parse_args()
    counts = [int(word) for word in arguments.counts.read_text().split()]

    print("states  log-likelihood     AIC     BIC  rates")
    models = [
        ss.fit(ss.HiddenMarkovStructure(size, ss.Poisson()), [counts]) for size in (1, 2, 3, 4)
    ]
    for each in models:
        rates = ", ".join(f"{rate:.3f}" for rate in sorted(each.emission.rates))
        scores = f"{each.log_likelihood:15.4f} {each.aic:7.1f} {each.bic:7.1f}"
        print(f"{len(each.states):6} {scores}  {rates}")

    model, year = min(models, key=lambda each: each.aic), arguments.first_year
    print(f"\nThe most probable regimes, with the {len(model.states)} states that AIC prefers:")
    for state, run in groupby(ss.most_probable(model, counts).states):
        years = len(list(run))
        print(f"  {year}-{year + years - 1}  {model.emission.rates[state]:4.1f} a year")
        year += years

    print("\nThe forecast:")
    for ahead, forecast in enumerate(ss.infer(model, counts).forecast(3)):
        print(f"  {year + ahead}  {forecast.mean:4.1f} +- {forecast.variance**0.5:.1f}")


if __name__ == "__main__":
    main()
