"""Models that a person can read: least squares, the additive model, ID3 and C4.5."""
