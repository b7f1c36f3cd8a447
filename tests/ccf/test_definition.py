import pytest

from ccf.definition import read_definition
from ccf.errors import InputError

QUESTION = '[questions.theme]\nkind = "choice"\nprompt = "Which?"\nlabels = ["a", "b"]\n'


def read(tmp_path, text):
    (tmp_path / "project.toml").write_bytes(text.encode())
    return read_definition(tmp_path / "project.toml")


def test_a_file_saved_by_notepad_is_read(tmp_path):
    definition = read(tmp_path, ('\ufeffname = "唐诗"\n' + QUESTION).replace("\n", "\r\n"))
    assert (definition.name, definition.questions["theme"].labels) == ("唐诗", ["a", "b"])


def test_word_lists_are_read_from_beside_the_file(tmp_path):
    (tmp_path / "people.txt").write_text("李白\n\n 杜甫 \n李白\n", encoding="utf-8")
    definition = read(tmp_path, f'name = "p"\n{QUESTION}words = {{ a = "people.txt", b = ["x"] }}')
    assert definition.questions["theme"].words == {"a": ["李白", "杜甫"], "b": ["x"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "p\n', "not valid TOML.*line 1"),
        (QUESTION, "name is missing"),
        ('name = "p"', "questions is missing"),
        ('name = "a/b"\n' + QUESTION, "name: 'a/b' must start with"),
        ('name = "p"\nbudjet = 3\n' + QUESTION, "budjet: unknown setting; did you mean budget"),
        ('name = "p"\n' + QUESTION + "budget = 3", r"questions.theme.budget: .* above the first \[questions"),
        ('name = "p"\nbudget = 0\n' + QUESTION, "budget: input should be greater"),
        ('name = "p"\nbudget = true\n' + QUESTION, "budget: input should be a valid integer"),
        ('name = "p"\n' + QUESTION.replace("choice", "choise"), "questions.theme: unknown kind 'choise'"),
        ('name = "p"\n' + QUESTION.replace('"b"', '"A"'), "the label 'a' would appear twice"),
        ('name = "p"\n' + QUESTION.replace(', "b"', ""), "at least 2"),
        ('name = "p"\n' + QUESTION.replace("theme", "text"), "the column 'text' would appear twice"),
        ('name = "p"\n' + QUESTION + 'model = "svm"', "unknown model 'svm'"),
        ('name = "p"\n' + QUESTION + 'model = "hmm"', "the model hmm learns spans.*, not choice"),
        ('name = "p"\n' + QUESTION + 'model = "none"\nprecision = 0.9', "precision needs a model"),
        ('name = "p"\n' + QUESTION + 'words = { a = "absent.txt" }', "words.a: there is no file"),
        ('name = "p"\n' + QUESTION + 'examples = [{ text = "t", value = "c" }]', "number 1: unknown label 'c'"),
        ('name = "p"\ntitle = "\\u0000"\n' + QUESTION, "NUL"),
    ],
)
def test_a_broken_file_is_told_where_and_what(tmp_path, text, message):
    with pytest.raises(InputError, match=f"^project.toml: .*{message}"):
        read(tmp_path, text)
