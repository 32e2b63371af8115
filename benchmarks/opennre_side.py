"""Runs in OpenNRE's own environment: trains its CNN, times its models, and prints JSON."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import opennre
import torch

folder, epochs, bert = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
rel2id, word2id = (json.loads((folder / f"{n}.json").read_text()) for n in ("rel2id", "word2id"))
opennre.fix_seed(0)


def classifier(encoder: Any) -> Any:
    return opennre.model.SoftmaxNN(encoder, len(rel2id), rel2id)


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


class Recorded(opennre.framework.SentenceRE):
    """OpenNRE's own loop, noting its dev answers and the clock after each epoch."""

    def eval_model(self, eval_loader: Any) -> Any:
        answers = predict(self.model, eval_loader)
        history.append({"seconds": time.perf_counter() - started, "answers": answers})
        return eval_loader.dataset.eval(answers)


def rate(count: int, work: Any) -> float:
    began = time.perf_counter()
    work()
    return count / (time.perf_counter() - began)


history: list[dict[str, Any]] = []
started = time.perf_counter()
vectors = np.load(folder / "vectors.npy")
sizes = {"max_length": 100, "word_size": vectors.shape[1]}
cnn = classifier(opennre.encoder.CNNEncoder(word2id, word2vec=vectors, dropout=0.5, **sizes))
training = Recorded(cnn, None, None, None, str(folder / "cnn.pt"), max_epoch=epochs, warmup_step=0)
training.train_loader, training.val_loader = loader("train", cnn), loader("dev", cnn)
training.train_model("micro_f1")

test = loader("test", cnn)
items = test.dataset.data
result = {"history": history, "CNN": rate(len(items), lambda: predict(cnn, test))}
if bert:  # its speed does not depend on fine-tuning
    entity = classifier(opennre.encoder.BERTEntityEncoder(128, bert))
    entity.infer(items[0])
    result["BERT-entity"] = rate(50, lambda: [entity.infer(item) for item in items[:50]])
print(json.dumps(result))
