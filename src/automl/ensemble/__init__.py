"""From trials to one predictor: the blend, its threshold and its honest estimate."""
