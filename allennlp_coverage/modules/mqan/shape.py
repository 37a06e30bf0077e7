"""The sizes that MQAN's blocks share."""

from dataclasses import dataclass

from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError


@dataclass(frozen=True)
class Shape(FromParams):
    """
    The defaults are those of McCann et al.

    # Parameters

    hidden_dim : the width of every layer; a BiLSTM has half of it in each direction.
    feedforward_dim : the inner width of a Transformer layer's feedforward block.
    num_heads : the attention heads of a Transformer layer.
    num_layers : the Transformer layers of each text's encoder, and of the decoder.
    dropout : the rate everywhere but in the coattention.
    coattention_dropout : the rate on the context that the coattention reads.
    """

    hidden_dim: int = 200
    feedforward_dim: int = 150
    num_heads: int = 3
    num_layers: int = 2
    dropout: float = 0.2
    coattention_dropout: float = 0.3

    def __post_init__(self) -> None:
        for name in ("hidden_dim", "feedforward_dim", "num_heads", "num_layers"):
            if getattr(self, name) < 1:
                raise ConfigurationError(f"{name} must be at least 1, not {getattr(self, name)}.")
        if self.hidden_dim % 2 or self.hidden_dim < self.num_heads:
            raise ConfigurationError(
                f"hidden_dim is {self.hidden_dim}, but must be even, for a BiLSTM's two "
                f"directions, and at least num_heads, which is {self.num_heads}."
            )
