"""The translation server of `emt serve`."""
