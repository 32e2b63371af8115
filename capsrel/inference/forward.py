"""A model's confidences for many examples."""

import numpy as np
import torch

from capsrel.features.batches import Batch
from capsrel.features.encoded import Encoded, in_original_order
from capsrel.models.base import Model

CPU_BATCH_TOKENS = 1_536  # more would spill out of the cache
GPU_BATCH_TOKENS = 16_384


@torch.inference_mode()
def confidences(model: Model, encoded: Encoded) -> np.ndarray:
    """(examples, classes), in the examples' order, from a model in evaluation mode."""
    device = next(model.parameters()).device
    batches = encoded.sorted_batches(CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS)
    scores = torch.cat([model(Batch.of(encoded, rows).to(device)) for rows in batches])
    return in_original_order(model.confidences(scores).cpu().numpy(), batches)
