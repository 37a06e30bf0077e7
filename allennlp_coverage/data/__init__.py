"""From rows to AllenNLP's instances and batches."""
