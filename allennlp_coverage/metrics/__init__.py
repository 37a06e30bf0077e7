"""The scores of inference and of question answering."""
