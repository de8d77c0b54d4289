"""The ColumnTransformers that turn a table into the view that a model needs."""
