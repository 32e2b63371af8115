import click

import capsrel
from capsrel.cli import common


@click.command("score")
@click.argument("key")
@click.argument("answers")
@click.option(
    "--task",
    type=click.Choice(["relation", "magnitude"]),
    help="[default: guessed from the labels]",
)
@common.json_option
def command(key: str, answers: str, task: str | None, as_json: bool) -> None:
    """Score any system's answers, as SemEval's scorer does.

    Each line of ANSWERS has an id, a tab and a label. KEY is the same, or a labelled data file.
    """
    from capsrel.report.tables import scores_view

    common.show_result(capsrel.score(key, answers, task=task), scores_view, as_json)
