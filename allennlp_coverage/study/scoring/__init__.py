"""From a run's answers to scores, choices and intervals."""
