"""Whether answers given with 80% confidence are right 80% of the time."""

from dataclasses import dataclass

import numpy as np

BINS = 10


@dataclass(frozen=True)
class Calibration:
    """For each tenth of the confidence scale that holds an answer."""

    counts: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray

    @classmethod
    def of(cls, confidences: np.ndarray, hits: np.ndarray) -> "Calibration":
        bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
        counts = np.bincount(bins)
        used = counts > 0
        means = (np.bincount(bins, values)[used] / counts[used] for values in (confidences, hits))
        return cls(counts[used], *means)

    @property
    def expected_error(self) -> float:
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.counts))
