"""Carries out the runs that are left, on this machine or through Slurm."""
