"""What `allennlp_coverage.load` returns."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

import numpy
from more_itertools import chunked, flatten

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_batch_size
from allennlp_coverage.common.predictions import (
    DEFAULT_EVIDENCE,
    DEFAULT_MISS_RATE,
    Losses,
    Prediction,
    answer_of,
    mean_loss,
)
from allennlp_coverage.rows.row_source import Row, RowSource, as_part
from allennlp_coverage.rows.schema import Options
from allennlp_coverage.rows.splits import TEST, VALIDATION
from allennlp_coverage.runtime.backend import Backend
from allennlp_coverage.runtime.checkers import pair_head
from allennlp_coverage.scoring.metrics import warn_of_one_answer
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.tables.given_rows import Data
from allennlp_coverage.text.batching import ROWS_AT_ONCE

if TYPE_CHECKING:
    from allennlp_coverage.checking.checker import Checker
    from allennlp_coverage.checking.output.keys import CheckedClaim
    from allennlp_coverage.checking.output.notebook import ShownText, ShownTexts
    from allennlp_coverage.checking.output.results import CheckedText
    from allennlp_coverage.checking.scorers.scorer import Scorer
    from allennlp_coverage.explain.explanation import Explanation


class Model:
    """
    A model or a checker that is ready to use.

    Texts are given by name, since the two tasks order them differently: `premise` and `hypothesis`,
    or `passage` and `question`. Predictions have the keys of `allennlp predict`.

    # Parameters

    backend : what answers pairs or questions. A trained checker's is the base that it adapts.
    name : what messages and pages call the model.
    expectation : what `calibrate` has printed, if the model comes from there.
    head : a checker's head.
    scorer : a trained checker's scorer.
    """

    def __init__(
        self,
        backend: Backend,
        name: str,
        expectation: object = None,
        head: Optional[Head] = None,
        scorer: Optional["Scorer"] = None,
    ) -> None:
        self.backend, self.name, self.expectation, self.head = backend, name, expectation, head
        self.labels, self._scorer = list(backend.labels), scorer
        language = head.language if head and head.language else backend.language
        # English is what a file states when nobody has chosen, so each text's is then detected.
        self.language = None if language == "en" else language

    @cached_property
    def _unlabelled(self) -> RowSource:
        return self.backend.source.for_prediction()

    def predict(self, **texts: str) -> Prediction:
        """
        The prediction for one pair, or for one passage and question.

        `texts` are `premise` and `hypothesis`, or `passage` and `question`.
        """
        return self.backend.predict([self._unlabelled.parse(texts)])[0]

    def predict_many(
        self, rows: Data, batch_size: int = ROWS_AT_ONCE, reader: Optional[Options] = None
    ) -> Iterator[Prediction]:
        """
        The prediction for each row, in order.

        # Parameters

        rows : a file, a list of files, a DataFrame, a Dataset or some dicts. They need no labels.
        batch_size : how many rows are answered at a time.
        reader : options that describe the rows, such as `columns`.
        """
        check_batch_size(batch_size)
        found = self._unlabelled.with_options(reader).rows(rows)
        return flatten(map(self.backend.predict, chunked(found, batch_size)))

    def answer(self, rows: Iterable[Row], losses: Optional[Losses] = None) -> Answers:
        """
        The answers to `rows` that have been read, with probabilities if each of them has some.

        If `losses` is given, the rows' losses are added to it.
        """
        given, chances = [], []
        for batch in chunked(rows, ROWS_AT_ONCE):
            for found in self.backend.predict(batch, losses):
                given.append(answer_of(found))
                chances.append(found.get("probabilities", {}))
        if not all(chances):
            return Answers(given)
        labels = list(dict.fromkeys(flatten(chances)))
        table = numpy.array([[row.get(label, 0) for label in labels] for row in chances])
        return Answers(given, labels, table)

    def evaluate(self, rows: Data, reader: Optional[Options] = None) -> dict[str, float]:
        """
        The metrics of `allennlp evaluate`. Its warnings are printed.

        # Parameters

        rows : labelled rows, in any form that `predict_many` takes.
        reader : options that describe the rows, such as `numeric_labels`.
        """
        if self.head is not None:
            raise InputError(f"{self.name} is a checker. The command `check` scores its tables.")
        metrics, losses = self.backend.metrics(), Losses()
        with notices.repeated(), as_part(rows, TEST) as part:
            labelled: Iterator[Any] = self.backend.source.with_options(reader).read(part)
            for batch in chunked(labelled, ROWS_AT_ONCE):
                given, _, chances = self.answer(batch, losses)
                if self.labels:
                    golds, groups = [row.label for row in batch], [row.groups for row in batch]
                    metrics(given, golds, groups, chances, [row.listed for row in batch])
                else:
                    metrics(given, [row.golds for row in batch])
            scores = metrics.get_metric(reset=True)
            warn_of_one_answer(scores, "The model")
        return scores | mean_loss(losses) | (part.left_out or {})

    @cached_property
    def checker(self) -> "Checker":
        return self.checker_for(self.language)

    def checker_for(self, language: Optional[str]) -> "Checker":
        """The checker for texts of one language, or with None for texts of any that it reads."""
        from allennlp_coverage.checking.checker import Checker  # Prediction needs none of it.
        from allennlp_coverage.checking.languages import languages_read_by
        from allennlp_coverage.checking.scorers.pairs import PairScorer

        readable = languages_read_by(self.head.model if self.head else self.name)
        if self._scorer is not None and self.head is not None:
            return Checker(self._scorer, self.head, language, readable)
        scorer = PairScorer(self.backend)
        if self.head is None and language in (None, "en"):
            scorer.reader.warn_if_weak(self.name)
        return Checker(scorer, self.head or pair_head(), language, readable)

    def check(
        self,
        *,
        source: object,
        text: str,
        question: Optional[str] = None,
        evidence: Union[int, str] = DEFAULT_EVIDENCE,
        threshold: Optional[float] = None,
    ) -> "ShownText":
        """
        Whether the `source`, which may be a list of them, supports each claim of a text.

        The parameters are those of `allennlp_coverage.check`.
        """
        row = {"source": source, "text": text, "question": question}
        (checked,) = self.check_many([row], evidence, threshold)
        if "error" in checked:
            raise InputError(checked["error"])
        checked.document = checked.document._replace(where="The text")
        return checked

    def check_many(
        self,
        rows: Data,
        evidence: Union[int, str] = DEFAULT_EVIDENCE,
        threshold: Optional[float] = None,
    ) -> "ShownTexts":
        """
        The result of `check` for each row. A row that cannot be checked gets an `error`.

        # Parameters

        rows : a table or some dicts, each with a `source`, a `text` and perhaps a `question`.
        evidence, threshold : as for `allennlp_coverage.check`.
        """
        from allennlp_coverage.checking.output.notebook import ShownTexts
        from allennlp_coverage.checking.reader import DocumentReader

        documents = DocumentReader(labelled=False).read(rows)
        bar = self.checker.threshold(threshold)
        return ShownTexts.of(self.checker(documents, evidence, threshold), self.name, bar)

    def check_stream(
        self,
        *,
        source: object,
        pieces: Iterable[Optional[str]],
        question: Optional[str] = None,
        evidence: Union[int, str] = DEFAULT_EVIDENCE,
        threshold: Optional[float] = None,
    ) -> Iterator[Union["CheckedClaim", "CheckedText"]]:
        """
        Checks a text that arrives in `pieces`. The other parameters are those of `check`.

        It yields each claim's result once its sentence is complete. Last it yields the result of
        `check`, which alone has the key `claims`.
        """
        from allennlp_coverage.checking.documents import unanswered
        from allennlp_coverage.checking.streaming import Stream

        return Stream(self.checker, unanswered(source, question), evidence, threshold).of(pieces)

    def explain(self, compare: Optional["Model"] = None, **texts: str) -> "Explanation":
        """
        One answer with its coverage. It shows itself in a notebook, and under `print`.

        # Parameters

        compare : a second model, whose answer is shown beside this one's.
        texts : as for `predict`.
        """
        return self.explain_many([texts], compare)

    def explain_many(
        self, rows: Data, compare: Optional["Model"] = None, limit: int = 20
    ) -> "Explanation":
        """
        The answers to several rows, with their coverage.

        # Parameters

        rows : as for `predict_many`.
        compare : a second model. The rows on which the two disagree come first.
        limit : the most rows to show.
        """
        from allennlp_coverage.explain.explanation import explain_rows

        models = [(each.name, each._original("explain")) for each in (self, compare) if each]
        return explain_rows(models, self._unlabelled.rows(rows), limit)

    def calibrate(
        self, rows: Data, reader: Optional[Options] = None, miss_rate: Optional[float] = None
    ) -> "Model":
        """
        A new model that is fitted to some labelled rows. It prints what to expect of that model.

        For pairs it fits a temperature and class biases, and for questions the probability below
        which the model gives no answer. For a checker it fits the head and the threshold.

        # Parameters

        rows : labelled rows, in any form that `predict_many` takes.
        reader : options that describe the rows, such as `numeric_labels`.
        miss_rate : the share of unsupported texts that may pass, by default 0.2. If it is given,
            any inference model is made into a checker.
        """
        if self.head is not None or miss_rate is not None:
            return self._calibrate_checker(rows, reader or {}, miss_rate)
        original = self._original("calibrate")
        with notices.repeated(), as_part(rows, VALIDATION) as part:
            labelled: Sequence[Any] = list(original.source.with_options(reader).read(part))
        if self.labels:
            golds = [row.label for row in labelled]
            backend, expectation = original.calibrated(self.answer(labelled), golds)
        else:
            backend, expectation = original.abstaining(labelled)
        print(encodable(str(expectation), sys.stdout))
        return Model(backend, f"{self.name}, calibrated", expectation)

    def _calibrate_checker(
        self, rows: Data, reader: Options, miss_rate: Optional[float]
    ) -> "Model":
        from allennlp_coverage.checking.calibration import calibrated
        from allennlp_coverage.checking.fitting import examples_of
        from allennlp_coverage.checking.reader import DocumentReader

        options = dict(reader)
        language = options.pop("language", self.language)
        checker = self.checker_for(language)
        wanted = DEFAULT_MISS_RATE if miss_rate is None else miss_rate
        with as_part(rows, VALIDATION) as part:
            documents = DocumentReader(**options, purpose=VALIDATION).read(part.paths)
            examples = examples_of(checker, documents)
            head, expectation = calibrated(checker.head, examples, wanted)
        if self.head is None:
            path = Path(self.name).expanduser()
            head = replace(head, model=str(path.resolve()) if path.exists() else self.name)
        print(expectation)
        head = replace(head, language=language or "")
        return Model(self.backend, f"{self.name}, calibrated", expectation, head, self._scorer)

    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        """Writes the model to `path` as an ordinary archive, or a checker as a `.json` file."""
        if self.head is None:
            return self._original("save").save(Path(path).expanduser())
        if not os.fspath(path).lower().endswith(".json"):
            raise InputError(f"A checker's file must end in .json, unlike {path}.")
        self.head.save(Path(path).expanduser())

    @property
    def model(self) -> Any:
        """The underlying `Model` of AllenNLP."""
        return self._original("model").model

    @property
    def predictor(self) -> Any:
        """The `Predictor` of AllenNLP for this model."""
        return self._original("predictor").predictor

    def _original(self, wanted: str) -> Any:
        """The backend that runs on torch. An export has none, so what is `wanted` is refused."""
        if not hasattr(self.backend, "archive"):
            raise InputError(
                f"{self.name} is exported. `{wanted}` needs the model that it was made from."
            )
        return self.backend
