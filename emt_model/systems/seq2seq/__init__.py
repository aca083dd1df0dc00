"""Encoder-decoder systems that train on sentence pairs."""
