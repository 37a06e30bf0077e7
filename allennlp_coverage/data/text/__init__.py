"""Words: how a text is split into them, and when two are the same."""
