"""The clock, the workers, the portfolio, the Optuna studies and the run journal."""
