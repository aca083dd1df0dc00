"""Custom gradients, noise pools, quantized products and private torch calls."""
