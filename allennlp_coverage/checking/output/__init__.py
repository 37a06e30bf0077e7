"""Results, their summary, and how a terminal and a page show them."""
