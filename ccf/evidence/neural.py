"""Labelling functions that use pretrained models. They retrieve a few passages first, and read only those."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from ccf.errors import InputError
from ccf.estimates import Floats
from ccf.evidence.base import Inquiry, LabellingFunction, Proposal, best
from ccf.evidence.lexical import Bm25
from ccf.evidence.passages import Passages, Vocabulary
from ccf.formats.documents import PAGE_BREAK, page_of

if TYPE_CHECKING:
    from ccf.evidence.networks import Answer


class Neural(LabellingFunction):
    def __init__(self, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError(
                'neural labelling functions need torch; in CCF\'s folder, run: pip install ".[transformer]"'
            )

    @property
    def networks(self) -> ModuleType:
        return import_module("ccf.evidence.networks")

    def likeness(self, texts: Iterable[str], others: Iterable[str]) -> Floats:
        return (self.networks.embed(tuple(texts)) @ self.networks.embed(tuple(others)).T).clip(0, 1)


class Similarity(Neural):
    """The passages that mean most nearly what the question does, each with the label that it is most like."""

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterator[Proposal]:
        scores = self.likeness(passages.texts, [self.inquiry.prompt, *self.inquiry.ask]).mean(axis=1)
        labels = self.likeness(passages.texts, self.inquiry.labels).argmax(axis=1)
        for label, span, score in zip(labels.tolist(), passages.spans, scores.tolist(), strict=True):
            yield Proposal(label, *span, score)


class Classifier(Neural):
    """Codes passages, such as a conversation's turns, with every label that they imply firmly enough."""

    retrieved = 5  # for each label
    threshold = 0.4

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterator[Proposal]:
        labels = self.inquiry.labels
        claims = [f"This is about {label}." for label in labels] if len(labels) > 1 else [self.inquiry.prompt]
        for label, (claim, likeness) in enumerate(zip(claims, self.likeness(passages.texts, claims).T, strict=True)):
            rows = best(likeness, self.retrieved)
            chances = self.networks.entailment(tuple(passages.texts[row] for row in rows), (claim,))
            for row, chance in zip(rows, chances[:, 0].tolist(), strict=True):
                if chance >= self.threshold:
                    yield Proposal(label, *passages.spans[row], chance)


class Answering(Neural):
    """Asks the questions of the retrieved passages, and then labels the best answers."""

    retrieved = 3
    labelled = 3

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterator[Proposal]:
        rows = self.retrieve(passages, vocabulary)
        for question in self.inquiry.questions if rows else ():
            read = zip(rows, self.read(question, passages, rows), strict=True)
            found = sorted(read, key=lambda pair: -pair[1].chance)[: self.labelled]
            fits = self.label(question, [passages.texts[row][start:end] for row, (start, end, _) in found])
            for (row, (start, end, chance)), fit in zip(found, fits, strict=True):
                if start < end:
                    # The root of a start's chance times an end's, or all but the best answer would round to nothing.
                    origin, score = passages.spans[row][0], float(np.sqrt(chance * fit.max()))
                    yield Proposal(int(fit.argmax()), origin + start, origin + end, score)

    def retrieve(self, passages: Passages, vocabulary: Vocabulary) -> list[int]:
        return sorted(best(Bm25(self.inquiry).scores(passages, vocabulary), self.retrieved))

    def read(self, question: str, passages: Passages, rows: list[int]) -> list["Answer"]:
        return self.networks.answers(question, tuple(passages.texts[row] for row in rows))

    @abstractmethod
    def label(self, question: str, answers: list[str]) -> Floats:
        """How well each answer, a row, fits each label, from 0 to 1."""


class AnswerThenInfer(Answering):
    def label(self, question: str, answers: list[str]) -> Floats:
        claims = tuple(f"The answer is {label}." for label in self.inquiry.labels)
        chances = self.networks.entailment(tuple(f"{question} {answer}" for answer in answers), claims)
        return chances / chances.sum(axis=1, keepdims=True)


class AnswerThenCompare(Answering):
    def label(self, question: str, answers: list[str]) -> Floats:
        return (1 + self.likeness(answers, self.inquiry.labels)) / 2


class AnswerOnPage(AnswerThenInfer):
    """Reads the PDF page that retrieval likes best. An item is only text, so a word's place is its line and column."""

    def retrieve(self, passages: Passages, vocabulary: Vocabulary) -> list[int]:
        pages = [page_of(passages.text, start) for start, _ in passages.spans]
        page = pages[Bm25(self.inquiry).scores(passages, vocabulary).argmax()]
        return [row for row, own in enumerate(pages) if page and own == page]

    def read(self, question: str, passages: Passages, rows: list[int]) -> list["Answer"]:
        boxes = np.concatenate([_boxes(page) for page in passages.text.split(PAGE_BREAK)])
        texts = tuple(passages.texts[row] for row in rows)
        return self.networks.answers_on_page(question, texts, [boxes[slice(*passages.spans[row])] for row in rows])


def _boxes(page: str) -> np.ndarray:
    """For each character, and for the break that follows the page."""
    widths = np.array([len(line) + 1 for line in page.split("\n")])
    lines, columns = np.arange(len(widths)).repeat(widths), np.concatenate(list(map(np.arange, widths)))
    return 1000 * np.c_[columns, lines, columns + 1, lines + 1] // ([widths.max(), len(widths)] * 2)
