"""Axes, charts and beeswarms as plain data, which the templates draw."""
