"""What every labelling function promises, and what each finds. A plug-in in CCF_FUNCTIONS is tested here too."""

import numpy as np
import pytest

from ccf.errors import InputError
from ccf.evidence import FUNCTIONS
from ccf.evidence.base import TOP, Inquiry, LabellingFunction, make_function
from ccf.evidence.learnt import Learnt
from ccf.evidence.neural import Neural
from ccf.evidence.passages import Vocabulary, count_terms, passages_of, spelling

WEATHER = "The hearing was put off for a week because heavy snow had closed the roads into the town that morning."
WEAPON = "The defendant admitted that he attacked the shopkeeper with a knife, which he had carried in his coat."
FINE = "He must also pay the costs of the prosecution, which come to 450 pounds, within twenty-eight days."
JUDGMENT = f"{WEATHER}\n{FINE}\f{WEAPON}\f"
INQUIRY = Inquiry(
    "The weapon with which the defendant attacked",
    ["a gun", "a knife"],
    ask=["What weapon did the defendant use?"],
    keywords=[(0, "pistol"), (1, "Knife")],
    patterns=[(1, r"with a (knife|blade)")],
)


def top(function, text=JUDGMENT):
    return function.top(passages_of(text), Vocabulary.of([passages_of(JUDGMENT)]))


@pytest.fixture(scope="module")
def tiny_layout_model(tmp_path_factory):
    """The real architecture with random weights, so this tests the loading and the boxes, not the answers."""
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("layout")
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.set_seed(0)
    transformers.LayoutLMForQuestionAnswering(transformers.LayoutLMConfig(**sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def function(request, monkeypatch):
    if issubclass(FUNCTIONS[request.param], Neural):
        pytest.importorskip("torch")
    if request.param == "layout-qa":
        monkeypatch.setenv("CCF_LAYOUT_MODEL", request.getfixturevalue("tiny_layout_model"))
    return make_function(request.param, INQUIRY)


def each(*names):
    return pytest.mark.parametrize("function", names, indirect=True)


@each(*FUNCTIONS)
def test_any_text_gets_the_same_few_valid_proposals_best_first(function):
    for text in [JUDGMENT, " ", "🙂 İ\r\n刀\f"]:
        proposals = top(function, text)
        assert proposals == top(function, text)
        assert len(proposals) <= TOP
        assert [one.score for one in proposals] == sorted((one.score for one in proposals), reverse=True)


@each("keywords", "patterns", "bm25", "similarity", "classifier", "qa-nli", "qa-similarity")
def test_the_plain_evidence_comes_first(function):
    label, start, end, _ = top(function)[0]
    assert JUDGMENT[start:end] in WEAPON
    assert label in (None, 1)


@each("classifier")
def test_the_classifier_proposes_nothing_below_its_threshold(function):
    assert top(function, WEATHER) == []


@each("layout-qa")
def test_layout_answers_come_from_one_page_of_a_pdf(function):
    assert {JUDGMENT[one.start : one.end] in WEAPON for one in top(function)} == {True}
    assert top(function, WEAPON) == []


@each("layout-qa")
def test_a_page_longer_than_the_models_window_is_read_to_its_end(function):
    texts = (WEATHER,) * 30
    answers = function.networks.answers_on_page("Why?", texts, [np.zeros((len(WEATHER), 4), int)] * len(texts))
    assert all(answer.chance > 0 for answer in answers)


@each("similarity")
def test_a_model_that_cannot_be_loaded_is_named(function, monkeypatch, tmp_path):
    monkeypatch.setenv("CCF_SIMILARITY_MODEL", str(tmp_path))
    with pytest.raises(InputError, match=r"CCF_SIMILARITY_MODEL\) cannot be loaded"):
        top(function, "A text that no other test has embedded.")


def test_the_learnt_function_proposes_the_passage_with_its_terms():
    [(_, start, end, _)] = top(Learnt(INQUIRY, count_terms([spelling("snow roads")]).toarray()[0]))
    assert JUDGMENT[start:end] == WEATHER


@pytest.mark.parametrize(
    ("keyword", "text", "found"),
    [
        ("reverse engineer", "No Reverse-\nEngineering.", True),
        ("confidential", "It is conﬁdential.", True),
        ("interest", "An internal matter.", False),
        ("oral", "A moral duty.", False),
        ("仲裁", "爭議應提交仲裁。", True),
        ("?", "Why?", False),
    ],
)
def test_a_keyword_matches_from_the_start_of_a_word_in_any_spelling(keyword, text, found):
    assert bool(top(make_function("keywords", Inquiry(keywords=[(None, keyword)])), text)) == found


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr("ccf.text.patterns.SECONDS", 0.05)
    with pytest.raises(InputError, match="takes too long"):
        top(make_function("patterns", Inquiry(patterns=[(None, r"(a|aa)+\1$")])), "a" * 80 + "!")


@pytest.mark.parametrize("proposal", [(2, 0, 5, 0.5), (None, 5, 5, 0.5), (None, 0, 9999, 0.5), (0, 0, 5, np.nan)])
def test_a_plug_ins_impossible_proposal_is_named(proposal):
    class Careless(LabellingFunction):
        def propose(self, passages, vocabulary):
            return [proposal]

    with pytest.raises(InputError, match="Careless proposed"):
        top(Careless(INQUIRY))


@pytest.mark.parametrize(("path", "message"), [("nowhere:Mine", "cannot be imported"), ("json:loads", "must subclass")])
def test_a_plug_in_must_be_a_labelling_function(monkeypatch, path, message):
    monkeypatch.setitem(FUNCTIONS.paths, name := path.replace(":", "-"), path)
    with pytest.raises(InputError, match=message):
        make_function(name, INQUIRY)
