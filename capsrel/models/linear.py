"""Numeracy-600K's baseline: logistic regression on the counts of the commonest words."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from capsrel.features.batches import Batch
from capsrel.features.encoded import Encoded
from capsrel.features.vocabulary import RESERVED
from capsrel.models.base import Model, ModelConfig

_NEVER = -1e4  # the logit of a class that training lacks


class BagOfWords(Model):
    """scikit-learn fits it; it is kept and run as a linear layer."""

    Config = ModelConfig
    training_defaults: ClassVar[dict[str, Any]] = {"vocabulary_size": 1_000, "epochs": 1}

    def __init__(self, config: ModelConfig, words: int, classes: int) -> None:
        super().__init__(config, words, classes)
        self.linear = nn.Linear(words, classes)

    def forward(self, batch: Batch) -> Tensor:
        rows = F.embedding(batch.words, self.linear.weight.T)
        return (rows * (batch.words >= len(RESERVED))[..., None]).sum(1) + self.linear.bias

    @torch.no_grad()
    def fit(self, examples: Encoded) -> float:
        """Returns the mean loss."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression

        words = examples.tokens[:, 0]
        rows = np.repeat(np.arange(len(examples), dtype=words.dtype), examples.lengths)
        shape = len(examples), self.linear.in_features
        counts = csr_array(((words >= len(RESERVED)) * 1.0, (rows, words)), shape)

        present = np.unique(examples.targets)
        self.linear.weight.zero_()
        self.linear.bias.fill_(_NEVER)[present] = 0
        if len(present) > 1:
            fitted = LogisticRegression(max_iter=2_000).fit(counts, examples.targets)
            scored = present[-len(fitted.coef_) :]  # of two classes, only the second has weights
            self.linear.weight[scored] = torch.from_numpy(fitted.coef_).float()
            self.linear.bias[scored] = torch.from_numpy(fitted.intercept_).float()
        scores = torch.from_numpy(counts @ self.linear.weight.numpy().T) + self.linear.bias
        return self.losses(scores, torch.from_numpy(examples.targets)).mean().item()
