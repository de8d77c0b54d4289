"""Kernel ridge, and fitting its kernel to the data."""
