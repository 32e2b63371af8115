"""Measure speed and memory. Run it from the checkout, on an idle machine."""

import os
import platform
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import torch

import capsrel
from benchmarks import commands, model
from benchmarks.against_opennre import opennre, packaged
from benchmarks.timing import Figures, Setup
from capsrel.devices import select_device

BENCHMARKS: dict[str, Callable[[Setup], Figures]] = {
    "training": model.training,
    "inference": model.inference,
    "predict": commands.predict,
    "start-up": commands.start_up,
    "growth": commands.growth,
}
ALSO_ON_A_GPU = ("training", "inference", "predict")


@click.command(help=__doc__)
@click.option("--vectors", required=True, help="As for `capsrel train`.")
@click.option(
    "--checkpoint",
    type=click.Path(exists=True, path_type=Path),
    help="A capsule model trained on SemEval with those vectors.  [default: train one]",
)
@click.option("--only", multiple=True, type=click.Choice([*BENCHMARKS, "opennre", "packaged"]))
@click.option("--opennre-python", type=Path, help="The Python of an environment with open-nre.")
@click.option("--bert", default="google-bert/bert-base-uncased", show_default=True)
@click.option("--rounds", default=3, show_default=True)
def main(
    vectors: str,
    checkpoint: Path | None,
    only: tuple[str, ...],
    opennre_python: Path | None,
    bert: str,
    rounds: int,
) -> None:
    chosen = dict(BENCHMARKS)
    if opennre_python:
        chosen["opennre"] = partial(opennre, python=opennre_python, vectors=vectors)
        chosen["packaged"] = partial(packaged, python=opennre_python, bert=bert)
    elif {"opennre", "packaged"} & {*only}:
        raise click.UsageError("Give --opennre-python too.")
    runs = [(name, "cpu") for name in only or chosen]
    if (gpu := select_device("auto").type) != "cpu":
        runs += [(name, gpu) for name in only or chosen if name in ALSO_ON_A_GPU]

    click.echo(f"{platform.platform()}, {os.cpu_count()} cores, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        data = capsrel.preprocess("semeval", output=scratch / "semeval").folder
        if checkpoint is None:
            trained = capsrel.train(data, vectors=vectors, output=scratch / "model", progress=True)
            checkpoint = trained.folder
        for name, device in runs:
            figures = chosen[name](Setup(checkpoint, data, scratch, select_device(device), rounds))
            click.echo(f"\n{name} ({device})")
            for label, value in figures.items():
                click.echo(f"  {label:<42}{value:>10,.2f}")


if __name__ == "__main__":
    main()
