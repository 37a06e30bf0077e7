"""The evaluator that our configs choose for `allennlp evaluate`."""

from typing import Any, Optional

from allennlp.common.util import dump_metrics
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator, SimpleEvaluator
from allennlp.models import Model
from overrides import override

from allennlp_coverage.metrics.nli import warn_of_one_answer


@Evaluator.register("per_example")
class PerExampleEvaluator(SimpleEvaluator):
    """
    Averages the loss over examples, and logs the metrics even without an output file.

    The stock evaluator averages over batches, so its loss changes with the batch size. This one
    weighs each batch by the `batch_size` in the model's output, where there is one: the number of
    terms in its loss. If the whole file has none, there is no `loss`.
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
        # The stock weighting divides by zero when the first batch has no weight.
        total_loss = total_weight = 0.0

        def weigh(module: Model, inputs: Any, output: dict[str, Any]) -> None:
            nonlocal total_loss, total_weight
            if output.get("loss") is not None:
                weight = (
                    output[batch_weight_key] if batch_weight_key else output.get("batch_size", 1)
                )
                total_loss += float(weight) * float(output["loss"])
                total_weight += float(weight)

        with model.register_forward_hook(weigh):
            metrics = super().__call__(
                model, data_loader, predictions_output_file=predictions_output_file
            )
        metrics.pop("loss", None)
        if total_weight:
            metrics["loss"] = total_loss / total_weight
        warn_of_one_answer(metrics, "The model")
        dump_metrics(metrics_output_file and str(metrics_output_file), metrics, log=True)
        return metrics
