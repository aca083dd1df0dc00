"""Image decoding and feature extraction."""
