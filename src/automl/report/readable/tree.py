"""A decision tree as a drawing and as rules."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from automl.report.readable.wording import is_calibrated, span
from automl.report.wording import number, percent, shorten
from automl.runtime.model import Model
from automl.runtime.readable import ReadableTree, Term

_MOST_BOXES = 64
_MOST_BRANCHES = 12  # drawn from one box
_MOST_RULES = 500


@dataclass(frozen=True)
class Condition:
    term: Term
    low: float
    high: float
    or_missing: bool

    def narrowed(self, other: "Condition") -> "Condition":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return replace(self, low=low, high=high, or_missing=self.or_missing and other.or_missing)

    @property
    def is_denial(self) -> bool:
        return self.term.kind == "flag" and self.high < 1

    def words(self, model: Model) -> str:
        term, name = self.term, shorten(self.term.label)
        column = model.predictor.schema.columns[term.column]
        if term.kind == "flag":
            if term.level is None:
                return f"{shorten(column.name)} is {'known' if self.is_denial else 'missing'}"
            sign = "≠" if self.is_denial else "="
            return f"{shorten(column.name)} {sign} {shorten(column.show(term.level))}"
        if self.low >= self.high:
            return f"{name} is missing"
        if term.kind == "category":
            return f"{name} = {shorten(column.show(self.high))}"
        has_blanks = self.or_missing and model.profile.missing_shares[term.column] > 0
        return span(self.low, self.high, term, name) + " or missing" * bool(has_blanks)


@dataclass
class Box:
    """A node with the branch that leads to it, or a rule with all of them."""

    conditions: list[str]
    outcome: str
    share: float  # of the training rows
    lean: float  # from -1 to 1: how far the outcome is below or above the root's
    children: list["Box"] = field(default_factory=list)
    n_hidden: int = 0  # branches that are not drawn


class TreeTeller:
    def __init__(self, content: ReadableTree, model: Model) -> None:
        self.terms, self.tree, self.model = content.terms, content.tree, model
        self.parents, self.first_children = self.tree.parents, self.tree.first_children
        self.leaves = np.flatnonzero(self.tree.n_children == 0)
        rises = self.tree.values[:, -1] - self.tree.values[0, -1]
        if model.predictor.target.task == "multiclass":
            self.leans = -self.tree.values.max(axis=1)
        else:
            extremes = np.where(rises > 0, rises.max(), -rises.min())
            self.leans = rises / np.where(extremes > 0, extremes, math.inf)

    def drawing(self) -> Box:
        """Opens the nodes with the most rows first, while there is room."""
        boxes, closed = {0: self._box(0, [])}, [0]
        while closed:
            closed.remove(node := max(closed, key=lambda node: self.tree.weights[node]))
            children = self.first_children[node] + np.arange(self.tree.n_children[node])
            order = np.argsort(-self.tree.weights[children], kind="stable")
            drawn = np.sort(children[order[:_MOST_BRANCHES]]).tolist()
            drawn = drawn if len(boxes) + len(drawn) <= _MOST_BOXES else []
            boxes |= {child: self._box(child, [self._condition(child)]) for child in drawn}
            boxes[node].children = [boxes[child] for child in drawn]
            boxes[node].n_hidden = len(children) - len(drawn)
            closed += drawn
        return boxes[0]

    def rules(self) -> list[Box]:
        order = np.argsort(-self.tree.weights[self.leaves], kind="stable")
        return [self._box(leaf, self._path(leaf)) for leaf in self.leaves[order[:_MOST_RULES]]]

    def _condition(self, node: int) -> Condition:
        tree, term = self.tree, self.terms[self.tree.features[self.parents[node]]]
        return Condition(term, tree.lows[node], tree.highs[node], tree.takes_missing[node])

    def _path(self, node: int) -> list[Condition]:
        """The tests on the way to a node, less those that others imply."""
        by_term: dict[Term, Condition] = {}
        while node:
            condition, node = self._condition(node), self.parents[node]
            by_term[condition.term] = condition.narrowed(by_term.pop(condition.term, condition))
        path = list(reversed(by_term.values()))
        settled = {c.term.column for c in path if c.term.kind == "flag" and not c.is_denial}
        return [c for c in path if not (c.is_denial and c.term.column in settled)]

    def _box(self, node: int, conditions: list[Condition]) -> Box:
        return Box(
            conditions=[condition.words(self.model) for condition in conditions],
            outcome=self._outcome(node),
            share=self.tree.weights[node] / self.tree.weights[0],
            lean=self.leans[node],
        )

    def _outcome(self, node: int) -> str:
        target, values = self.model.predictor.target, self.tree.values[node]
        if not target.labels:
            return number(values[0], 4)
        shown = 1 if target.task == "binary" else int(values.argmax())
        return f"{percent(values[shown])} “{shorten(target.labels[shown], 24)}”"


def tree_section(content: ReadableTree, model: Model) -> dict[str, Any]:
    teller = TreeTeller(content, model)
    return {
        "algorithm": content.algorithm,
        "target": model.predictor.target,
        "root": teller.drawing(),
        "rules": teller.rules(),
        "n_leaves": len(teller.leaves),
        "calibrated": is_calibrated(model),
    }
