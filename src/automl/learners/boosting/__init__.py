"""Our own gradient booster."""
