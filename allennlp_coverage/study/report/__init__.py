"""A study's results as a page, Markdown, LaTeX and text."""
