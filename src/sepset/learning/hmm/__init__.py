"""Fitting hidden Markov models."""
