"""A fit from start to end: each stage is another layer's, and this one calls them in order."""
