"""What AllenNLP Interpret needs of a predictor: labelled instances, and their words' gradients."""

from collections.abc import Mapping
from typing import ClassVar, Optional, cast

import numpy
import torch
from allennlp.common import JsonDict
from allennlp.data import Batch, DatasetReader, Field, Instance
from allennlp.data.fields import IndexField, LabelField, MetadataField, TextField
from allennlp.models import Model
from allennlp.nn.util import find_text_field_embedder, move_to_device
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.fields import words_of
from allennlp_coverage.data.mqan_readers import MqanReader
from allennlp_coverage.data.mqan_wording import WordIdsField
from allennlp_coverage.data.readers import metadata_of
from allennlp_coverage.text.words import token_offsets


class GradientPredictor(Predictor):
    """
    A predictor that gives AllenNLP Interpret the gradients of the user's words.

    Its labelled instances have the user's two texts as their fields, whatever the model. Their
    gradients are numbered as for the stock models: `grad_input_1` is the hypothesis or the
    passage, and `grad_input_2` the premise or the question.
    """

    # The names of the texts that coverage takes as the premise and as the hypothesis.
    text_names: ClassVar[tuple[str, str]]
    # The same two, in the order that the stock model embeds them.
    stock_order: ClassVar[tuple[str, str]]
    # The model's output that holds its answer.
    answer_key: ClassVar[str]

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        super().__init__(model, dataset_reader, frozen)
        # Interpret hooks into this layer to read the word vectors, and to change them.
        self._tap = torch.nn.Identity()

    @override
    def get_interpretable_layer(self) -> torch.nn.Module:
        """A layer that each text's word vectors pass through, without MQAN's template."""
        return self._tap

    @override
    def get_interpretable_text_field_embedder(self) -> torch.nn.Module:
        """The same layer. Interpret would search the real embedder for word pieces to pool."""
        return self._tap

    @override(check_signature=False)
    def predictions_to_labeled_instances(
        self, instance: Instance, outputs: JsonDict
    ) -> list[Instance]:
        """An instance of the two texts that has the model's own answer as its gold."""
        metadata = dict(metadata_of(instance))
        is_worded_for_mqan = "word_ids" in instance.fields
        fields: dict[str, Field] = {}
        for name in self.text_names:
            if name in instance.fields and not is_worded_for_mqan:
                fields[name] = instance[name].duplicate()
            else:
                reader = cast(MqanReader, self._dataset_reader)
                fields[name] = reader.field_of(metadata[f"{name}_tokens"])
        if "best_span" in outputs:
            passage = cast(TextField, fields["passage"])
            start, end = outputs["best_span"]
            fields["span_start"] = IndexField(int(start), passage)
            fields["span_end"] = IndexField(int(end), passage)
        else:
            fields["label"] = LabelField(outputs[self.answer_key])
        return [Instance(fields | {"metadata": MetadataField(metadata)})]

    @override(check_signature=False)
    def get_gradients(self, instances: list[Instance]) -> tuple[dict[str, numpy.ndarray], JsonDict]:
        """The loss's gradients for the word vectors of both texts, and the model's outputs."""
        if not getattr(self._model, "has_word_gradients", True):
            raise InputError(
                f"A {type(self._model).__name__} reads no vector for each word, so AllenNLP "
                "Interpret cannot be used with it."
            )
        batch = Batch([self._for_model(each) for each in instances])
        for instance in batch.instances:
            self._dataset_reader.apply_token_indexers(instance)
        batch.index_instances(self._model.vocab)
        inputs = move_to_device(batch.as_tensor_dict(), self.cuda_device)
        embedder = find_text_field_embedder(self._model)

        # Both texts are embedded beforehand, so that the user's words can pass through the tap.
        places = self._places(batch.instances)
        tapped = []
        vectors_by_input = {}
        for name in self.stock_order:
            key, words = places[name]
            vectors = embedder(inputs[key]).detach()
            of_words = self._tap(vectors[:, words].clone()).detach().requires_grad_()
            tapped.append(of_words)
            parts = [vectors[:, : words.start], of_words, vectors[:, words.stop :]]
            vectors_by_input[id(inputs[key])] = torch.cat(parts, dim=1)

        def use_tapped_vectors(
            _embedder: object, arguments: tuple[object, ...], _output: object
        ) -> Optional[torch.Tensor]:
            """None leaves the embedder's output as it is, as for the words of MQAN's answer."""
            return vectors_by_input.get(id(arguments[0]))

        hook = embedder.register_forward_hook(use_tapped_vectors)
        # cuDNN has no backward pass outside training.
        with hook, torch.backends.cudnn.flags(enabled=False):
            outputs = self._model.make_output_human_readable(self._model(**inputs))
            gradients = torch.autograd.grad(outputs["loss"], tapped)
        # The stock predictor numbers the texts as the backward pass meets them.
        of_first, of_second = (gradient.cpu().numpy() for gradient in gradients)
        return {"grad_input_1": of_second, "grad_input_2": of_first}, outputs

    def _for_model(self, labelled: Instance) -> Instance:
        """
        The instance that the model reads for a labelled one.

        An attack changes the fields alone, so the metadata is brought up to date with them.
        """
        metadata, fields = metadata_of(labelled), dict(labelled.fields)
        for name in self.text_names:
            words = list(words_of(cast(TextField, fields[name])))
            if name == "passage" and words != metadata["passage_tokens"]:
                text = " ".join(words)
                metadata["original_passage"] = text
                metadata["token_offsets"] = token_offsets(words, text, "the passage")
            metadata[f"{name}_tokens"] = words
        if isinstance(self._dataset_reader, MqanReader):
            answer = str(cast(LabelField, fields["label"]).label)
            return self._dataset_reader.worded(metadata, answer)
        for name, field in fields.items():
            if isinstance(field, IndexField):
                passage = cast(TextField, fields["passage"])
                fields[name] = IndexField(min(field.sequence_index, len(passage) - 1), passage)
            else:
                fields[name] = field.duplicate()
        return Instance(fields)

    def _places(self, instances: list[Instance]) -> Mapping[str, tuple[str, slice]]:
        """Maps each text's name to the model's input that holds it, and its words' places there."""
        word_ids = instances[0].fields.get("word_ids")
        places = {}
        for name, mqan_key in zip(self.text_names, ("context", "question"), strict=True):
            longest = max(len(metadata_of(instance)[f"{name}_tokens"]) for instance in instances)
            if isinstance(word_ids, WordIdsField):
                start = word_ids.content[mqan_key].start
                places[name] = mqan_key, slice(start, start + longest)
            else:
                places[name] = name, slice(0, longest)
        return places
