"""Telling a fitted model in the columns' own units, for the families that can be read."""
