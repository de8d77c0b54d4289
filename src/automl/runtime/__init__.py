"""The fitted predictor and its file: plain data in, predictions out. No training code."""
