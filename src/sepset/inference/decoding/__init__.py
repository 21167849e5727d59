"""Searches for the most probable joint state, where elimination is too large."""
