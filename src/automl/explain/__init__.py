"""SHAP values of the fitted predictor, in the user's own columns. Start reading at `shapley.py`."""
