"""From a text to AllenNLP's fields, and from its words to ids."""
