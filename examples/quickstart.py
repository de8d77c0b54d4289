"""Fit, check the estimate against held-out rows, explain, save and load."""

import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from automl import AutoMLClassifier, load

seconds = float(sys.argv[1]) if sys.argv[1:] else 20
table = pd.read_csv(Path(__file__).with_name("credit.csv"))
X, X_new, y, y_new = train_test_split(table.drop(columns="Status"), table.Status, random_state=0)

model = AutoMLClassifier(time_budget=seconds).fit(X, y)
print(model.selection_)
print(model.leaderboard_[["model", "score", "seconds", "weight"]].head())
print(f"Expected ROC AUC: {model.estimate_.low:.3f} to {model.estimate_.high:.3f}")

model.save("credit.automl")
chances = load("credit.automl").predict_proba(X_new)[:, 1]
print(f"On new rows: {roc_auc_score(y_new, chances):.3f}")

reasons = pd.Series(model.explain(X_new.head(1)).values[0], X.columns)
print("What weighs most for the first new row:", reasons.abs().idxmax())
