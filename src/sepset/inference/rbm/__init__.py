"""Inference in restricted Boltzmann machines."""
