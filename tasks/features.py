"""A question's features: computed once per chunk of items, and reused by every round."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from random import Random

import numpy as np
from scipy import sparse

from ccf.estimates import Document
from ccf.learners.base import Features, Learner, Options, make_learner
from ccf.learners.storage import load_features, load_model, save_features, save_model
from tasks import files, sql
from tasks.models import Item, Question, Round

CHUNK = 5000  # items, by position
CORPUS = 60_000  # the most texts that a model reads before it learns


def feature_folder(question: Question, items: int) -> str:
    """A new one whenever features would change: with the model's settings, and when the items have doubled."""
    settings = [question.model, len(question.labels), question.options, min(items, CORPUS).bit_length()]
    return f"{files.folder(question)}/features-{sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]}"


def documents_at(project_id: int, positions: Sequence[int]) -> list[Document]:
    found = {}
    for batch in sql.batched(positions):
        items = Item.objects.filter(project=project_id, position__in=batch).values_list("position", "text", "title")
        found.update({position: Document(text, title) for position, text, title in items})
    return [found[position] for position in positions]


def untrained_learner(round: Round) -> Learner:
    """The question's model, having read the project's texts."""
    question, name = round.question, f"{round.feature_folder}/reader.npz"
    if saved := files.read(name, load_model):
        return saved[0]
    files.remove(round.feature_folder)  # features of another reading would not fit this one
    learner = make_learner(question.model, question.kind_name, list(question.names), Options(**question.options))
    positions = sorted(Random(0).sample(range(round.items), min(round.items, CORPUS)))
    learner.read(documents_at(question.project_id, positions))
    files.write(name, partial(save_model, learner))
    return learner


def features_at(round: Round, learner: Learner, positions: Sequence[int]) -> Features:
    """For positions in rising order."""
    project_id = round.question.project_id
    probe = learner.encode(documents_at(project_id, positions[:1]))
    if probe.dtype == object or not positions:  # this model works on the text itself, so there is nothing to keep
        return learner.encode(documents_at(project_id, positions))
    rows = defaultdict(list)
    for position in positions:
        rows[position // CHUNK].append(position % CHUNK)
    parts = [_chunk(round, learner, index)[np.array(wanted)] for index, wanted in rows.items()]
    return sparse.vstack(parts, format="csr") if sparse.issparse(probe) else np.concatenate(parts)


def _chunk(round: Round, learner: Learner, index: int) -> Features:
    positions = range(index * CHUNK, min(round.items, (index + 1) * CHUNK))
    name = f"{round.feature_folder}/chunk-{index}"
    features = files.read(name, load_features)
    if features is None or features.shape[0] < len(positions):
        features = learner.encode(documents_at(round.question.project_id, positions))
        files.write(name, partial(save_features, features))
    return features
