"""Files and records as passages, and the search among them."""
