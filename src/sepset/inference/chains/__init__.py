"""Exact inference on chains: hidden Markov models and chain CRFs."""
