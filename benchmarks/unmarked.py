"""The precision of `builtin:relation` on plain text, by model-labelled verdicts on 100 triples.

python -m benchmarks.unmarked $CAPSREL_DATA/formats/fewrel/val_wiki.first20each.json
"""

import random
from pathlib import Path

import click

import capsrel
from capsrel import files
from capsrel.readers import read_examples
from capsrel.readers.options import Reading

VERDICTS = Path(__file__).with_name("unmarked_verdicts.json")


@click.command(help=__doc__)
@click.argument("fewrel", type=click.Path(exists=True, path_type=Path))
def main(fewrel: Path) -> None:
    texts = dict.fromkeys(example.text for example in read_examples(fewrel, Reading()))
    triples = capsrel.load("builtin:relation").predict(texts)
    sample = {f"{t.id} {t.label}": t for t in random.Random(0).sample(triples, 100)}
    verdicts = files.read_json(VERDICTS)
    if new := sample.keys() - verdicts.keys():
        raise click.ClickException(f"{len(new)} triples are new. Judge them in {VERDICTS.name}.")
    click.echo(f"{len(triples)} triples in {len(texts)} texts")
    for threshold in (0, 0.6, 0.8):
        right = [verdicts[key] for key, t in sample.items() if t.confidence >= threshold]
        click.echo(f"confidence from {threshold}: {sum(right)} right of {len(right)}")


if __name__ == "__main__":
    main()
