"""Starting, watching, saving and recovering a run."""
