"""Checks a text against a long source, claim by claim."""
