"""Ranks a document's passages as evidence for one question. It can start with no examples."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from scipy.special import logit, softmax

from ccf.estimates import Document, Estimates, Floats, Value
from ccf.evidence.base import Inquiry, best, make_function
from ccf.evidence.candidates import Shortlist
from ccf.evidence.learnt import Learnt
from ccf.evidence.passages import Vocabulary, passages_of
from ccf.evidence.ranking import Finder, Labeller, Verdict
from ccf.evidence.readings import Reading, read_with, votes_of
from ccf.learners.base import Features, Learner, Options, State
from ccf.learners.calibration import CALIBRATIONS, LEAST, Calibration, LabelSet, OneLabel, Scored
from ccf.learners.training import folds

MOST_READ = 500  # documents, to learn the collection's wording from
SHORTLIST = 10  # passages
LOGITS_PER_SCORE = 3.2  # calibration starts from a margin's scale
# Unlike margins, these chances start nearly right, so a few examples should hardly move them.
CALIBRATION_WEIGHT = 0.05
NOT_MENTIONED = ""

Ranker = tuple[Finder, Labeller]


class Evidence(Learner):
    kinds = ("evidence",)
    fewest_examples = 0

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.inquiry = Inquiry(**{"labels": self.labels, **(options.evidence or {})})
        functions = [make_function(name, self.inquiry) for name in self.inquiry.functions]
        self.fixed = [function for function in functions if not isinstance(function, Learnt)]
        self.learns = len(self.fixed) < len(functions)
        self.calibration: Calibration = OneLabel()

    def read(self, corpus: Sequence[Document]) -> None:
        sample = corpus[:: len(corpus) // MOST_READ + 1] or [Document(self.inquiry.prompt or "?")]
        self.vocabulary = Vocabulary.of([passages_of(document.text) for document in sample])
        readings = self.encode(sample).tolist()
        self.untaught = Finder.unsupervised(readings, self.learns), Labeller.unsupervised(readings, len(self.labels))
        self.ranker = self.untaught

    def encode(self, documents: Sequence[Document]) -> Features:
        readings = (read_with(self.fixed, passages_of(document.text), self.vocabulary) for document in documents)
        return np.fromiter(readings, dtype=object, count=len(documents))

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        verdicts = list(map(self._verdict, features, values, weights))
        unseen: dict[int, Shortlist] = {}
        rows = np.arange(len(verdicts))
        for seen, held_out in folds(len(rows)) if len(rows) > 1 else [(rows[:0], rows)]:
            ranker = self._taught([verdicts[row] for row in seen])
            unseen.update(zip(held_out.tolist(), self._shortlists(ranker, features[held_out]), strict=True))
        shortlists = [unseen[row] for row in range(len(verdicts))]
        self.ranker = self._taught(verdicts)
        self._calibrate(shortlists, verdicts, weights)
        self.out_of_fold = self._estimates(shortlists)

    def predict(self, features: Features) -> Estimates:
        return self._estimates(self._shortlists(self.ranker, features))

    def state(self) -> State:
        (finder, labeller), (taught_finder, taught_labeller) = self.untaught, self.ranker
        return {
            **self.vocabulary._asdict(),
            **finder._asdict(),
            "label_weights": labeller.weights,
            "taught_weights": taught_finder.weights,
            "taught_label_weights": taught_labeller.weights,
            "shape": "choice" if isinstance(self.calibration, OneLabel) else "multi",
            "calibration": asdict(self.calibration),
        }

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["rarity"], state["length"])
        finder = Finder(state["scales"], state["profile"], state["weights"])
        self.untaught = finder, Labeller(state["label_weights"])
        self.ranker = finder._replace(weights=state["taught_weights"]), Labeller(state["taught_label_weights"])
        self.calibration = CALIBRATIONS[state["shape"]](**state["calibration"])

    def _verdict(self, reading: Reading, value: Value, weight: float) -> Verdict:
        rows = ((row, label) for start, end, label in value for row in reading.passages.showing(start, end))
        return Verdict(reading, sorted({(row, self.labels.index(label)) for row, label in rows}), weight)

    def _taught(self, verdicts: Sequence[Verdict]) -> Ranker:
        if not verdicts:
            return self.untaught
        finder, labeller = self.untaught
        return finder.taught(verdicts, self.learns), labeller.taught(verdicts, len(self.labels), self.learns)

    def _shortlists(self, ranker: Ranker, readings: Features) -> list[Shortlist]:
        if not len(readings):
            return []
        finder, labeller = ranker
        chances = finder.chances(readings)
        shown = [best(options[1:], SHORTLIST) for options in chances]
        logits = labeller.logits(list(zip(readings, shown, strict=True)), len(self.labels))
        learnt = Learnt(self.inquiry, finder.term_weights())
        shortlists = []
        for reading, rows, options, leanings in zip(readings, shown, chances, logits, strict=True):
            votes = reading.votes + votes_of(learnt, len(self.fixed), reading.passages, self.vocabulary)
            shortlists.append(
                Shortlist(reading.passages, votes, rows, options[1:][rows], softmax(leanings, axis=1), options[0])
            )
        return shortlists

    def _calibrate(self, shortlists: Sequence[Shortlist], verdicts: Sequence[Verdict], weights: Floats) -> None:
        """Labels exclude one another until a document is validated with two."""
        targets = np.zeros((len(verdicts), len(self.labels) + 1), dtype=bool)
        for row, verdict in zip(targets, verdicts, strict=True):
            row[[label for _, label in verdict.accepted] or -1] = True
        self.calibration = LabelSet() if (targets.sum(axis=1) > 1).any() else OneLabel()
        if verdicts:
            scored = self._scored(shortlists)
            self.calibration = self.calibration.fitted(
                scored, targets[:, : scored.scores.shape[1]], CALIBRATION_WEIGHT * weights, None
            )

    def _scored(self, shortlists: Sequence[Shortlist]) -> Scored:
        chances = np.array([shortlist.label_chances() for shortlist in shortlists]).clip(LEAST, 1 - LEAST)
        logits = np.log(chances) if isinstance(self.calibration, OneLabel) else logit(chances[:, :-1])
        return Scored(logits / LOGITS_PER_SCORE, np.ones((1, logits.shape[1])))

    def _estimates(self, shortlists: Sequence[Shortlist]) -> Estimates:
        if not shortlists:
            return Estimates([], np.empty(0), [], candidates=[])
        scored = self._scored(shortlists)
        found = self.calibration.estimates([*self.labels, NOT_MENTIONED][: scored.scores.shape[1]], scored, None)
        values = [
            sorted(
                [*shortlist.best_for(self.labels.index(label)), label]
                for label in self.calibration.labels_of(value)
                if label != NOT_MENTIONED
            )
            for shortlist, value in zip(shortlists, found.values, strict=True)
        ]
        candidates = [shortlist.candidates(self.labels) for shortlist in shortlists]
        assert found.probabilities is not None
        chances = found.probabilities[:, : len(self.labels)]
        return Estimates(values, found.confidence, found.categories, self.labels, chances, candidates)
