"""CPU time of the calls that the default policy makes inside a worker's request.

python benchmarks/savings_speed.py
"""

from functools import partial
from time import process_time
from timeit import Timer

from ccf.estimates import MOST_SCORES, Estimate
from ccf.kinds import KINDS
from ccf.routing import POLICIES
from ccf.routing.base import SHORTLIST, Candidate, Situation
from ccf.routing.skills import Skill

CALLS = 1000


def main() -> None:
    print(f"{'labels':>8}{'choose':>10}{'judge':>10}   (microseconds; the judged task has three answers)")
    for size in 5, 77, 500:
        labels = list(map(str, range(size)))
        policy = POLICIES["adaptive"](KINDS["choice"], labels)
        skill = Skill(dict.fromkeys(labels, 8.0), dict.fromkeys(labels, 10.0), 10 * size, 3)
        prior = Estimate("0", 1 / size, "0", dict.fromkeys(labels[:MOST_SCORES], 1 / size))
        shortlist = [Candidate(labels[place % size], 0.5, 0, prior) for place in range(SHORTLIST)]
        choose = partial(policy.choose, skill, shortlist, Situation(1000, 0, 100, None))
        judge = partial(policy.judge, prior, [(label, skill) for label in "010"], "0")
        judge()  # the first call imports the weigher
        seconds = (Timer(call, timer=process_time).timeit(CALLS) for call in (choose, judge))
        print(f"{size:8}" + "".join(f"{1e6 * each / CALLS:10.0f}" for each in seconds))


if __name__ == "__main__":
    main()
