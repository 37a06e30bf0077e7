"""Every change that importing the plugin makes to AllenNLP's own names, each with its reason."""
