"""Adapting a trained model's probabilities, or its threshold for no answer, to labelled rows."""
