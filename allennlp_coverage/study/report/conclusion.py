"""The two or three sentences that a report opens with, made from its figures."""

from collections.abc import Sequence
from statistics import fmean
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics, listed

# By set, a variant's difference from its baseline.
Gains = dict[str, JsonDict]


def conclusion(results: JsonDict) -> list[str]:
    """It goes by the first metric on the test sets, or on the development set if there is none."""
    metric = headline_metrics(results)[0]
    sets = [each for each in results["sets"] if each["role"] != "dev"] or results["sets"]
    compared = [
        (variant, gains)
        for variant in results["variants"]
        if (gains := _gains(variant, sets, metric))
    ]
    # A control is there to be beaten.
    compared = [each for each in compared if each[0].get("source") != "control"] or compared
    if not compared:
        return _without_baseline(results, sets, metric)

    variant, gains = max(compared, key=lambda each: _mean(each[1]))
    title = tables.metric_title(metric)
    # A name such as `none` would read as a word of the sentence.
    name, baseline = (f"\u201c{variant[key]}\u201d" for key in ("name", "baseline"))
    first = f"In {title}, {name} {_clear_differences(gains, baseline)}."
    if len(compared) > 1:
        first = (
            f"Of {len(compared)} variants with a baseline, {name} has the best mean difference in "
            f"{title}, and it {_clear_differences(gains, baseline)}."
        )
    of_auc = _gains(variant, sets, "auc")
    return [first, _unclear_differences(gains), *_caveats(results, gains, of_auc)]


def _gains(variant: JsonDict, sets: Sequence[JsonDict], metric: str) -> Gains:
    return {
        tables.set_title(each): gain
        for each in sets
        if (gain := tables.difference_of(variant, each["name"], metric))
    }


def _mean(gains: Gains) -> float:
    return fmean(gain["difference"] for gain in gains.values())


def _is_gain(gain: Optional[JsonDict]) -> bool:
    return gain is not None and (gain["low"] or 0) > 0


def _clear_differences(gains: Gains, baseline: str) -> str:
    better = {name: gain for name, gain in gains.items() if _is_gain(gain)}
    worse = {name: gain for name, gain in gains.items() if (gain["high"] or 0) < 0}
    if better and worse:
        return f"is better than {baseline} on {_sets(better)}, but worse on {_sets(worse)}"
    if better:
        return f"is better than {baseline} on {_sets(better)}"
    if worse:
        return f"is worse than {baseline} on {_sets(worse)}"
    return f"is not shown to be better or worse than {baseline}"


def _unclear_differences(gains: Gains) -> str:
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


def _caveats(results: JsonDict, gains: Gains, of_auc: Gains) -> list[str]:
    """One sentence, or none."""
    marks = {name: tables.marks_of(gain) for name, gain in gains.items()}
    causes = []
    if results["failures"]:
        causes.append("some runs failed")
    if collapsed := [name for name in marks if tables.COLLAPSED in marks[name]]:
        causes.append(f"a run gives one answer to every row of {listed(collapsed)}")
    if moved := [
        name for name in of_auc if _is_gain(gains.get(name)) and not _is_gain(of_auc[name])
    ]:
        causes.append(f"the gain on {listed(moved)} is not clear in AUC")
    if any("†" in each for each in marks.values()):
        causes.append("the intervals leave out how much training again would change the scores")
    return [f"Take this with care, since {listed(causes)}."] if causes else []


def _without_baseline(results: JsonDict, sets: Sequence[JsonDict], metric: str) -> list[str]:
    title, highest = tables.metric_title(metric), []
    for each in sets:
        means = {
            variant["name"]: score["mean"]
            for variant in results["variants"]
            if (score := tables.score_of(variant, each["name"], metric))
        }
        if means:
            best = max(means.values())
            names = listed([name for name in means if means[name] == best])
            highest.append(f"{tables.percent(best)} on {tables.set_title(each)} ({names})")
    first = f"The highest {title} is {listed(highest)}." if highest else f"No run has any {title}."
    return [first, "Nothing is compared with a baseline, so no variant is shown to be better."]


def _sets(gains: Gains) -> str:
    """Each with its difference."""
    points = {name: tables.percent(gain["difference"], "+") for name, gain in gains.items()}
    first, *others = points
    return listed([f"{first} ({points[first]} points)", *(f"{n} ({points[n]})" for n in others)])
