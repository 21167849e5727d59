"""Approximate inference by drawing joint states."""
