"""
The HTTP server of `check`.

A module that needs the extra `serve` has a private name, which `--include-package` passes over.
"""
