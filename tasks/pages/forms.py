"""Forms only gather what was typed. The project's one schema and the services judge it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict

from ccf.definition import LARGEST_COUNT, NO_MODEL
from ccf.errors import InputError
from ccf.kinds import QUESTION_KINDS
from ccf.learners import LEARNERS
from tasks.access import sentence


def posted(request: HttpRequest, action: str) -> QueryDict | None:
    """A page has several forms; the button says which one was sent."""
    return request.POST if request.POST.get("action") == action else None


def posted_id(request: HttpRequest, button: str) -> int | None:
    value = request.POST.get(button, "")
    return int(value) if value.isdecimal() and len(value) < 19 else None


@contextmanager
def reporting(form: forms.BaseForm) -> Iterator[None]:
    """Shows a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except InputError as error:
        form.add_error(None, sentence(error))


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def area(rows: int, placeholder: str = "") -> forms.Textarea:
    return forms.Textarea({"rows": rows, "placeholder": placeholder, "dir": "auto"})


class ShareField(forms.FloatField):
    """Typed as a percentage, and held as a share."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, min_value=1, max_value=100, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        typed = super().clean(value)
        return typed and round(typed / 100, 8)


class LinesField(forms.CharField):
    """Typed one on each line, and held as a list."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=area(2), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return lines(super().clean(value))


class ProjectForm(forms.Form):
    title = forms.CharField(max_length=200, widget=forms.TextInput({"class": "full"}), help_text="Workers see it.")
    budget = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=LARGEST_COUNT,
        label="Budget, in answers",
        help_text="The model labels what it does not cover. Leave it empty, and a person sees every item.",
    )
    instructions = forms.CharField(required=False, widget=area(3), help_text="Workers read them before they begin.")
    show = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple, label="Workers also see")

    def offer_columns(self, columns: list[str]) -> None:
        if choices := [(column, column) for column in columns if column.casefold() != "title"]:
            self.fields["show"].choices = choices  # type: ignore[attr-defined]
        else:
            del self.fields["show"]


class SettingsForm(ProjectForm):
    lease_minutes = forms.FloatField(label="Minutes to answer", help_text="Then the task goes to somebody else.")
    study = forms.BooleanField(
        required=False,
        label="Study the model's help",
        help_text="A random half of the workers see the model's suggestions, and the report compares the halves.",
    )
    field_order = ["title", "budget", "lease_minutes"]


class NewQuestionForm(forms.Form):
    prompt = forms.CharField(
        widget=forms.TextInput({"class": "full", "placeholder": "What is this text about?"}),
        label="What workers are asked",
    )
    name = forms.CharField(max_length=64, label="Short name", help_text="Its column in the export, such as theme.")
    kind = forms.ChoiceField(label="Answer", choices=QUESTION_KINDS, initial="choice")
    labels = forms.CharField(
        widget=area(4, "farewell = someone takes leave\nhomesickness"),
        help_text="One on each line. To explain one, add = and its meaning.",
    )

    def definition(self) -> dict[str, Any]:
        pairs = [line.partition(" = ") for line in lines(self.cleaned_data["labels"])]
        return {
            "kind": self.cleaned_data["kind"],
            "prompt": self.cleaned_data["prompt"],
            "labels": [name.strip() for name, _, _ in pairs],
            "descriptions": {name.strip(): meaning.strip() for name, _, meaning in pairs if meaning},
        }


NewQuestions = forms.formset_factory(NewQuestionForm, extra=0, min_num=1, validate_min=True, max_num=200)


class QuestionForm(forms.Form):
    prompt = forms.CharField(widget=forms.TextInput({"class": "full"}), label="What workers are asked")
    overlap = forms.IntegerField(
        required=False, label="Answers per task", help_text="Leave it empty to buy only as many as each task needs."
    )
    model = forms.ChoiceField(choices=lambda: [*((name, name) for name in LEARNERS), (NO_MODEL, "none: people only")])
    accuracy = ShareField(label="Stop at accuracy, in %", help_text="The model labels the rest once it is this good.")
    precision = ShareField(
        label="Certify at precision, in %", help_text="The model's labels are accepted where an audit proves this."
    )
    defer_below = ShareField(
        label="Ask people below, in % confidence", help_text="The model keeps what it is surer of, uncertified."
    )
    keywords = LinesField(help_text="Words that the evidence may hold, one on each line.")
    suggest = forms.BooleanField(
        required=False, label="Show the model's suggestion", help_text="Faster, but workers tend to follow it."
    )


class LabelForm(forms.Form):
    name = forms.CharField(max_length=200)
    description = forms.CharField(required=False, label="Meaning")


class ValueForm(forms.Form):
    """What a widget sends."""

    value = forms.CharField(widget=forms.HiddenInput)
    gold = forms.BooleanField(required=False, label="Use it as gold, to test workers")

    def clean_value(self) -> Any:
        try:
            return json.loads(self.cleaned_data["value"])
        except (ValueError, RecursionError):
            raise forms.ValidationError("This is not a value.") from None
