"""Exact inference in dynamic Bayesian networks."""
