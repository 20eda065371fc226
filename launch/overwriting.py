"""No output may replace an input, the database or another output."""

from collections.abc import Iterable
from pathlib import Path

from foveate.stream.errors import InputError
lazy from foveate.nodes.database.locks import lock_files


def refuse_overwrite(
    outputs: Iterable[Path | str | None], inputs: Iterable[Path | str | None]
) -> None:
    """Refuse an output that is an input or another output. `None` and `-` are no files."""
    try:
        _refuse_overwrite(outputs, inputs)
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from None


def _refuse_overwrite(
    outputs: Iterable[Path | str | None], inputs: Iterable[Path | str | None]
) -> None:
    read = [same for path in _files(inputs) for same in _with_side_files(path)]
    written: list[Path] = []
    for output in _files(outputs):
        if output.is_char_device():
            continue
        if any(_same_file(output, path) for path in read):
            raise InputError(f"{output} is in use as an input, so it cannot be an output too.")
        if any(_same_file(output, path) for path in written):
            raise InputError(f"{output} is given for two outputs.")
        written.append(output)


def _files(names: Iterable[Path | str | None]) -> list[Path]:
    return [Path(name) for name in names if name is not None and name != "-"]


def _with_side_files(path: Path) -> list[Path]:
    """A database has files beside it: SQLite's journal and the learners' locks."""
    named = (Path(f"{path.resolve()}-{end}") for end in ("journal", "learner"))
    return [path, *named, *lock_files(path)]


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
