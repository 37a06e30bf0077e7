"""What every part needs: the error, warnings, whole files and users' text on display."""
