"""Train the packaged exaggeration detector.

python recipes/train_detector.py $CAPSREL_DATA/numerals/market capsrel/assets/numeracy
"""

import shutil
import tempfile
from pathlib import Path

import click

import capsrel
from capsrel.checkpoint import RESUME, open_checkpoint


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def main(corpus: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        data = capsrel.preprocess(corpus, output=Path(temporary, "data"))
        trained = capsrel.train(
            data.folder,
            task="exaggeration",
            factor=0.3,
            # A small word table keeps the checkpoint under 3 MB.
            vocabulary_size=9_000,
            settings={"word_size": 48},
            device="cpu",
            output=Path(temporary, "model"),
            progress=True,
        )
        checkpoint = open_checkpoint(trained.folder)
        checkpoint.data["path"] = None  # users do not have the corpus
        checkpoint.save()
        (trained.folder / RESUME).unlink()
        shutil.copytree(
            trained.folder, output, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True
        )


if __name__ == "__main__":
    main()
