"""The evaluator that our configs choose for `allennlp evaluate`."""

from typing import Any, Optional

from allennlp.common.util import dump_metrics
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator, SimpleEvaluator
from allennlp.models import Model
from overrides import override


@Evaluator.register("per_example")
class PerExampleEvaluator(SimpleEvaluator):
    """
    Averages the loss over examples, and logs the metrics even without an output file.

    The stock evaluator averages over batches, so its loss changes with the batch size. This one
    weighs each batch by the `batch_size` in the model's output.
    """

    @override(check_signature=False)
    def __call__(
        self,
        model: Model,
        data_loader: DataLoader,
        batch_weight_key: Optional[str] = None,
        metrics_output_file: Any = None,
        predictions_output_file: Any = None,
    ) -> dict[str, Any]:
        weight_key = batch_weight_key or "batch_size"
        metrics = super().__call__(
            model, data_loader, weight_key, predictions_output_file=predictions_output_file
        )
        dump_metrics(metrics_output_file and str(metrics_output_file), metrics, log=True)
        return metrics
