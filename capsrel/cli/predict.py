import sys
from typing import Any

import click

import capsrel
from capsrel.cli import common


@click.command("predict")
@click.argument("file", required=False)
@click.option("--text", "texts", multiple=True, help="A sentence to label. Repeats.")
@common.checkpoint_option
@common.reading_options
@common.device_option
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def command(
    file: str | None,
    texts: tuple[str, ...],
    checkpoint: str | None,
    device: str,
    as_json: bool,
    as_csv: bool,
    **reading: Any,
) -> None:
    """Label marked sentences, or a line's numerals.

    FILE has a sentence a line, such as "The <e1>fire</e1> began with a <e2>spark</e2>.", or is in
    any format that preprocess reads. Use - for standard input.
    """
    if (file and texts) or not (file or texts or not sys.stdin.isatty()):
        raise click.UsageError("Give either FILE or --text.")
    if as_json and as_csv:
        raise click.UsageError("Give either --json or --csv.")

    from capsrel.report import rows

    model = capsrel.load(checkpoint, device=device)
    predictions = model.predict(texts) if texts else model.predict_file(file or "-", **reading)
    if as_csv:
        write = rows.csv_writer(("head", "tail") if model.task == "relation" else ("numeral",))
    else:
        write = rows.json_writer() if as_json else rows.screen_writer()
    count = 0
    for prediction in predictions:
        write(prediction)
        count += 1
    if not count:
        common.note("There is no numeral here that the model judges.")
    if model.trained_on_sample:
        common.note_sample(model.task)
