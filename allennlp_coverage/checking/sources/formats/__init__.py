"""Documents that are no plain text, each turned into Markdown by the library of its format."""
