"""What every model must do: learn, save, load, and score the same in any batch."""

import shutil

import numpy as np
import pytest
import torch
from helpers import TINY
from torch.testing import assert_close

import capsrel
from capsrel.checkpoint import WEIGHTS, open_checkpoint, save_tensors
from capsrel.data.prepared import open_prepared
from capsrel.features.batches import Batch
from capsrel.features.encoded import Encoded
from capsrel.kernels import plain_layers
from capsrel.models import MODELS
from capsrel.models.bigru import BiGRUClassifier, BiGRUConfig
from capsrel.models.capsule import CapsuleConfig, CapsuleNetwork
from capsrel.text.analysis import analyse, numeral_examples

VARIANTS = [(task, name, {}) for task, models in MODELS.items() for name in models]
VARIANTS.append(("magnitude", "bigru", {"readout": "target", "numerals": "size"}))


@pytest.fixture(scope="module", params=VARIANTS, ids=str)
def checkpoint(request, tmp_path_factory, relation_data, numeral_data):
    task, name, settings = request.param
    options = TINY[task] | {"settings": TINY[task]["settings"] | settings}
    data = relation_data if task == "relation" else numeral_data
    folder = tmp_path_factory.mktemp("model")
    return open_checkpoint(capsrel.train(data, model=name, epochs=12, output=folder, **options))


def encoded_test_split(checkpoint, encoder):
    return Encoded.of(open_prepared(checkpoint.data_folder).read("test"), encoder)


def test_it_learns(checkpoint):
    assert capsrel.evaluate(checkpoint.folder).accuracy > 0.9


@torch.no_grad()
def test_a_sentence_scores_the_same_alone_and_in_any_batch(checkpoint):
    model, encoder = checkpoint.load()
    encoded = encoded_test_split(checkpoint, encoder)
    assert len(set(encoded.lengths)) > 1
    rows = np.random.default_rng(0).permutation(len(encoded))
    alone = torch.cat([model(Batch.of(encoded, rows[[i]])) for i in range(len(rows))])
    assert_close(model(Batch.of(encoded, rows)), alone)
    with plain_layers():
        assert_close(model(Batch.of(encoded, rows)), alone)


@torch.no_grad()
def test_it_scores_the_same_before_and_after_saving(checkpoint, tmp_path):
    copy = open_checkpoint(shutil.copytree(checkpoint.folder, tmp_path / "copy"))
    model, encoder = copy.build()
    batch = Batch.of(encoded_test_split(checkpoint, encoder), np.arange(10))
    before = model.eval()(batch)
    save_tensors(copy.folder / WEIGHTS, model.state_dict())
    assert copy.load()[0](batch).equal(before)


def test_the_saved_weights_are_those_that_were_scored_on_dev(checkpoint):
    best = checkpoint.history[checkpoint.best_epoch - 1]
    assert capsrel.evaluate(checkpoint.folder, split="dev").macro_f1 == best["dev_macro_f1"]


def test_the_capsule_network_has_table_1s_sizes():
    model = CapsuleNetwork(CapsuleConfig(), words=10, classes=19)
    assert model.features.primary.weight_ih_l0.shape == (3 * 256, 300 + 30 + 2 * 40)
    assert (model.attention.W.shape, model.attention.Q.shape) == ((8, 256, 17), (17, 10))
    assert model.capsules.W.shape == (256, 19, 8, 8)


@pytest.mark.parametrize("readout", ["ends", "target"])
@torch.no_grad()
def test_the_bigru_reads_torchs_own_states(readout, trained):
    _, encoder = open_checkpoint(trained["magnitude"]).load()
    examples = analyse([*numeral_examples("1", "it adds 5 more jobs")])
    batch = Batch.of(Encoded.of(examples, encoder), [0])
    model = BiGRUClassifier(BiGRUConfig(readout=readout), len(encoder.vocabulary), 8).eval()
    states, last = model.gru(model.embedding.words(batch.words))
    expected = states[:, 2] if readout == "target" else torch.cat([*last], -1)
    assert_close(model(batch), model.head(expected))


def test_only_a_magnitude_model_is_blind_to_what_is_marked(checkpoint):
    if checkpoint.task == "relation":
        texts = ["<e1>Rust</e1> caused a <e2>leak</e2>", "<e2>Rust</e2> caused a <e1>leak</e1>"]
    else:
        texts = ["it adds 5 jobs", "it adds 5,000,000.25 jobs"]
    first, second = capsrel.load(checkpoint.folder).predict(texts)
    blind = first.confidence == pytest.approx(second.confidence, abs=1e-7)
    assert blind == (checkpoint.task == "magnitude")
