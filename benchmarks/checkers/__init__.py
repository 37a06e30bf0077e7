"""The parts of the benchmark of `check`."""
