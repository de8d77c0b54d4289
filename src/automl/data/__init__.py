"""From a file or frame to a schema, a table of numbers, findings and folds."""
