"""The vocabulary that every layer shares: options, errors, tasks and metrics."""
