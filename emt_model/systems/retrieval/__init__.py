"""Nearest-neighbor baselines."""
