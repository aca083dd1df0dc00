"""Corpora and the readers of tables."""
