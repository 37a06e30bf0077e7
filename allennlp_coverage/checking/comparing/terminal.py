"""A comparison as lines of plain text."""

from collections.abc import Iterator, Mapping

from allennlp_coverage.checking.comparing.comparison import Change, Comparison
from allennlp_coverage.checking.output.keys import ERROR, NO_CLAIMS, SUPPORTED, UNSUPPORTED
from allennlp_coverage.common.display import visible

_WORDS = {
    SUPPORTED: "supported",
    UNSUPPORTED: "unsupported",
    NO_CLAIMS: "refusal or no claim",
    ERROR: "error",
}
_MOST_WORSE = 20


def described(comparison: Comparison) -> str:
    """The comparison as the command `compare` prints it."""
    return "\n".join(map(visible, _lines(comparison)))


def conclusion(change: Change) -> str:
    """What the change in supported answers shows, in one sentence."""
    if change.low is None:
        return "The questions are too few to tell."
    if change.is_clear_loss:
        return "The loss in supported answers is clear."
    if change.is_clear_gain:
        return "The gain in supported answers is clear."
    return "No change in supported answers is shown: the interval includes zero."


def _lines(comparison: Comparison) -> Iterator[str]:
    supported = comparison.changes[SUPPORTED]
    yield f"Paired answers: {supported.answers:,}, by {comparison.key}. {conclusion(supported)}"
    if comparison.only_before or comparison.only_after:
        yield (
            f"Left out for lack of a partner: {comparison.only_before:,} before, "
            f"{comparison.only_after:,} after."
        )
    by_verdict = {_WORDS[verdict]: change for verdict, change in comparison.changes.items()}
    yield from _table("Per cent", by_verdict)
    for column, groups in comparison.groups.items():
        yield from _table(f"Supported, by {column}", groups)

    yield ""
    yield f"Answers that were supported and are not now: {len(comparison.worse):,}."
    for _, answer in comparison.worse[:_MOST_WORSE]:
        yield f"  {answer.columns[comparison.key]}: {_WORDS[answer.verdict]}"
        yield from (f"    {' '.join(claim.split())}" for claim in answer.failing)
    if len(comparison.worse) > _MOST_WORSE:
        yield "  --summary-file gets the others too."


def _table(title: str, changes: Mapping[str, Change]) -> Iterator[str]:
    width = max(map(len, [title, *changes]))
    yield ""
    yield f"{title:{width}}  Answers  Before   After  Change  95% interval"
    for name, (answers, before, after, change, low, high) in changes.items():
        interval = "" if low is None or high is None else f"[{100 * low:+.1f}, {100 * high:+.1f}]"
        shares = f"{100 * before:6.1f}  {100 * after:6.1f}  {100 * change:+6.1f}"
        yield f"{name:{width}}  {answers:7,}  {shares}  {interval}".rstrip()
