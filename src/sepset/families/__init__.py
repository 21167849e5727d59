"""Distributions with a component for each hidden state. They know nothing of chains."""
