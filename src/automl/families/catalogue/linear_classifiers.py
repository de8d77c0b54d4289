"""Linear classifiers other than logistic regression: discriminant analysis and the linear SVM."""

from dataclasses import replace
from typing import Any

from automl.core.tasks import CLASSIFICATION
from automl.families.distributions import log_between, one_of
from automl.families.family import Family, Start, Workload
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.features.spec import DENSE


def _fit_lda(job: Job) -> Any:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    model = LinearDiscriminantAnalysis(solver="lsqr", **job.params)
    return model.fit(job.train.x.astype(float), job.train.y)


def _fit_svm(job: Job) -> Any:
    from sklearn.svm import LinearSVC

    return job.fitted(LinearSVC(dual=False, random_state=job.seed, tol=1e-2, **job.params))


def _svm_seconds(work: Workload) -> float:
    n_active = work.dense_width + 60 * work.traits.n_texts
    return 0.01 + 1.4e-7 * work.rows * n_active * work.traits.n_outputs


FAMILIES = [
    Family(
        name="lda",
        title="Linear discriminant analysis",
        tasks=CLASSIFICATION,
        abilities=frozenset({"large"}),
        complexity="np²",
        view=DENSE,
        fit=_fit_lda,
        export=export_linear,
        starts=lambda work: [
            Start(115, {"shrinkage": round(work.dense_width / (work.dense_width + work.rows), 5)})
        ],
        space=lambda _: {"shrinkage": log_between(1e-5, 1)},
        seconds=lambda work: 0.01 + 1e-10 * work.rows * work.dense_width * (work.dense_width + 300),
        otherwise="logistic regression draws the same kind of boundary with fewer assumptions",
    ),
    Family(
        name="svm_linear",
        title="Support vector machine (linear)",
        tasks=CLASSIFICATION,
        abilities=frozenset({"weights", "large"}),
        complexity="npk",
        view=replace(DENSE, text="bag"),
        fit=_fit_svm,
        export=export_linear,
        starts=lambda _: [Start(115, {"C": 0.2, "prep.numbers": "robust"})],
        space=lambda _: {"C": log_between(1e-3, 10), "prep.numbers": one_of("robust", "both")},
        seconds=_svm_seconds,
        otherwise="logistic regression draws the same kind of boundary, and gives probabilities",
    ),
]
