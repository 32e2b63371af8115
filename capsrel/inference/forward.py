"""A model's confidences for many examples."""

import numpy as np
import torch

from capsrel.features.batches import Encoded
from capsrel.models.base import Model

BATCH_SIZE = 64


@torch.inference_mode()
def confidences(model: Model, encoded: Encoded) -> np.ndarray:
    """(examples, classes), in the examples' order, from a model in evaluation mode."""
    device = next(model.parameters()).device
    batches = encoded.sorted_batches(BATCH_SIZE)
    scores = torch.cat([model(encoded.batch(rows).to(device)) for rows in batches])
    return model.confidences(scores).cpu().numpy()[np.argsort(np.concatenate(batches))]
