"""The evaluator that our configs choose for `allennlp evaluate`."""

from os import PathLike
from typing import Any, Optional, Union

from allennlp.common import JsonDict
from allennlp.common.util import dump_metrics
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator, SimpleEvaluator
from allennlp.models import Model
from overrides import override

from allennlp_coverage.common.predictions import Losses, mean_loss
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.predictors.rows import noting_losses
from allennlp_coverage.scoring.metrics import warn_of_one_answer


@Evaluator.register("per_example")
class PerExampleEvaluator(SimpleEvaluator):
    """
    Averages the loss over examples, and logs the metrics even without an output file.

    The stock evaluator averages over batches, so its loss changes with the batch size. This one
    weighs each batch by the `batch_size` in the model's output, where there is one: the number of
    terms in its loss. If the whole file has no terms, there is no `loss`. The parameters are those
    of the stock evaluator.
    """

    @override(check_signature=False)
    def __call__(
        self,
        model: Model,
        data_loader: DataLoader,
        batch_weight_key: Optional[str] = None,
        metrics_output_file: Union[str, "PathLike[str]", None] = None,
        predictions_output_file: Union[str, "PathLike[str]", None] = None,
    ) -> JsonDict:
        # The stock weighting divides by zero when the first batch has no weight.
        losses = Losses()
        with noting_losses(model, losses, batch_weight_key):
            metrics = super().__call__(
                model,
                data_loader,
                predictions_output_file=predictions_output_file,  # type: ignore[arg-type]
            )
        metrics.pop("loss", None)
        metrics |= mean_loss(losses) | left_out(data_loader)
        warn_of_one_answer(metrics, "The model")
        dump_metrics(str(metrics_output_file) if metrics_output_file else None, metrics, log=True)
        return metrics


def left_out(loader: Any) -> dict[str, int]:
    """The metrics that count the rows which a reader of ours has kept from a loader."""
    reader = getattr(loader, "reader", None)
    return reader.left_out(loader.data_path) if isinstance(reader, RowReader) else {}
