"""What passes `--fail-under` and `assert_supported`. Neither passes where nothing was judged."""

from typing import Optional

from allennlp_coverage.checking.output.keys import NO_CLAIMS
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.checking.output.terminal import described


def failure_of_text(checked: CheckedText) -> Optional[str]:
    """Why a text does not pass, with its faulty claims and their evidence. None if it passes."""
    if checked["verdict"] == NO_CLAIMS:
        return f"{described(checked, checked['claims'])}\n  Nothing was judged, which is no pass."
    faulty = [claim for claim in checked["claims"] if checked.is_faulty(claim)]
    if faulty or "error" in checked:
        return described(checked, faulty)
    return None


def failure_of_table(summary: Summary, least_share: float) -> Optional[str]:
    """Why the texts together do not pass. None if at least `least_share` of their claims pass."""
    if not summary.judged_claims:
        return "Failed: no claim was judged."
    if summary.share_passed >= least_share:
        return None
    counts = {
        "claims that are not supported": summary.judged_claims - summary.supported_claims,
        "supported claims with a wrong citation": summary.supported_claims - summary.passed_claims,
        "skipped claims with a wrong citation": summary.miscited_skipped_claims,
        "texts without a judged claim": summary.unjudged_texts,
    }
    causes = "; ".join(f"{cause}: {count:,}" for cause, count in counts.items() if count)
    return (
        f"Failed: {summary.passed_claims:,} of {summary.gated_claims:,} pass, which is under "
        f"{least_share:g} ({causes})."
    )
