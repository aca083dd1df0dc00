"""Neural network modules, losses, and device and multi-process utilities."""
