"""Learning in one pass, in constant memory. Start reading at `run.py`."""
