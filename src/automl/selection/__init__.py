"""The survey's flowchart as data: traits in, candidates with reasons out."""
