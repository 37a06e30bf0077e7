"""What AllenNLP Interpret needs of a predictor: labelled instances, and their words' gradients."""

from collections.abc import Mapping
from typing import ClassVar, cast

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
    A labelled instance has the user's two texts as its fields, whatever the model. Their gradients
    are numbered as for the stock models: `grad_input_1` is the hypothesis or the passage, and
    `grad_input_2` the premise or the question.
    """

    # What plays the premise, and what the hypothesis.
    text_names: ClassVar[tuple[str, str]]
    # The same two, in the order that the stock model embeds them.
    stock_order: ClassVar[tuple[str, str]]
    # The model's output that holds its answer.
    answer_key: ClassVar[str]

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._tap = torch.nn.Identity()

    @override
    def get_interpretable_layer(self) -> torch.nn.Module:
        """Each text's word vectors pass through it, without MQAN's template."""
        return self._tap

    @override
    def get_interpretable_text_field_embedder(self) -> torch.nn.Module:
        """Interpret looks here for word pieces to pool, and these vectors are of whole words."""
        return self._tap

    @override(check_signature=False)
    def predictions_to_labeled_instances(
        self, instance: Instance, outputs: JsonDict
    ) -> list[Instance]:
        metadata, reader = dict(metadata_of(instance)), self._dataset_reader
        fields: dict[str, Field] = {}
        for name in self.text_names:
            if name in instance.fields and "word_ids" not in instance.fields:
                fields[name] = instance[name].duplicate()
            else:
                fields[name] = cast(MqanReader, reader).field_of(metadata[f"{name}_tokens"])
        if "best_span" in outputs:
            for name, index in zip(("span_start", "span_end"), outputs["best_span"], strict=True):
                fields[name] = IndexField(int(index), cast(TextField, fields["passage"]))
        else:
            fields["label"] = LabelField(outputs[self.answer_key])
        return [Instance(fields | {"metadata": MetadataField(metadata)})]

    @override(check_signature=False)
    def get_gradients(self, instances: list[Instance]) -> tuple[dict[str, numpy.ndarray], JsonDict]:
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

        places = self._places(batch.instances)
        tapped, replacements = [], {}
        for name in self.stock_order:
            key, words = places[name]
            vectors = embedder(inputs[key]).detach()
            tapped.append(self._tap(vectors[:, words].clone()).detach().requires_grad_())
            parts = [vectors[:, : words.start], tapped[-1], vectors[:, words.stop :]]
            replacements[id(inputs[key])] = torch.cat(parts, dim=1)

        hook = embedder.register_forward_hook(lambda _, given, __: replacements.get(id(given[0])))
        # cuDNN has no backward pass outside training.
        with hook, torch.backends.cudnn.flags(enabled=False):
            outputs = self._model.make_output_human_readable(self._model(**inputs))
            gradients = torch.autograd.grad(outputs["loss"], tapped)
        numbered = enumerate(reversed(gradients), start=1)
        return {f"grad_input_{n}": each.cpu().numpy() for n, each in numbered}, outputs

    def _for_model(self, labelled: Instance) -> Instance:
        """An attack changes the fields alone, so the metadata is brought up to date with them."""
        metadata, fields = metadata_of(labelled), dict(labelled.fields)
        for name in self.text_names:
            words = list(words_of(cast(TextField, fields[name])))
            if name == "passage" and words != metadata["passage_tokens"]:
                metadata["original_passage"] = text = " ".join(words)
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
        """For each text, the model's input that holds it, and where its words are in that."""
        places = {}
        for name, key in zip(self.text_names, ("context", "question"), strict=True):
            longest = max(len(metadata_of(each)[f"{name}_tokens"]) for each in instances)
            if isinstance(word_ids := instances[0].fields.get("word_ids"), WordIdsField):
                start = word_ids.content[key].start
                places[name] = key, slice(start, start + longest)
            else:
                places[name] = name, slice(0, longest)
        return places
