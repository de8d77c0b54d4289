"""One declaration per model family. A module in `catalogue` adds its own by listing FAMILIES."""
