"""
Documents that are no plain text, each turned into Markdown by the library of its format.

A module that needs the extra `documents` has a private name, which `--include-package` passes over.
"""
