"""The parts of MQAN."""
