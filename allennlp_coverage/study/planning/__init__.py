"""From a study's config to its runs, its sets and their places in its folder."""
