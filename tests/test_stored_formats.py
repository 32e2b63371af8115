"""Whatever a release wrote must open in every later one. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import capsrel
from capsrel import CapsrelError, checkpoint
from capsrel.data import prepared

FIXTURES = ROOT / "tests" / "fixtures"
CHECKPOINTS = sorted(FIXTURES.glob("format-*/*-model"))


def test_the_current_versions_have_fixtures():
    assert (FIXTURES / f"format-{checkpoint.FORMAT_VERSION}" / "relation-model").is_dir()
    assert (FIXTURES / f"format-{prepared.FORMAT_VERSION}" / "relation-data").is_dir()


@pytest.mark.parametrize("folder", CHECKPOINTS, ids=lambda path: "/".join(path.parts[-2:]))
def test_old_checkpoints_predict_as_they_did_and_resume(folder):
    expected = json.loads((folder.parent / "predictions.json").read_text())[folder.name]
    [prediction, *_] = capsrel.load(folder, device="cpu").predict(expected["text"])
    assert prediction.label == expected["label"]
    assert prediction.confidence == pytest.approx(expected["confidence"], abs=1e-5)

    copy = shutil.copytree(folder.parent, Path("copy")) / folder.name
    assert len(capsrel.train(output=copy, resume=True, epochs=3).history) == 3
    assert capsrel.evaluate(copy).examples


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda content: content[:-9], "missing or damaged"),
        ("vocabulary.json", lambda content: b'["one"]', "does not fit"),
        ("checkpoint.json", lambda content: content[:-9], "missing or damaged"),
        ("checkpoint.json", lambda c: c.replace(b'_version": 1', b'_version": 99'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(trained, name, damage, message):
    path = shutil.copytree(trained["relation"], Path("copy")) / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CapsrelError, match=message):
        capsrel.load("copy")
