"""Training progress on standard error: a bar on a terminal, and a line for each epoch."""

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from capsrel.checkpoint import Checkpoint
from capsrel.display.terminal import console, percent, safe


class TrainingProgress:
    def __init__(self, checkpoint: Checkpoint, steps_per_epoch: int, show: bool) -> None:
        self._checkpoint = checkpoint
        self._epochs = checkpoint.training.epochs
        self._console = console(stderr=True)
        self._console.quiet = not show
        self._bar = Progress(
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("elapsed, at most"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=not (show and self._console.is_terminal),
        )
        done = len(checkpoint.history) * steps_per_epoch
        self._task = self._bar.add_task("", total=self._epochs * steps_per_epoch, completed=done)

    def start(self, examples: int, device: str) -> None:
        checkpoint = self._checkpoint
        resumed = f", after epoch {len(checkpoint.history)}" if checkpoint.history else ""
        self._say(
            f"Training {checkpoint.model} ({checkpoint.task}) on {examples:,} examples of "
            f"{checkpoint.data.name}, on {device}, into {checkpoint.folder}{resumed}"
        )
        self._bar.start()

    def step(self, count: int = 1) -> None:
        self._bar.advance(self._task, count)

    def epoch(self) -> None:
        record = self._checkpoint.history[-1]
        parts = [f"epoch {record['epoch']:>2}/{self._epochs}", f"loss {record['loss']:.4f}"]
        parts += [f"dev loss {record['dev_loss']:.4f}"] if "dev_loss" in record else []
        if "dev_macro_f1" in record:
            best = "best" if record["epoch"] == self._checkpoint.best_epoch else "    "
            micro, macro = (percent(record[f"dev_{kind}_f1"]) for kind in ("micro", "macro"))
            parts.append(f"dev micro-F1 {micro:>5}  macro-F1 {macro:>5} {best}")
        minutes, seconds = divmod(round(record["seconds"] * (self._epochs - record["epoch"])), 60)
        self._say("  ".join([*parts, f"{minutes}:{seconds:02} left"]))

    def finish(self) -> None:
        if len(self._checkpoint.history) < self._epochs:
            self._say(
                f"Stopped early: dev has not improved since epoch {self._checkpoint.best_epoch}."
            )

    def stop(self) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def _say(self, line: str) -> None:
        self._console.print(safe(line), soft_wrap=True)
