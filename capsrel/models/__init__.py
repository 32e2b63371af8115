"""The models of each task, by name. The first is the task's default."""

from capsrel.errors import CapsrelError
from capsrel.models import comparison, magnitude, magnitude_capsules, transformer
from capsrel.models.base import Model
from capsrel.models.capsule import CapsuleNetwork
from capsrel.models.linear import BagOfWords, WordsAndEntities
from capsrel.models.value import ValueModel

MODELS: dict[str, dict[str, type[Model]]] = {
    "relation": {
        "capsule": CapsuleNetwork,
        "blstm": comparison.BLSTM,
        "att-blstm": comparison.AttentionBLSTM,
        "att-cnn": comparison.AttentionCNN,
        "att-capnet": comparison.AttentiveCapsules,
        "lr": WordsAndEntities,
        "transformer": transformer.Transformer,
    },
    "magnitude": {
        "bigru": magnitude.BiGRUClassifier,
        "lr": BagOfWords,
        "cnn": magnitude.CNNClassifier,
        "gru": magnitude.GRUClassifier,
        "crnn": magnitude.CRNNClassifier,
        "cnn-capsule": magnitude_capsules.CNNCapsule,
        "gru-capsule": magnitude_capsules.GRUCapsule,
        "bigru-capsule": magnitude_capsules.BiGRUCapsule,
        "transformer": transformer.NumeralTransformer,
        "value": ValueModel,
    },
    "exaggeration": {"bigru": magnitude.Detector},
}


def default_model(task: str) -> str:
    return next(iter(MODELS[task]))


def find_model(task: str, name: str) -> type[Model]:
    if name not in MODELS[task]:
        fits = next((other for other in MODELS if name in MODELS[other]), None)
        elsewhere = f" It is a {fits} model." if fits else ""
        raise CapsrelError(
            f"There is no {task} model {name!r}.{elsewhere} Choose from: {', '.join(MODELS[task])}."
        )
    return MODELS[task][name]
