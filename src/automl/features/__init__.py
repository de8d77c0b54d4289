"""The ColumnTransformers that turn a table into the view that a model needs.

Start reading at `spec.py`, and then `views.py`.
"""
