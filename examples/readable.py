"""One model that a person can read, in which more income never counts against an applicant."""

import sys
from pathlib import Path

from automl import fit

model = fit(
    Path(__file__).with_name("credit.csv"),
    target="Status",
    time_budget=float(sys.argv[1]) if sys.argv[1:] else 20,
    interpretable=True,
    positive_class="bad",
    monotone={"Income": -1},
)
model.report("readable.html")
print(f"Expected ROC AUC: {model.estimate_.value:.3f}. The model is printed in readable.html.")
