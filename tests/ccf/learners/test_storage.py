import json
import pickle
from io import BytesIO

import numpy as np
import pytest
from scipy.sparse import csr_array

from ccf.errors import InputError
from ccf.learners.base import make_learner
from ccf.learners.storage import FORMAT, load_features, load_model, save_features, save_model


def saved(arrays=None, **changes):
    original, file = BytesIO(), BytesIO()
    save_model(make_learner("linear", "choice", ["a", "b"]), original, column="theme")
    parts = dict(np.load(BytesIO(original.getvalue())))
    header = json.dumps(json.loads(parts["header"].tobytes()) | changes).encode()
    np.savez(file, **parts | {"header": np.frombuffer(header, dtype=np.uint8)} | (arrays or {}))
    return file.getvalue()


def test_a_model_comes_back_with_its_labels_and_note():
    learner, about = load_model(BytesIO(saved()))
    assert (learner.name, learner.labels, about) == ("linear", ["a", "b"], {"column": "theme"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": FORMAT + 1}, "upgrade CCF"),
        ({"model": "collections:OrderedDict"}, "unknown model"),
        ({"options": {"unheard": 1}}, "damaged"),
        ({"state": {}}, "damaged"),
        ({"arrays": {"array.columns": np.arange(9)}}, "damaged"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_model(BytesIO(saved(**changes)))


def test_nothing_pickled_is_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    for content in (pickle.dumps(Touch()), saved({"array.shares": np.array([Touch()])}), saved()[:-99], b""):
        with pytest.raises(InputError, match="not a model"):
            load_model(BytesIO(content))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_features_come_back_as_they_were(form, tmp_path):
    features = form(np.eye(3, 5, dtype=np.float32))
    with (tmp_path / "features").open("wb") as file:
        assert save_features(features, file)
    loaded = load_features(tmp_path / "features")
    assert (type(loaded), loaded.dtype, loaded.shape) == (type(features), np.float32, (3, 5))
    assert (loaded != features).sum() == 0


def test_objects_are_not_saved():
    file = BytesIO()
    assert not save_features(np.array([{}]), file)
    assert not file.getvalue()
