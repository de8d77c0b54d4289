import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import labelled, quick

import automl
from automl.runtime import file
from automl.runtime.archive import read_content, read_manifest, write_archive
from automl.runtime.forms import Pickled
from automl.runtime.steps import Affine

TABLE = labelled(["a", "b", "c"])
WITH_NEW_FIELD = {"tag": "link", "fields": {"task": "binary", "new": 1}}


@pytest.fixture(scope="module")
def model():
    return automl.fit(TABLE, "grade", **quick("logistic", "lightgbm", trials=3))


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "m.automl")
    return tmp_path / "m.automl"


def rewrite_manifest(path, **changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["manifest.json"] = json.dumps(json.loads(parts["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def test_only_large_arrays_that_hardly_shrink_are_left_unpacked(tmp_path):
    noise = np.random.default_rng(0).random(2**17)
    arrays = (noise, noise[:1_000], noise.round(1))
    write_archive(tmp_path / "zip", {}, arrays, compress=True)
    with zipfile.ZipFile(tmp_path / "zip") as archive:
        methods = [archive.getinfo(f"{at}.npy").compress_type for at in range(3)]
        np.testing.assert_equal(read_content(archive, read_manifest(archive)), arrays)
    assert methods == [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_DEFLATED]


def test_a_loaded_model_is_the_saved_one(model, path):
    loaded = automl.load(path)
    np.testing.assert_array_equal(loaded.predict_proba(TABLE), model.predict_proba(TABLE))
    pd.testing.assert_frame_equal(loaded.leaderboard_, model.leaderboard_)
    assert (loaded.estimate_, loaded.selection_) == (model.estimate_, model.selection_)
    assert loaded.max_trials == 3


def test_the_file_is_a_manifest_and_arrays_with_no_class_paths(path):
    with zipfile.ZipFile(path) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {"json", "npy"}
        assert b"automl.runtime" not in archive.read("manifest.json")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "cut short or damaged"),
        (lambda path: path.write_text("area,price\n1,2\n"), "not a model saved by automl"),
        (lambda path: rewrite_manifest(path, format="other"), "not a model saved by automl"),
        (lambda path: rewrite_manifest(path, version=99), "newer automl"),
        (lambda path: rewrite_manifest(path, content={"tag": "new", "fields": {}}), "newer automl"),
        (lambda path: rewrite_manifest(path, content=WITH_NEW_FIELD), "newer automl"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_an_unusable_file_gets_a_clear_message(path, spoil, message):
    spoil(path)
    with pytest.raises(automl.AutoMLError, match=message):
        automl.load(path)


def test_a_pickle_is_refused_wherever_in_the_model_it_is(model, tmp_path):
    predictor, path = model.model_.predictor, tmp_path / "m.automl"
    fold_model = replace(predictor.members[0].models[0], spread=Pickled(b"", "predict"))
    members = (replace(predictor.members[0], models=(fold_model,)),)
    odd = replace(model.model_, predictor=replace(predictor, members=members))
    with pytest.raises(automl.AutoMLError, match="allow_pickle"):
        file.save_model(odd, path)
    file.save_model(odd, path, allow_pickle=True)
    with pytest.raises(automl.AutoMLError, match="runs code"):
        automl.load(path)


def test_loading_notices_when_predictions_would_change(path, monkeypatch):
    original = Affine.__call__
    monkeypatch.setattr(
        Affine, "__call__", lambda self, x: original(replace(self, weights=2 * self.weights), x)
    )
    with pytest.raises(automl.AutoMLError, match=r"does not predict as it did.*numpy=="):
        automl.load(path)


def test_a_failed_save_leaves_the_old_file_whole(model, path, monkeypatch):
    def fill_the_disk(draft, *_, **__):
        draft.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(file, "write_archive", fill_the_disk)
    with pytest.raises(automl.AutoMLError, match="No space left"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
