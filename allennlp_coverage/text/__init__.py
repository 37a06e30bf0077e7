"""Words, sentences and pieces, and the batches that they go in."""
