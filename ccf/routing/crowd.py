"""Made-up workers, for trying the loop on items whose right answers are known."""

from collections.abc import Sequence
from math import exp
from random import Random

from ccf.estimates import Value
from ccf.kinds.base import Kind

# Log-odds of a right answer. They spread accuracy over about 0.4 to 0.95, as the main paper saw in 30 students.
MEAN_ABILITY = 1.2
ABILITY_SPREAD = 0.6  # between workers
TALENT_SPREAD = 0.5  # between one worker's categories
DIFFICULTY_SPREAD = 0.7  # between items
SPAMMER_EVERY = 10
SHARED_MISTAKES = 0.4  # the share of wrong answers that are the item's own tempting one


class SimulatedCrowd:
    """An item-response model. An answer depends only on the seed, the worker, the text and its truth."""

    def __init__(self, kind: Kind, labels: Sequence[str], size: int = 30, seed: int = 0) -> None:
        self.kind = kind
        self.labels = list(labels)
        self.seed = seed
        self.names = [f"simulated-{number:02}" for number in range(1, size + 1)]
        self.spammers = set(self._random("spammers").sample(self.names, size // SPAMMER_EVERY))

    def answer(self, worker: str, text: str, truth: Value) -> Value:
        rng = self._random("answer", worker, text)
        if worker in self.spammers:
            return self._garble(truth, text, rng)
        ease = self._ability(worker, self.kind.category(truth)) - self._difficulty(text)
        if rng.random() < 1 / (1 + exp(-ease)):
            return truth
        source = self._random("temptation", text) if rng.random() < SHARED_MISTAKES else rng
        return self.kind.mistake(truth, text, self.labels, source)

    def _ability(self, worker: str, category: str) -> float:
        overall = self._random("ability", worker).gauss(MEAN_ABILITY, ABILITY_SPREAD)
        return self._random("talent", worker, category).gauss(overall, TALENT_SPREAD)

    def _difficulty(self, text: str) -> float:
        return self._random("difficulty", text).gauss(0, DIFFICULTY_SPREAD)

    def _garble(self, value: Value, text: str, rng: Random) -> Value:
        # An odd or an even number of slips, so that with two labels the answer is a coin toss.
        for _ in range(4 * len(self.kind.marks(value)) + rng.randrange(2)):
            value = self.kind.mistake(value, text, self.labels, rng)
        return value

    def _random(self, *about: str) -> Random:
        return Random(repr((self.seed, *about)))
