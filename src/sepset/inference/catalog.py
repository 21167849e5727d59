"""Importing a method puts its word in the table, so this imports them all."""

# ruff: noqa: F401
from sepset.inference import automatic
from sepset.inference.decoding import annealing, cuts, dual, neighborhoods
from sepset.inference.sampling import annealed, clusters, gibbs, importance, likelihood_weighting
from sepset.inference.variational import mean_field, mini_buckets, propagation
