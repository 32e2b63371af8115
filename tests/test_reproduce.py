import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from helpers import records, tiny
from matplotlib.image import imread

import capsrel
from capsrel.checkpoint import open_checkpoint
from capsrel.models import MODELS, find_model
from capsrel.reproduction import TABLES, published
from capsrel.reproduction.relations import ABLATIONS
from capsrel.reproduction.table import Claim
from capsrel.scoring.bootstrap import Estimate


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the tables share their runs."""
    return tmp_path_factory.mktemp("reproduce")


@pytest.fixture(autouse=True)
def small_models(monkeypatch):
    for task, models in MODELS.items():
        for name, kind in models.items():
            if kind.reads == "words":
                small = kind.default_settings | tiny(task, name)["settings"]
                monkeypatch.setattr(kind, "default_settings", small)
    monkeypatch.setattr("capsrel.scoring.bootstrap.RESAMPLES", 50)


@pytest.fixture
def table(run, folder, relation_data, numeral_data):
    """Make a table, require that its three forms agree, and return its rows and findings."""

    def make(name):
        data = relation_data if name.startswith("relation") else numeral_data
        options = ["--data", data] * len(TABLES[name].corpora)
        options += ["--vectors", "none", "--epochs", 1, "--main-seeds", 2, "-o", folder]
        shown = run("reproduce", name, *options).stdout
        saved = json.loads((folder / f"{name}.json").read_text())
        assert "the paper's figures do not compare" in " ".join(shown.split())

        lines = (folder / f"{name}.md").read_text(encoding="utf-8").split("\n\n")[1].splitlines()
        for row, line in zip(saved["rows"], lines[2:], strict=True):
            for cell, written in zip(row.values(), line[2:-2].split(" | "), strict=True):
                if isinstance(number := value(cell), float):
                    assert written.startswith(f"{100 * number:.1f}")
                    assert f"{100 * number:.1f}" in shown
        pictures = [imread(path) for path in saved["files"] if path.endswith(".png")]
        assert len(pictures) == (name in ("numeracy-7", "numeracy-figure-1"))
        assert all(picture.std() > 0.05 for picture in pictures)
        return saved["rows"], saved["findings"]

    return make


def value(cell):
    return cell["value"] if isinstance(cell, dict) else cell


def runs_of(folder, task, model, **settings):
    """The checkpoints behind a row, found by what they are and not by the table's own names."""
    wanted = find_model(task, model).new_config(settings)
    found = map(open_checkpoint, sorted(folder.glob("runs/*")))
    return [c for c in found if (c.task, c.model) == (task, model) and c.config == wanted]


def mean_of(checkpoints, score):
    return pytest.approx(fmean(score(capsrel.evaluate(c.folder)) for c in checkpoints))


@pytest.mark.slow
def test_table_3_is_what_eval_gives_runs_that_were_trained_alike(table, folder):
    rows, claims = table("relation-3")
    runs = {row["model"]: runs_of(folder, "relation", row["model"]) for row in rows}
    for row in rows:
        assert value(row["f1"]) == mean_of(runs[row["model"]], lambda s: s.macro_f1_undirected)
        assert row["official"] == mean_of(runs[row["model"]], lambda s: s.macro_f1)
    *rivals, own = rows
    assert (own["model"], own["seeds"], own["paper_f1"]) == ("capsule", 2, 0.853)
    gains = [value(own["f1"]) - value(rival["f1"]) for rival in rivals]
    assert [value(claim["difference"]) for claim in claims] == pytest.approx(gains)
    assert len({replace(c.training, seed=0) for each in runs.values() for c in each}) == 1


@pytest.mark.slow
def test_table_4s_relations_average_to_table_3(table):
    by_relation, _ = table("relation-4")
    for row in table("relation-3")[0]:
        column = [value(cells[row["model"].replace("-", "_")]) for cells in by_relation]
        assert fmean(column) == pytest.approx(value(row["f1"]))


@pytest.mark.slow
def test_each_row_of_table_5_comes_from_its_own_ablation(table, folder):
    rows, claims = table("relation-5")
    for row, cuts in zip(rows, ABLATIONS.values(), strict=True):
        runs = runs_of(folder, "relation", "capsule", **cuts)
        assert value(row["f1"]) == mean_of(runs, lambda s: s.macro_f1_undirected)
    gain = value(rows[0]["f1"]) - value(rows[1]["f1"])
    assert value(claims[0]["difference"]) == pytest.approx(gain)


def test_table_6_is_what_explain_finds(table, folder):
    *_, total = table("relation-6")[0]
    found = capsrel.explain_data(runs_of(folder, "relation", "capsule")[0].folder).total
    assert (total["words"], total["either_entity"]) == (", ".join(found.words), found.either_entity)


