"""Importing a method puts its word in the table, so this imports them all."""

# ruff: noqa: F401
from sepset.inference.decoding import annealing, cuts, dual
from sepset.inference.sampling import annealed, clusters, gibbs
from sepset.inference.variational import propagation
