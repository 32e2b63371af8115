"""Runs in OpenNRE's own environment: trains its CNN, or runs its models to be timed."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import opennre
import torch

folder, work = Path(sys.argv[1]), sys.argv[2]
rel2id, word2id = (json.loads((folder / f"{n}.json").read_text()) for n in ("rel2id", "word2id"))
opennre.fix_seed(0)


def classifier(encoder: Any) -> Any:
    return opennre.model.SoftmaxNN(encoder, len(rel2id), rel2id)


def cnn() -> Any:
    vectors = np.load(folder / "vectors.npy")
    sizes = {"max_length": 100, "word_size": vectors.shape[1]}
    return classifier(opennre.encoder.CNNEncoder(word2id, word2vec=vectors, dropout=0.5, **sizes))


def loader(split: str, model: Any) -> Any:
    # Its default of eight loader processes is slower than none on two cores.
    tokenize, shuffle = model.sentence_encoder.tokenize, split == "train"
    path = folder / f"{split}.txt"
    return opennre.framework.SentenceRELoader(path, rel2id, tokenize, 32, shuffle, num_workers=0)


@torch.inference_mode()
def predict(model: Any, batches: Any) -> list[int]:
    device = next(model.eval().parameters()).device
    logits = [model(*(tensor.to(device) for tensor in batch[1:])) for batch in batches]
    return torch.cat(logits).argmax(1).tolist()


def train(epochs: int) -> None:
    """By OpenNRE's own loop. Prints its dev answers and the clock after each epoch."""
    history, started, model = [], time.perf_counter(), cnn()

    class Recorded(opennre.framework.SentenceRE):
        def eval_model(self, eval_loader: Any) -> Any:
            answers = predict(self.model, eval_loader)
            history.append({"seconds": time.perf_counter() - started, "answers": answers})
            return eval_loader.dataset.eval(answers)

    run = Recorded(model, None, None, None, str(folder / "cnn.pt"), max_epoch=epochs, warmup_step=0)
    run.train_loader, run.val_loader = loader("train", model), loader("dev", model)
    run.train_model("micro_f1")
    print(json.dumps(history))


def serve(bert: str, count: int) -> None:
    """Label the texts with the model that each line of input names. Speed needs no training."""
    model, entity = cnn(), classifier(opennre.encoder.BERTEntityEncoder(128, bert))
    texts = loader("texts", model)
    for line in sys.stdin:
        if line.strip() == "cnn":
            predict(model, texts)
        else:
            for item in texts.dataset.data[:count]:
                entity.infer(item)
        print("done", flush=True)


if work == "train":
    train(int(sys.argv[3]))
else:
    serve(sys.argv[3], int(sys.argv[4]))
