"""The warnings that change how a study's scores should be read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from allennlp_coverage.calibration.worth import FITTED_ROWS
from allennlp_coverage.common import notices
from allennlp_coverage.study.planning.folder import StudyFolder
from allennlp_coverage.study.planning.plan import Run, Study, Variant
from allennlp_coverage.study.planning.tasks import CALIBRATED, NLI
from allennlp_coverage.study.scoring.predictions import is_first_format
from allennlp_coverage.study.scoring.set_scores import SetScores
from allennlp_coverage.training.run_folder import WARNINGS, read_json


def study_warnings(
    study: Study,
    folder: StudyFolder,
    runs: Mapping[str, Sequence[Run]],
    scores: Mapping[str, Mapping[str, SetScores]],
) -> list[str]:
    """Those of this command and of the scored runs. One that only some runs gave names them."""
    whose: dict[str, list[str]] = defaultdict(list)
    count = 0
    for variant in study.variants:
        own = runs[variant.name]
        for index, label in enumerate(
            [run.label for run in own] or [variant.name] * bool(variant.given)
        ):
            count += 1
            stored = read_json(folder.files(own[index]).folder / WARNINGS) if own else None
            for text in (*(stored or []), *_of_answers(study, scores[variant.name], index)):
                whose[text].append(label)
    general = {*notices.so_far(), *(text for text in whose if len(whose[text]) == count)}
    named = [f"{'; '.join(whose[text])}: {text}" for text in whose if text not in general]
    for variant in study.variants:
        named += _of_gaps(study, folder, variant, runs[variant.name], scores[variant.name])
    if CALIBRATED in study.metrics:
        for each in study.sets:
            if len(each.examples) < (fewest := 2 * FITTED_ROWS):
                named.append(f"{each.name} has under {fewest} rows, so no calibrated accuracy.")
    return [*sorted(general), *named]


def _of_answers(study: Study, scores: Mapping[str, SetScores], index: int) -> Iterator[str]:
    for each in study.sets:
        if each.task is NLI and each.name in scores:
            answers, golds = set(scores[each.name].answers[index]), set(each.golds)
            if each is study.dev and len(answers) == 1 < len(golds):
                yield f"The model gives one answer to every row of {each.name}."
            if each.two_way:
                yield f"In {each.name}, neutral and contradiction count as one class."


def _of_gaps(
    study: Study,
    folder: StudyFolder,
    variant: Variant,
    runs: Sequence[Run],
    scores: Mapping[str, SetScores],
) -> Iterator[str]:
    if variant.is_grid and not runs:
        yield f"{variant.name}: no cell has {study.select_by} on {study.dev.name} for every seed."
    if study.task is not NLI or all(each.has_probabilities for each in scores.values()):
        return
    old = [
        run.label
        for run in runs
        if any(is_first_format(folder.predictions(run, each), each) for each in study.sets)
    ]
    cause = (
        f"an earlier release kept no probabilities, and the archive of {'; '.join(old)} is gone or "
        "cannot be used"
        if old
        else "it gives no probabilities by label"
    )
    lacking = ", ".join(name for name, each in scores.items() if not each.has_probabilities)
    yield f"{variant.name} has no AUC on {lacking}: {cause}."
