import json
from pathlib import Path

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


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def records(folder, split):
    return json_lines(Path(folder, f"{split}.jsonl").read_text())
