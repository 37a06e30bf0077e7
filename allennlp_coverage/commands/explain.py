"""The command `explain`."""

from argparse import Namespace

from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.commands.parser import PAGE_SUFFIXES, PAIR_TEXTS, QUESTION_TEXTS
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.tables.given_rows import Data


@notices.repeated()
def explain(arguments: Namespace) -> None:
    """Runs `explain`, which shows a model's answers in the terminal or on a page."""
    rows = _rows(arguments)
    output = arguments.output_file
    if output is not None and (output.is_dir() or output.suffix.lower() not in PAGE_SUFFIXES):
        raise InputError(f"--output-file names a page, such as page.html, not {output}.")
    # Only a page that exists is checked, because the folder of a new one is made if need be.
    replaced = [output] if output and output.exists() else []

    device = arguments.cuda_device
    model = load_for_command(
        arguments.archive, arguments.overrides, device, reads=[arguments.input], writes=replaced
    )
    second_model = None
    if arguments.compare is not None:
        overrides = arguments.compare_overrides
        if overrides is None:
            overrides = arguments.overrides
        second_model = load_for_command(arguments.compare, overrides, device, writes=replaced)

    explanation = model.explain_many(rows, second_model, arguments.limit)
    if output is None:
        explanation.show()
    else:
        explanation.save(output)
        print(f"{explanation.view.summary} The page is {output}")


def _rows(arguments: Namespace) -> Data:
    """The file to explain, or the one row whose texts are on the command line."""
    texts = {
        name: getattr(arguments, name)
        for name in (*PAIR_TEXTS, *QUESTION_TEXTS)
        if getattr(arguments, name) is not None
    }
    if arguments.input is not None and not texts:
        return arguments.input
    if arguments.input is None and tuple(texts) in (PAIR_TEXTS, QUESTION_TEXTS):
        return [texts]
    raise InputError(
        "Give either a file, or --premise and --hypothesis, or --passage and --question."
    )
