"""The model file: saving it whole, and refusing one that would not predict as it did."""

import os
import zipfile
import zlib
from importlib.metadata import version

import numpy as np

from automl.core.errors import FileError
from automl.core.writing import replacing
from automl.data.table import Table
from automl.runtime.archive import read_content, read_manifest, write_archive
from automl.runtime.forms import Pickled
from automl.runtime.model import Model
from automl.runtime.steps import Chain, Step

FORMAT = "flowchart-automl model"
FORMAT_VERSION = 1
_LIBRARIES = ("flowchart-automl", "numpy", "scipy", "pandas", "numba", "catboost", "scikit-learn")
_N_PROBES = 8


def _is_pickled(step: Step) -> bool:
    return any(map(_is_pickled, step.steps)) if isinstance(step, Chain) else type(step) is Pickled


def _holds_pickle(model: Model) -> bool:
    return any(_is_pickled(m.form) for member in model.predictor.members for m in member.models)


def _probe_scores(model: Model) -> list[list[float]]:
    probes = Table(model.sample.values[:_N_PROBES], model.sample.texts)
    return model.predictor.scores(probes).tolist()


def save_model(model: Model, path: str | os.PathLike[str], *, allow_pickle: bool = False) -> None:
    if _holds_pickle(model) and not allow_pickle:
        raise FileError(
            "This model holds your own estimator, which can only be stored as a pickle, bound to "
            "today's library versions. To accept that, save it with allow_pickle=True."
        )
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "libraries": {name: version(name) for name in _LIBRARIES},
        "probe_scores": _probe_scores(model),
    }
    with replacing(path) as draft:
        write_archive(draft, header, model, compress=True)


def load_model(path: str | os.PathLike[str], *, allow_pickle: bool = False) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = read_manifest(archive)
            if manifest["format"] != FORMAT:
                raise KeyError("format")
            is_newer = manifest["version"] > FORMAT_VERSION
            model: Model | None = None if is_newer else read_content(archive, manifest)
    except OSError as error:
        raise FileError(f"Cannot open the model {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise FileError(
            f"{path} is not a model saved by automl, or it was cut short or damaged. "
            "Copy it again from where it was made."
        ) from error
    if model is None:
        raise FileError(
            f"{path} is in format {manifest['version']}, from a newer automl; this one reads up to "
            f"format {FORMAT_VERSION}. Upgrade flowchart-automl."
        )
    if _holds_pickle(model) and not allow_pickle:
        raise FileError(
            f"{path} holds a pickled estimator, and opening it runs code. If you trust its source, "
            "load it in Python with allow_pickle=True."
        )
    if not np.allclose(_probe_scores(model), manifest["probe_scores"], rtol=1e-3, atol=1e-3):
        pins = " ".join(f"{name}=={number}" for name, number in manifest["libraries"].items())
        raise FileError(
            f"With the libraries installed here, {path} does not predict as it did when saved. "
            f"Fit it again, or install the versions that saved it: {pins}"
        )
    return model
