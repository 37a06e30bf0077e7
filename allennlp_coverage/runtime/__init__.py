"""Runs an exported model. Nothing here imports torch, AllenNLP, spaCy or transformers."""
