"""FTRL-Proximal, which learns row by row. Start reading at `learner.py`."""
