"""The dataset readers, which turn rows into instances."""
