"""The model file: saving it whole, and refusing one that would not predict as it did."""

import io
import os
import zipfile
import zlib
from importlib.metadata import version
from typing import IO, Any

import numpy as np

from automl.core.errors import FileError
from automl.core.plain import UnknownKind
from automl.core.writing import replacing
from automl.data.table import Table
from automl.runtime.archive import (
    UnwantedPickle,
    holds_pickle,
    read_content,
    read_manifest,
    write_archive,
)
from automl.runtime.model import Model

FORMAT = "flowchart-automl model"
FORMAT_VERSION = 1
_LIBRARIES = ("flowchart-automl", "numpy", "scipy", "pandas", "numba", "catboost", "scikit-learn")
_N_PROBES = 8


def _probe_scores(model: Model) -> list[list[float]]:
    probes = Table(model.sample.values[:_N_PROBES], model.sample.texts)
    return model.predictor.scores(probes).tolist()


def _header(model: Model) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "libraries": {name: version(name) for name in _LIBRARIES},
        "probe_scores": _probe_scores(model),
    }


def save_model(model: Model, path: str | os.PathLike[str], *, allow_pickle: bool = False) -> None:
    if holds_pickle(model) and not allow_pickle:
        raise FileError(
            "This model holds your own estimator, which can only be stored as a pickle, bound to "
            "today's library versions. To accept that, save it with allow_pickle=True."
        )
    with replacing(path) as draft:
        write_archive(draft, _header(model), model, compress=True)


def load_model(path: str | os.PathLike[str], *, allow_pickle: bool = False) -> Model:
    return _read(path, str(path), allow_pickle)


def packed(model: Model) -> bytes | Model:
    """For pickle and skops: the file's bytes, which name no class and outlive upgrades.

    A model with a user's estimator stays as it is, so that skops sees the pickle inside.
    """
    if holds_pickle(model):
        return model
    buffer = io.BytesIO()
    write_archive(buffer, _header(model), model, compress=False)
    return buffer.getvalue()


def unpacked(held: bytes | Model) -> Model:
    if isinstance(held, Model):
        return held
    return _read(io.BytesIO(held), "the estimator's state", allow_pickle=False)


def _read(source: str | os.PathLike[str] | IO[bytes], path: str, allow_pickle: bool) -> Model:
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = read_manifest(archive)
            if manifest["format"] != FORMAT:
                raise ValueError("another format")
            if manifest["version"] > FORMAT_VERSION:
                raise UnknownKind
            model: Model = read_content(archive, manifest, allow_pickle)
    except UnknownKind as error:
        raise FileError(f"{path} is from a newer automl. Upgrade flowchart-automl.") from error
    except UnwantedPickle as error:
        raise FileError(
            f"{path} holds a pickled estimator, and opening it runs code. If you trust its source, "
            "load it in Python with allow_pickle=True."
        ) from error
    except OSError as error:
        raise FileError(f"Cannot open the model {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise FileError(
            f"{path} is not a model saved by automl, or it was cut short or damaged. "
            "Copy it again from where it was made."
        ) from error
    if not np.allclose(_probe_scores(model), manifest["probe_scores"], rtol=1e-3, atol=1e-3):
        pins = " ".join(f"{name}=={number}" for name, number in manifest["libraries"].items())
        raise FileError(
            f"With the libraries installed here, {path} does not predict as it did when saved. "
            f"Fit it again, or install the versions that saved it: {pins}"
        )
    return model
