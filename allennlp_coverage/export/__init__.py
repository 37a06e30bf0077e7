"""Writes a model as a folder that `runtime` runs."""
