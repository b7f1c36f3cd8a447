import subprocess
import sys
from io import BytesIO
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.errors import InputError
from ccf.estimates import Document
from ccf.learners.base import Options, make_learner
from ccf.learners.storage import load_model, save_model
from ccf.learners.transformer import overlapping

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def fit(monkeypatch):
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    # A few bold steps on short windows, to be quick.
    for name, value in {"FEWEST_STEPS": 20, "LONGEST_WINDOW": 16, "HEAD_RATE": 0.02, "ENCODER_RATE": 1e-4}.items():
        monkeypatch.setattr(f"ccf.learners.encoders.{name}", value)

    def fit(kind, labels, texts, values, encoder=ENCODER, **options):
        learner = make_learner("transformer", kind, labels, Options(encoder=encoder, **options))
        learner.fit(learner.encode(list(map(Document, texts))), values, np.ones(len(texts)))
        return learner

    return fit


def predicted(learner, *texts):
    return learner.predict(learner.encode(list(map(Document, texts))))


def test_a_long_text_is_tagged_in_windows_with_exact_offsets(fit):
    pairs = list(product(["Anna", "Peter", "Maria", "John"], ["Paris", "London", "Rome", "Berlin"]))
    texts = [f"{person} lives in {city}. " * 2 for person, city in pairs]
    values = [
        [
            [start, start + len(name), label]
            for offset in (0, len(text) // 2)
            for name, label in zip(pair, ("person", "place"), strict=True)
            for start in [text.index(name, offset)]
        ]
        for text, pair in zip(texts, pairs, strict=True)
    ]
    learner = fit("spans", ["person", "place"], texts, values)
    text = "👩‍👩‍👧\u200b. " + "Laura  lives in Madrid. " * 12
    found = [(text[start:end], label) for start, end, label in predicted(learner, text, "")[0].value if start > 7]
    assert found == [("Laura", "person"), ("Madrid", "place")] * 12


def test_a_saved_classifier_needs_neither_its_source_nor_code(fit, monkeypatch):
    texts = ["a dog", "two cats", "the horse", "a cow", "a car", "two buses", "the train", "a bicycle"]
    learner = fit("choice", ["animal", "vehicle"], texts, ["animal"] * 4 + ["vehicle"] * 4)
    estimates = predicted(learner, "a sheep", "a truck " * 20)
    assert estimates.values == ["animal", "vehicle"]

    state, file = learner.state(), BytesIO()
    state["config"] |= {"auto_map": {"AutoModel": "missing.Model"}, "attn_implementation": "missing"}
    monkeypatch.setattr(learner, "state", lambda: state)
    learner.options = Options(encoder="./gone")
    save_model(learner, file)
    restored, _ = load_model(BytesIO(file.getvalue()))
    assert predicted(restored, "a sheep", "a truck " * 20).confidence == pytest.approx(estimates.confidence)


def test_label_sets_keep_to_their_limit(fit):
    texts, values = ["a red dog", "a red car", "a dog", "a car"] * 2, [["animal", "red"], ["red"], ["animal"], []] * 2
    learner = fit("multi", ["red", "animal"], texts, values)
    assert predicted(learner, *texts).values == values
    learner.head.options = Options(max_labels=1)
    assert len(predicted(learner, "a red dog")[0].value) == 1


def test_a_folder_without_an_encoder_is_named(fit, tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path.name}.* cannot be loaded"):
        fit("choice", ["a", "b"], ["text"], ["a"], encoder=str(tmp_path))


def test_without_torch_the_message_says_what_to_install(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\none,a\ntwo,b\n")
    program = "import sys; sys.modules['torch'] = None; from ccf.cli import main; main()"
    options = ["train", "a.csv", "--column", "label", "--model", "transformer", "-o", "model"]
    result = subprocess.run([sys.executable, "-c", program, *options], cwd=tmp_path, capture_output=True, text=True)
    assert 'pip install ".[transformer]"' in result.stderr
    assert "Traceback" not in result.stderr


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 300), st.integers(4, 40))
def test_each_subword_is_read_from_one_window_that_holds_it(length, width):
    read = []
    for start, low, high in overlapping(length, width):
        assert 0 <= start <= low <= high <= start + width
        read += range(low, high)
    assert read == list(range(length))
