from typing import Any

import click

import capsrel
from capsrel.cli import common


@click.command("eval")
@common.scored_data_options
@common.null_option
@common.pool_option
@click.option(
    "--match",
    type=click.Choice(["strict", "boundaries"]),
    help="For an extractor: whether a triple needs both entity types, or only both spans.  "
    "[default: the usual rule for the data]",
)
@click.option("--by-sentence", is_flag=True, help="For an extractor: give it a sentence at a time.")
@click.option("--report", is_flag=True, help="Save an HTML report, the scores and every error.")
@common.device_option
@common.output_options
@common.json_option
def command(as_json: bool, **options: Any) -> None:
    """Score a checkpoint on labelled data."""
    from capsrel.checkpoint import open_checkpoint
    from capsrel.display.terminal import safe
    from capsrel.evaluation.extraction import TripleEvaluation, triples_view
    from capsrel.scoring.view import scores_view

    result = capsrel.evaluate(**options)
    extracts = isinstance(result, TripleEvaluation)
    common.show_result(result, triples_view if extracts else scores_view, as_json)
    task = open_checkpoint(result.checkpoint).task
    if not as_json:
        if task == "magnitude":
            common.note(common.MAGNITUDES_NOTE)
        common.note("This signature says what was scored and how. Quote it with the score:")
        click.echo(safe(result.signature))
    common.note(f"Scored {result.checkpoint} on {result.data}")
    common.note_directions(result)
    if result.report:
        common.note(f"Saved the report in {result.report}: open report.html, and errors.csv")
    if result.sample:
        common.note_sample(task)
    named = ["--checkpoint", result.checkpoint] if options["checkpoint"] else []
    if extracts:
        common.note_next("extract", "--checkpoint", result.checkpoint, "FILE")
    elif task == "relation" and not result.sample:
        common.note_next(
            "predict", *named, "--text", "The <e1>fire</e1> began with a <e2>spark</e2>."
        )
    else:
        common.note_next(
            "detect-exaggeration", "--factor", 0.3, *([] if task == "relation" else named)
        )
