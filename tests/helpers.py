import json
from pathlib import Path

from capsrel.models import MODELS
from capsrel.readers import read_examples
from capsrel.readers.options import Reading

ROOT = Path(__file__).parent.parent
SENTENCE = "The <e1>storm</e1> caused the <e2>flood</e2>."

_QUICK = {"batch_size": 16, "learning_rate": 0.01, "patience": 50, "device": "cpu"}
_BIGRU = {"word_size": 16, "hidden_size": 16}
TINY_CAPSULE = {"word_size": 16, "hidden_size": 16, "heads": 2, "embedding_dropout": 0.1}
TINY = {
    "relation": {"settings": TINY_CAPSULE, **_QUICK},
    "magnitude": {"settings": _BIGRU, **_QUICK},
    "exaggeration": {"settings": _BIGRU, "task": "exaggeration", "factor": 0.5, **_QUICK},
}

VARIANTS = [(task, name, {}) for task, models in MODELS.items() for name in models] + [
    ("magnitude", "bigru", {"readout": "target", "numerals": "size"}),
    ("relation", "capsule", {"auxiliary": False, "heads": 1, "queries": 1}),
    ("relation", "capsule", {"auxiliary": False, "pooling": "max"}),
    ("relation", "capsule", {"auxiliary": False, "pooling": "none"}),
]


def tiny(task, name, **settings):
    """Options for `train` that make any model small and quick."""
    small = {"filters": 16, "primary_capsules": 4, "attention_size": 8} | TINY[task]["settings"]
    known = vars(MODELS[task][name].Config())
    if not known:
        return {"model": name, "device": "cpu"}
    settings = {key: value for key, value in small.items() if key in known} | settings
    return TINY[task] | {"model": name, "settings": settings, "epochs": 12}


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(content, name="input", **options):
    return list(read_examples(write(name, content), Reading(**options)))


def marked(example):
    """What the spans hold, and the label."""
    return *(example.text[start:end] for start, end in example.spans), example.label


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def records(folder, split):
    return json_lines(Path(folder, f"{split}.jsonl").read_text())
