"""The stored model format."""
