"""What several packages need: configs, whole files, warnings and users' text on display."""
