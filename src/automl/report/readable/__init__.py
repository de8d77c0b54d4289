"""A readable model printed whole: as an equation, a tree, or curves and their scorecard."""
