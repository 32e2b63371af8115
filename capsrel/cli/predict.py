import json
import sys

import click

import capsrel
from capsrel.cli import common


@click.command("predict")
@click.argument("file", required=False)
@click.option("--text", "texts", multiple=True, help="A sentence to label. Repeats.")
@common.checkpoint_option
@common.format_option
@common.device_option
@common.json_option
def command(
    file: str | None,
    texts: tuple[str, ...],
    checkpoint: str | None,
    format: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Label marked sentences, or a line's numerals.

    FILE has a sentence a line, such as "The <e1>fire</e1> began with a <e2>spark</e2>.", or is in
    any format that preprocess reads. Use - for standard input.
    """
    if (file and texts) or not (file or texts or not sys.stdin.isatty()):
        raise click.UsageError("Give either FILE or --text.")

    from capsrel.report.terminal import console, safe, with_spans

    predictor = capsrel.load(checkpoint, device=device)
    predictions = predictor.predict(texts) if texts else predictor.predict_file(file or "-", format)
    screen, count = console(), 0
    for prediction in predictions:
        count += 1
        if as_json:
            sys.stdout.write(json.dumps(prediction.to_json()) + "\n")
        else:
            columns = (
                f"{safe(prediction.id)}  {safe(prediction.label)}  {prediction.confidence:.2f} "
            )
            screen.print(columns, with_spans(prediction.text, prediction.spans), soft_wrap=True)
    if not count:
        common.note("There is no numeral here that the model judges.")
    if predictor.trained_on_sample:
        common.note_sample(predictor.task)
