"""Time to the best dev score of OpenNRE's CNN, on the same splits and vectors."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np

import capsrel
from benchmarks.timing import Figures, Setup
from capsrel import files
from capsrel.checkpoint import open_checkpoint
from capsrel.data.prepared import SPLITS, open_prepared
from capsrel.features.vocabulary import RESERVED
from capsrel.records import Example
from capsrel.scoring import score_labels

THEIR_EPOCHS, OUR_MOST_EPOCHS = 30, 15


def opennre(setup: Setup, python: Path, vectors: str, bert: str) -> Figures:
    folder, data = setup.scratch / "opennre", open_prepared(setup.data)
    _write_their_files(setup, folder)
    script = Path(__file__).with_name("opennre_side.py")
    printed = subprocess.check_output([python, script, folder, str(THEIR_EPOCHS), bert])
    theirs = json.loads(printed.splitlines()[-1])
    gold, history = [str(example.label) for example in data.read("dev")], theirs.pop("history")
    scores = [score_labels(gold, [data.labels[i] for i in e["answers"]]).macro_f1 for e in history]
    best = int(np.argmax(scores))

    # Our clock covers all of `train`: reading the vector file, and reopening the run each epoch.
    options = {"output": setup.scratch / "ours", "device": setup.device.type, "vectors": vectors}
    started = time.perf_counter()
    for epoch in range(1, OUR_MOST_EPOCHS + 1):
        run = capsrel.train(setup.data, epochs=epoch, resume=epoch > 1, **options)  # type: ignore
        if run.history[-1]["dev_macro_f1"] >= scores[best]:
            break
    ours = time.perf_counter() - started
    return {
        "CNN, best dev F1": 100 * scores[best],
        "CNN, at epoch": best + 1,
        "CNN, s": history[best]["seconds"],
        "capsrel, dev F1": 100 * run.history[-1]["dev_macro_f1"],
        "capsrel, at epoch": epoch,
        "capsrel, s": ours,
        "ratio": ours / history[best]["seconds"],
    } | {f"{model} inference, sentences/s": rate for model, rate in theirs.items()}


def _write_their_files(setup: Setup, folder: Path) -> None:
    """The table holds the training words and those that dev and test look up, and no others.

    OpenNRE updates every row at every step, so rows that nothing reads would only slow it.
    """
    data = open_prepared(setup.data)
    vocabulary = open_checkpoint(setup.checkpoint).vocabulary()
    words = [*RESERVED, *vocabulary.words]
    used: set[int] = set()
    for split in SPLITS:
        lines = []
        for example in data.read(split):
            rows = vocabulary.ids(example.tokens or [])
            used.update(rows)
            lines.append(json.dumps(_their_record(example, [words[row] for row in rows])))
        files.write_lines(folder / f"{split}.txt", lines)
    rows = sorted(used)
    files.write_json(folder / "rel2id.json", {label: i for i, label in enumerate(data.labels)})
    files.write_json(folder / "word2id.json", {words[row]: i for i, row in enumerate(rows)})
    np.save(
        folder / "vectors.npy",
        open_checkpoint(setup.checkpoint).vectors()[rows].float(),
    )


def _their_record(example: Example, tokens: list[str]) -> dict[str, object]:
    head, tail = ([d.index(0), d.index(0) + d.count(0)] for d in example.positions or [])
    return {"token": tokens, "h": {"pos": head}, "t": {"pos": tail}, "relation": example.label}
