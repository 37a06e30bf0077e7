"""The scores of pairs and of questions."""
