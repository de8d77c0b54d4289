import pytest

from automl.core.errors import OptionError
from automl.core.options import Options
from automl.data.traits import Traits
from automl.families.catalogue import all_families
from automl.selection import selector
from automl.selection.selector import select


def traits(n_rows, task="binary", n_numbers=9, **others):
    return Traits(task=task, n_rows=n_rows, n_numbers=n_numbers, **others)


@pytest.mark.parametrize(
    ("table", "interpretable", "expected"),
    [
        (traits(500), True, {"logistic", "decision_tree"}),
        (traits(500, "regression"), True, {"ols", "ridge", "decision_tree"}),
        (traits(9_999), False, {"svm_rbf", "random_forest"}),
        (traits(10_000), False, {"xgboost", "random_forest"}),
        (traits(99_999), False, {"xgboost", "random_forest"}),
        (traits(100_000), False, {"lightgbm", "catboost"}),
        (traits(500, level_counts=(50,)), False, {"svm_rbf", "random_forest"}),
        (traits(500, level_counts=(51,)), False, {"svm_rbf", "random_forest", "catboost"}),
        (
            traits(500, n_numbers=2, level_counts=(3,)),
            False,
            {"svm_rbf", "random_forest", "catboost"},
        ),
    ],
)
def test_the_survey_selector_follows_the_flowchart(table, interpretable, expected):
    options = Options(selector="survey", interpretable=interpretable)
    assert set(select(table, options).candidates) == expected


def test_the_default_keeps_the_picks_and_gives_every_family_a_reason():
    selection = select(traits(500), Options())
    roles = {choice.family: choice.role for choice in selection.choices}
    assert (roles["svm_rbf"], roles["lightgbm"], roles["xgboost"]) == (
        "survey",
        "challenger",
        "passed_over",
    )
    assert roles.keys() == {name for name, f in all_families().items() if "binary" in f.tasks}
    assert all(choice.reason for choice in selection.choices)
    assert "Under 10,000 rows? Yes: the table has 500 rows" in str(selection)


@pytest.mark.parametrize(
    ("table", "offered"),
    [
        (
            traits(2000, n_texts=1, n_classes=2, rarest_share=0.05),
            {"multinomial_nb", "complement_nb"},
        ),
        (traits(2000, n_numbers=40, n_flags=40), {"bernoulli_nb"}),
        (traits(100, "regression", n_numbers=300), {"lasso", "elastic_net", "pca_linear"}),
        (traits(300, "regression"), {"gaussian_process"}),
    ],
)
def test_families_are_offered_where_the_survey_says_they_fit(table, offered):
    assert offered <= set(select(table, Options()).candidates)
    assert not offered & set(select(traits(50_000, table.task), Options()).candidates)


def test_only_families_that_can_honour_constraints_take_part():
    candidates = select(traits(500), Options(monotone={"x": 1})).candidates
    assert candidates
    assert all("monotone" in all_families()[name].abilities for name in candidates)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (Options(models=["lightgmb"]), "Did you mean 'lightgbm'"),
        (Options(models=["ridge"]), "does not do binary"),
        (Options(models=["mlp"], interpretable=True), "cannot be read"),
    ],
)
def test_an_unusable_family_is_refused_by_name(options, message):
    with pytest.raises(OptionError, match=message):
        select(traits(500), options)


def test_a_deep_family_without_torch_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(selector, "find_spec", lambda _: None)
    with pytest.raises(OptionError, match=r'pip install "\.\[deep\]"'):
        select(traits(500), Options(models=["transformer"]))
