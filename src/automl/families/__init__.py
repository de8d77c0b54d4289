"""One declaration per model family. A module in `catalogue` adds its own by listing FAMILIES.

`family.py` says what a family declares, and `job.py` what it is given to fit.
"""
