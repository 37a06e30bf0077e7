"""What gives each claim its support."""