@pytest.mark.slow
def test_the_eight_models_tables_are_what_eval_gives(table, folder):
    tables = (table(name)[0] for name in ("numeracy-4", "numeracy-9", "numeracy-figure-1"))
    for comments, titles, recalls in zip(*tables, strict=False):
        [run] = runs_of(folder, "magnitude", comments["model"])
        scores = capsrel.evaluate(run.folder)
        assert value(comments["micro_f1"]) == value(titles["micro_f1"]) == scores.micro_f1
        assert comments["paper_micro"] != titles["paper_micro"]
        assert all(recalls[name] == row.recall for name, row in scores.per_class.items())
    [bigru] = runs_of(folder, "magnitude", "bigru")
    for row in table("numeracy-10")[0]:  # both of whose sources are one data set here
        assert value(row["macro_f1"]) == capsrel.evaluate(bigru.folder).macro_f1


def test_the_words_of_an_error_are_counted_in_the_training_split(table, numeral_data):
    [adds] = (row for row in table("numeracy-6")[0] if row["word"] == "adds")
    labels = [row["label"] for row in records(numeral_data, "train")]
    assert [adds[str(label)] for label in range(8)] == [*map(labels.count, range(8))]


@pytest.mark.slow
def test_table_7_scores_each_factors_own_detector(table, folder, monkeypatch):
    factors = {factor: published.EXAGGERATION[factor] for factor in (0.1, 0.9)}
    monkeypatch.setattr(published, "EXAGGERATION", factors)
    rows, _ = table("numeracy-7")
    detectors = runs_of(folder, "exaggeration", "bigru")
    scores = {
        (c.distortion.protocol, f"±{c.distortion.factor:.0%}"): capsrel.evaluate(c.folder).macro_f1
        for c in detectors
    }
    assert {(r["protocol"], r["factor"]): value(r["detector"]) for r in rows} == scores


def test_without_spacy_the_packaged_vectors_are_offered_and_get_no_wordnet(
    run, relation_data, monkeypatch
):
    monkeypatch.setattr("capsrel.reproduction.find_spec", lambda name: None)
    monkeypatch.setattr(MODELS["relation"]["capsule"], "default_settings", {"hidden_size": 8})
    command = "reproduce", "relation-6", "--data", relation_data, "--epochs", 1
    assert "--vectors builtin:relation" in run(*command, status=2).stderr
    run(*command, "--vectors", "builtin:relation")
    [trained] = map(open_checkpoint, Path("capsrel-runs/reproduce/runs").iterdir())
    assert trained.vectors().size(1) == trained.config.word_size


def test_a_run_is_reused_resumed_or_new_as_its_settings_demand(run, relation_data):
    command = "reproduce", "relation-6", "--data", relation_data, "--vectors", "none", "--epochs"
    assert "epoch  1/1" in run(*command, 1).stderr
    assert "Training" not in run(*command, 1).stderr
    [config] = Path("capsrel-runs/reproduce/runs").glob("*/checkpoint.json")
    replace(open_checkpoint(config.parent), finished=False).save()
    assert "after epoch 1" in run(*command, 1).stderr
    assert "epoch  1/2" in run(*command, 2).stderr


def test_a_short_trial_is_noted_once_without_the_advice_of_train(run, relation_data, monkeypatch):
    monkeypatch.setattr("capsrel.training.finalize.was_still_improving", lambda checkpoint: True)
    command = "--data", relation_data, "--vectors", "none", "--epochs", 1
    assert "Warning" in run("train", *command).stderr
    result = run("reproduce", "relation-6", *command)
    assert "Warning" not in result.stderr and "limited to 1 epochs" in result.stdout


@pytest.mark.parametrize("name", ["numeracy-3", "numeracy-8"])
def test_class_shares_count_every_split(numeral_data, name):
    rows = capsrel.reproduce(name, numeral_data.parent / "lines.txt").to_json()["rows"]
    labels = [r["label"] for s in ("train", "dev", "test") for r in records(numeral_data, s)]
    assert [row["numerals"] for row in rows] == [labels.count(label) for label in range(8)]


@pytest.mark.parametrize(
    ("resampled", "verdict"),
    [([1, 2], "holds"), ([-1, 2], "within the noise"), ([-2, -1], "contradicted")],
)
def test_verdicts(resampled, verdict):
    assert Claim("a beats b", Estimate(0.0, resampled)).verdict == verdict


def test_help_and_errors_name_the_tables(run):
    assert "relation-3, relation-4" in run("reproduce", "table-3", status=2).stderr
    assert "bring yours" in run("reproduce", "numeracy-4", status=2).stderr
