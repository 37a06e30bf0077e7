"""The data loaders and samplers, which turn instances into batches."""
