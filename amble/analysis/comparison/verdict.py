"""What a comparison found, in plain words that claim no more than its tests."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from amble.analysis.comparison.findings import Contender, Contest
from amble.analysis.comparison.significance import can_tell, fewest_runs
from amble.units import score_text


class Verdict(NamedTuple):
    headline: str
    details: list[str]


def _listed(names: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if names[1:] else names[0]


def _head_starts(contest: Contest) -> list[str]:
    notes = []
    for contender in contest.contenders:
        if (spent := contender.runs[0].outside_evaluations) is not None:
            cost = f", which took at least {spent:,} evaluations to find" if spent else ""
            notes.append(
                f"The budgets are not equal: {contender.name} was given training data{cost}."
            )
    return notes


def _costs(contest: Contest) -> list[str]:
    costs = {each.experiment.cost for each in contest.contenders}
    if contest.experiment.timed:
        return ["Costs shaped the search; these speeds have none taken off."] * (costs != {None})
    return ["The costs are not equal, and each fitness has its own taken off."] * (len(costs) > 1)


def _credit(contender: Contender) -> list[str]:
    """A learned map gets no credit for a champion that was found before it was trained."""
    gather = contender.experiment.gather
    champions = [run.champion for run in contender.runs if run.champion]
    early = sum(champion.id < gather.evaluations for champion in champions) if gather else 0
    if not early:
        return []
    share = f"{early} of {len(contender.runs)} runs"
    return [f"In {share} of {contender.name}, the champion was found before the map was trained."]


def _ranking(contest: Contest, lead: str) -> Verdict:
    timed, names = contest.experiment.timed, [each.name for each in contest.contenders]
    best, beats = ("fastest", "is faster than") if timed else ("best", "scores higher than")
    wins = {n: [p.second for p in contest.pairs if p.different and p.first == n] for n in names}
    details = [f"{name} {beats} {_listed(beaten)}." for name, beaten in wins.items() if beaten]
    if len(wins[names[0]]) == len(names) - 1:
        return Verdict(f"{names[0]} is the {best}.", [lead, *details])
    level = [n for n in names[1:] if n not in wins[names[0]] and names[0] not in wins[n]]
    if level:
        lead = f"{lead[:-1]}, but these runs cannot tell it from {_listed(level, 'or')}."
    closing = "No other difference" if details else "No difference"
    closing += " passes the test. That does not make methods equal: more runs may separate them."
    return Verdict(f"No method is clearly the {best}.", [lead, *details, closing])


def verdict_on(contest: Contest, tests: int) -> Verdict:
    """`tests` is the size of the family that Holm's correction covers."""
    leader, sizes = contest.contenders[0], [len(each.runs) for each in contest.contenders]
    score = score_text(leader.median, contest.experiment.timed)
    lead = f"{leader.name} has the highest median, {score}."
    possible = any(can_tell(n, m, tests) for n, m in combinations(sizes, 2))
    if len(sizes) == 1:
        verdict = Verdict("One method alone: nothing to test.", [f"Its median is {score}."])
    elif possible or any(pair.different for pair in contest.pairs):
        verdict = _ranking(contest, lead)
    else:
        need = f"It takes at least {fewest_runs(tests)} runs of each method"
        verdict = Verdict(
            "Too few runs to tell.",
            [
                f"{lead[:-1]}, but that may be chance.",
                f"{need} for any difference to pass the test.",
            ],
        )
    notes = _head_starts(contest) + [note for each in contest.contenders for note in _credit(each)]
    return Verdict(verdict.headline, verdict.details + notes + _costs(contest))
