"""The blocks of MQAN (McCann et al. 2018), one to a file."""
