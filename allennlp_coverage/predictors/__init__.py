"""From rows to answers, for commands, studies and Python alike."""
