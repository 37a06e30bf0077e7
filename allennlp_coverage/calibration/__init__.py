"""A temperature and class biases for a model of pairs: what they do, their fit and their worth."""
