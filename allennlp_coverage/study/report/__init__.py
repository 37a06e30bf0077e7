"""A study's results as a page, Markdown and LaTeX."""
