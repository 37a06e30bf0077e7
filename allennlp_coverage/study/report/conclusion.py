"""The two or three sentences that a report opens with, made from its figures."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from allennlp.common import JsonDict

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics, listed

# By set, a variant's difference from its baseline.
Gains = dict[str, JsonDict]


class _Compared(NamedTuple):
    variant: JsonDict
    gains: Gains

    @property
    def mean_gain(self) -> float:
        return fmean(gain["difference"] for gain in self.gains.values())


def conclusion(results: JsonDict) -> list[str]:
    """
    The sentences that compare the best variant with its baseline.

    They go by the first metric on the test sets, or on the development set if there is no other.
    """
    metric = headline_metrics(results)[0]
    tests = [example_set for example_set in results["sets"] if example_set["role"] != "dev"]
    sets = tests or results["sets"]
    compared = _candidates(results, sets, metric)
    if not compared:
        return _without_baseline(results, sets, metric)

    variant, gains = max(compared, key=lambda candidate: candidate.mean_gain)
    title = tables.metric_title(metric)
    name = _quoted(variant["name"])
    finding = _clear_differences(gains, _quoted(variant["baseline"]))
    if len(compared) == 1:
        first = f"In {title}, {name} {finding}."
    else:
        first = (
            f"Of {len(compared)} variants with a baseline, {name} has the best mean difference in "
            f"{title}, and it {finding}."
        )
    auc_gains = _gains(variant, sets, "auc")
    return [first, _unclear_differences(gains), *_caveats(results, gains, auc_gains)]


def _candidates(results: JsonDict, sets: Sequence[JsonDict], metric: str) -> list[_Compared]:
    """
    The variants that have gains. Controls are meant to lose, so they count only if no other has.
    """
    compared = []
    for variant in results["variants"]:
        if gains := _gains(variant, sets, metric):
            compared.append(_Compared(variant, gains))
    without_controls = [each for each in compared if each.variant.get("source") != "control"]
    return without_controls or compared


def _quoted(name: str) -> str:
    """A name in quotation marks, since one such as `none` would read as a word of the sentence."""
    return f"\u201c{name}\u201d"


def _gains(variant: JsonDict, sets: Sequence[JsonDict], metric: str) -> Gains:
    return {
        tables.set_title(example_set): gain
        for example_set in sets
        if (gain := tables.difference_of(variant, example_set["name"], metric))
    }


def _clear_differences(gains: Gains, baseline: str) -> str:
    """The end of a sentence, which names the sets whose intervals exclude zero."""
    better = {name: gain for name, gain in gains.items() if tables.is_clear_gain(gain)}
    worse = {name: gain for name, gain in gains.items() if tables.is_clear_loss(gain)}
    if better and worse:
        return f"is better than {baseline} on {_sets(better)}, but worse on {_sets(worse)}"
    if better:
        return f"is better than {baseline} on {_sets(better)}"
    if worse:
        return f"is worse than {baseline} on {_sets(worse)}"
    return f"is not shown to be better or worse than {baseline}"


def _unclear_differences(gains: Gains) -> str:
    """A sentence on the sets whose intervals include zero, and those that have none."""
    lacking = {name: gain for name, gain in gains.items() if gain["low"] is None}
    unclear = {
        name: gain
        for name, gain in gains.items()
        if name not in lacking and gain["low"] <= 0 <= gain["high"]
    }
    includes = f"The 95% interval includes zero on {_sets(unclear)}" if unclear else ""
    if includes and lacking:
        return f"{includes}, and there is none on {_sets(lacking)}."
    if includes:
        return f"{includes}, so a difference there may be chance."
    if lacking:
        return f"There is no interval on {_sets(lacking)}."
    if len(gains) == 1:
        return "The 95% interval excludes zero."
    return "Each of these 95% intervals excludes zero."


def _caveats(results: JsonDict, gains: Gains, auc_gains: Gains) -> list[str]:
    """A sentence with the reasons to doubt the gains, if there are any."""
    marks = {name: tables.marks_of(gain) for name, gain in gains.items()}
    collapsed = [name for name in marks if tables.COLLAPSED in marks[name]]
    not_in_auc = [
        name
        for name, auc_gain in auc_gains.items()
        if tables.is_clear_gain(gains.get(name)) and not tables.is_clear_gain(auc_gain)
    ]
    causes = []
    if results["failures"]:
        causes.append("some runs failed")
    if collapsed:
        causes.append(f"a run gives one answer to every row of {listed(collapsed)}")
    if not_in_auc:
        causes.append(f"the gain on {listed(not_in_auc)} is not clear in AUC")
    if any(tables.ONE_SEED in marks[name] for name in marks):
        causes.append("the intervals leave out how much training again would change the scores")
    return [f"Take this with care, since {listed(causes)}."] if causes else []


def _without_baseline(results: JsonDict, sets: Sequence[JsonDict], metric: str) -> list[str]:
    """The conclusion of a study that has no gains: each set's highest score."""
    highest = []
    for example_set in sets:
        means = {
            variant["name"]: score["mean"]
            for variant in results["variants"]
            if (score := tables.score_of(variant, example_set["name"], metric))
        }
        if means:
            best = max(means.values())
            names = listed([name for name in means if means[name] == best])
            highest.append(f"{tables.percent(best)} on {tables.set_title(example_set)} ({names})")
    title = tables.metric_title(metric)
    first = f"The highest {title} is {listed(highest)}." if highest else f"No run has any {title}."
    return [first, "Nothing is compared with a baseline, so no variant is shown to be better."]


def _sets(gains: Gains) -> str:
    """The sets with their gains, as in "SNLI (+3.8 points) and SICK (-4.4)"."""
    parts: list[str] = []
    for name, gain in gains.items():
        unit = "" if parts else " points"
        parts.append(f"{name} ({tables.percent(gain['difference'], '+')}{unit})")
    return listed(parts)
