"""Two outputs of `check`, compared."""
