"""Learning algorithms that no library we depend on has."""
