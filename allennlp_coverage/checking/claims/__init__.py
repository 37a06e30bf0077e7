"""A text as claims: its sentences with their offsets, and the sources that they cite."""
