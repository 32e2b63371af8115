"""Result files, with a JSON index that knows which of them capsrel wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capsrel import files


@dataclass(frozen=True)
class Bundle:
    format: str
    index: str
    others: tuple[str, ...]

    def check_destination(self, folder: Path, force: bool) -> None:
        """An earlier bundle may be replaced, unless it has been edited."""
        index, others = folder / self.index, [folder / name for name in self.others]
        if not files.is_own(index, self.format):
            return files.refuse_to_overwrite([index, *others], force)
        written = files.read_json(index).get("checksums", {})
        edited = (p for p in others if p.exists() and files.sha256(p) != written.get(p.name))
        files.refuse_to_overwrite(edited, force)

    @contextmanager
    def writing(self, folder: Path, content: dict[str, Any]) -> Iterator[Path]:
        """A place to write the other files. The index gets `content`."""
        with files.replacing_together(folder, last=self.index) as scratch:
            yield scratch
            checksums = {path.name: files.sha256(path) for path in sorted(scratch.iterdir())}
            indexed = {"format": self.format, **content, "checksums": checksums}
            files.write_json(scratch / self.index, indexed)
