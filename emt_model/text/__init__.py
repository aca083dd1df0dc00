"""Conversion between raw text and token ids."""
