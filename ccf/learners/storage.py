"""A saved model is a NumPy archive: its arrays, and a JSON header for the rest. Nothing in it is pickled."""

import json
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from ccf.errors import InputError
from ccf.learners.base import Features, Learner, Options, make_learner

FORMAT = 1


def save_model(learner: Learner, file: BinaryIO, **about: str) -> None:
    """`about` is the caller's own note on the model, which `load_model` gives back."""
    state = learner.state()
    arrays = {f"array.{key}": value for key, value in state.items() if isinstance(value, np.ndarray)}
    header = {
        "format": FORMAT,
        "model": learner.name,
        "kind": learner.kind,
        "labels": learner.labels,
        "options": asdict(learner.options),
        "about": about,
        "state": {key: value for key, value in state.items() if not isinstance(value, np.ndarray)},
    }
    np.savez(file, allow_pickle=False, header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8), **arrays)


def load_model(file: BinaryIO | Path) -> tuple[Learner, dict[str, str]]:
    try:
        with np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if (version := header["format"]) != FORMAT:
                advice = "upgrade CCF" if version > FORMAT else "train it again"
                raise InputError(f"this model has format {version}, and this version of CCF reads {FORMAT}; {advice}")
            arrays = {key.removeprefix("array."): archive[key] for key in archive if key.startswith("array.")}
        learner = make_learner(header["model"], header["kind"], header["labels"], Options(**header["options"]))
        learner.restore(header["state"] | arrays)
        return learner, dict(header["about"])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile, NotImplementedError):
        raise InputError("this is not a model that CCF saved, or it is damaged") from None


def save_features(features: Features, file: BinaryIO) -> bool:
    """Writes nothing and returns False for an array of objects, which only pickle could store.

    The arrays follow one another bare. An archive's checksums would take a third of the time that scoring a pool does.
    """
    if features.dtype.hasobject:
        return False
    arrays = [features]
    if sparse.issparse(features):
        rows = features.tocsr()
        arrays = [rows.data, rows.indices, rows.indptr, np.array(rows.shape)]
    for array in [np.array(len(arrays)), *arrays]:
        np.save(file, array, allow_pickle=False)
    return True


def load_features(file: BinaryIO | Path) -> Features:
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as opened:
        *parts, last = (np.load(opened, allow_pickle=False) for _ in range(np.load(opened, allow_pickle=False)))
    return sparse.csr_array(tuple(parts), shape=tuple(last)) if parts else last
