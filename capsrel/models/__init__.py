"""The models of each task, by name. The first is the task's default."""

from capsrel.errors import CapsrelError
from capsrel.models.base import Model
from capsrel.models.bigru import BiGRUClassifier, Detector
from capsrel.models.capsule import CapsuleNetwork

MODELS: dict[str, dict[str, type[Model]]] = {
    "relation": {"capsule": CapsuleNetwork},
    "magnitude": {"bigru": BiGRUClassifier},
    "exaggeration": {"bigru": Detector},
}


def default_model(task: str) -> str:
    return next(iter(MODELS[task]))


def find_model(task: str, name: str) -> type[Model]:
    if name not in MODELS[task]:
        raise CapsrelError(
            f"There is no {task} model {name!r}. Choose from: {', '.join(MODELS[task])}."
        )
    return MODELS[task][name]
