"""Training restricted Boltzmann machines."""
