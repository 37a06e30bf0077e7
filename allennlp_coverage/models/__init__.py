"""ESIM, BiDAF and MQAN with coverage."""
