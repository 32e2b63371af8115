import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SENTENCE, TINY, write

import capsrel
from capsrel import CapsrelError, CapsrelWarning
from capsrel.checkpoint import RESUME, WEIGHTS, open_checkpoint
from capsrel.example import Example
from capsrel.features.encoded import Encoded
from capsrel.features.featurizer import WordFeaturizer
from capsrel.features.vocabulary import Vocabulary
from capsrel.models.capsule import CapsuleConfig, CapsuleNetwork
from capsrel.text.analysis import analyse
from capsrel.text.markers import parse_markers
from capsrel.training import loop
from capsrel.training.learner import Learner
from capsrel.training.settings import DEFAULTS

RELATION = TINY["relation"]


def saved(result, name=WEIGHTS):
    return Path(result, name).read_bytes()


def test_a_seed_fixes_the_weights(relation_data):
    first, again, other = (
        saved(capsrel.train(relation_data, seed=seed, epochs=1, **RELATION)) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.slow
@pytest.mark.parametrize("task", TINY)
@pytest.mark.parametrize("steps_before_the_break", [3, 47])
def test_a_resumed_run_ends_as_an_unbroken_one(
    task, steps_before_the_break, relation_data, numeral_data, monkeypatch
):
    data = relation_data if task == "relation" else numeral_data
    options = TINY[task] | {"epochs": 2 if task == "exaggeration" else 6}
    unbroken = capsrel.train(data, **options)

    def step(self, *arguments, original=Learner.step):
        if self.steps == steps_before_the_break:
            raise KeyboardInterrupt
        return original(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "step", step)
        capsrel.train(data, **options)
    resumed = capsrel.train(resume=True, device="cpu")
    assert resumed.folder != unbroken.folder
    assert saved(resumed) == saved(unbroken)
    assert [r["loss"] for r in resumed.history] == [r["loss"] for r in unbroken.history]


def test_resuming_may_add_epochs_but_change_nothing_else(relation_data, numeral_data):
    capsrel.train(relation_data, epochs=1, **RELATION)
    assert len(capsrel.train(resume=True, epochs=2, **RELATION).history) == 2
    with pytest.raises(CapsrelError, match="seed was 0, and is now 3; heads was 2, and is now 4"):
        capsrel.train(resume=True, seed=3, settings={"heads": "4"})
    with pytest.raises(CapsrelError, match="data was"):
        capsrel.train(numeral_data, resume=True)


def test_a_resumed_run_remembers_where_its_data_has_moved(relation_data):
    capsrel.train(shutil.copytree(relation_data, "old"), epochs=1, **RELATION)
    Path("old").rename("new")
    capsrel.train("new", resume=True, epochs=2)
    assert capsrel.evaluate().examples == 20


def test_training_stops_when_dev_stops_improving(relation_data, monkeypatch, capsys):
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 0)
    result = capsrel.train(relation_data, epochs=40, progress=True, **RELATION | {"patience": 2})
    assert f"not improved since epoch {result.best_epoch}." in capsys.readouterr().err
    merits = [record["dev_micro_f1"] + record["dev_macro_f1"] for record in result.history]
    assert len(merits) == result.best_epoch + 2 < 40
    assert merits[result.best_epoch - 1] == max(merits)


def test_without_dev_the_last_epoch_is_kept():
    capsrel.preprocess(write("one.txt", f'1\t"{SENTENCE}"\ncauses\n'))
    with pytest.warns(CapsrelWarning, match="no dev examples"):
        assert capsrel.train(epochs=3, **RELATION).best_epoch == 3
    assert capsrel.load().predict(SENTENCE)[0].label == "causes"


def test_a_diverging_run_keeps_its_best_weights(relation_data, monkeypatch):
    result = capsrel.train(relation_data, epochs=1, **RELATION)
    before = saved(result), saved(result, RESUME)
    monkeypatch.setattr(CapsuleNetwork, "losses", lambda self, scores, _: scores * torch.nan)
    with pytest.raises(CapsrelError, match=r"loss became nan in epoch 2.* keeps epoch 1"):
        capsrel.train(resume=True, epochs=2)
    assert (saved(result), saved(result, RESUME)) == before


def test_a_checkpoint_is_replaced_only_by_force(relation_data):
    options = RELATION | {"epochs": 1, "output": "model"}
    before = saved(capsrel.train(relation_data, **options))
    with pytest.raises(CapsrelError, match="holds a finished checkpoint"):
        capsrel.train(relation_data, seed=1, **options)
    assert saved("model") == before
    capsrel.train(relation_data, seed=1, force=True, **options)
    assert saved("model") != before
    assert len(open_checkpoint("model").history) == 1


def test_weight_decay_spares_words_and_capsules():
    model = CapsuleNetwork(CapsuleConfig(hidden_size=8), words=5, classes=2)
    learner = Learner(model, DEFAULTS["relation"], torch.device("cpu"))
    groups = [group for optimiser in learner.optimisers for group in optimiser.param_groups]
    decay = {p: group.get("weight_decay", 0) for group in groups for p in group["params"]}
    spared = {name for name, p in model.named_parameters() if not decay[p]}
    assert spared == {"embedding.words.weight", "capsules.W", "capsules.bias"}


def test_an_epoch_holds_every_example_once_with_little_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 60, 5000)
    encoded = Encoded(np.empty(0), np.empty(0), lengths, np.empty(0), np.empty(0))
    batches = encoded.shuffled_batches(32, rng)
    assert sorted(np.concatenate(batches)) == list(range(5000))
    assert sum(lengths[rows].max() * len(rows) for rows in batches) < 1.05 * lengths.sum()
    assert not np.array_equal(batches[0], encoded.shuffled_batches(32, rng)[0])


def test_cropping_never_reaches_the_entities_or_their_neighbours():
    words = list("abcdefghijklm")
    example = Example("1", *parse_markers("a b c d <e2>e</e2> f <e1>g h</e1> i j k l m"))
    encoded = Encoded.of(analyse([example]) * 300, WordFeaturizer(Vocabulary(words), ()))
    cropped, rows = encoded.cropped(0.8, np.random.default_rng(0)), np.arange(300)
    seen = {"".join(words[i - 3] for i in ids if i) for ids in cropped.padded(rows)[0]}
    assert seen == {"abcdefghijklm"[start:end] for start in range(3) for end in range(10, 14)}
    assert encoded.cropped(0, np.random.default_rng(0)).lengths.tolist() == [13] * 300


def test_a_run_that_never_finished_an_epoch_is_not_the_latest_model(relation_data):
    good = capsrel.train(relation_data, epochs=1, **RELATION)
    with pytest.raises(CapsrelError, match="loss became"):
        capsrel.train(relation_data, **RELATION | {"learning_rate": 1e30})
    assert capsrel.evaluate().checkpoint == str(good.folder)


@pytest.mark.filterwarnings("ignore::capsrel.CapsrelWarning")
def test_half_an_emoji_survives_in_the_vocabulary():
    row = '{"text": "up 5 \\ud83d", "spans": [[3, 4]], "label": 1}\n'
    data = capsrel.preprocess(write("rows", row * 2), dev="rows")
    result = capsrel.train(data, epochs=1, **TINY["magnitude"])
    assert "\ud83d" in open_checkpoint(result).load()[1].vocabulary.words
