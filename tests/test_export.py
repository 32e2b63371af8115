import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SENTENCE, json_lines, write

import capsrel
from capsrel import CapsrelError
from capsrel.checkpoint import open_checkpoint

pytest.importorskip("onnxscript", reason="needs the onnx extra")


@pytest.mark.parametrize(
    ("task", "precision", "tolerance"),
    [("relation", "int8", 0.05), ("magnitude", "int8", 0.05), ("exaggeration", "float32", 1e-4)],
)
def test_an_export_predicts_as_its_checkpoint_does(run, trained, task, precision, tolerance):
    run("export", "--checkpoint", trained[task], "--precision", precision, "-o", "out")
    assert str(ROOT).encode() not in Path("out/model.onnx").read_bytes()
    data = open_checkpoint(trained[task]).data_folder / "test.jsonl"
    theirs, ours = (
        json_lines(run("predict", "--checkpoint", folder, data, "--json").stdout)
        for folder in (trained[task], "out")
    )
    assert [row["id"] for row in ours] == [row["id"] for row in theirs]
    expected = [row["confidence"] for row in theirs]
    assert [row["confidence"] for row in ours] == pytest.approx(expected, abs=tolerance)
    assert "already exists" in run("export", "-o", "out", status=2).stderr


def test_every_model_exports(checkpoint):
    if checkpoint.model == "transformer":
        with pytest.raises(CapsrelError, match="export the student"):
            capsrel.export(checkpoint.folder)
        return
    exported = capsrel.load(capsrel.export(checkpoint.folder))
    data = checkpoint.data_folder / "test.jsonl"
    expected = [row.confidence for row in capsrel.load(checkpoint.folder).predict_file(data)]
    confidences = [row.confidence for row in exported.predict_file(data)]
    assert confidences == pytest.approx(expected, abs=1e-4)


def test_int8_is_refused_where_it_would_change_nothing(numeral_data):
    with pytest.raises(CapsrelError, match="lr has no GRU"):
        capsrel.export(capsrel.train(numeral_data, model="lr"), precision="int8")


def test_a_wrong_graph_is_not_saved(trained, monkeypatch):
    monkeypatch.setattr("capsrel.exporting.recurrent._Sides.unbind", lambda sides: sides[::-1])
    with pytest.raises(CapsrelError, match="differs from PyTorch"):
        capsrel.export(trained["magnitude"], output="out")
    assert not Path("out").exists()


def test_the_example_runs_an_export_without_torch(trained):
    folder = capsrel.export(trained["relation"]).folder
    script = ROOT / "examples" / "without_torch.py"
    write("blocked/torch.py", "raise ImportError('no torch here')")
    env = os.environ | {"PYTHONPATH": "blocked"}
    command = [sys.executable, script, folder, SENTENCE]
    assert subprocess.check_output(command, text=True, env=env).startswith("Cause-Effect(e1,e2)")


def test_exports_and_checkpoints_never_share_a_folder(trained, relation_data):
    with pytest.raises(CapsrelError, match="holds a checkpoint"):
        capsrel.export(trained["relation"], output=trained["relation"], force=True)
    write("out/export.json", "{}")
    with pytest.raises(CapsrelError, match="holds an export"):
        capsrel.train(relation_data, output="out", force=True)
