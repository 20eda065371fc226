"""`foveate attend`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.batch import Batch, photo_paths
from foveate.commands.options import (
    ConfigOption,
    DbOption,
    FindOption,
    JsonlOption,
    ModelOption,
    PhotosArgument,
    database_path,
)
from foveate.nodes.outputs.kinds import DRAWING
from foveate.nodes.outputs.writable import check_writable
from foveate.nodes.settings.attention import MOST_FIXATIONS
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.attention import salience_of, scan_path, target_of
lazy from foveate.attention_report import draw_attention, record_attention, write_picture
lazy from foveate.nodes.outputs.jsonl import JsonLines
lazy from foveate.settings import load_settings

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def attend(
    images: PhotosArgument,
    model: ModelOption = None,
    fixations: Annotated[
        int, typer.Option(metavar="N", min=0, max=MOST_FIXATIONS, help="How many, at most.")
    ] = 5,
    mask_scale: Annotated[
        float | None, typer.Option(metavar="FACTOR", help="The factor on SAFE's mask sizes.")
    ] = None,
    revisit: Annotated[
        bool, typer.Option("--revisit", help="Let Itti's inhibition of return wear off.")
    ] = False,
    find: FindOption = None,
    db: DbOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Draw to this .png or .jpg, or into this folder."),
    ] = None,
    jsonl: JsonlOption = None,
    maps: Annotated[bool, typer.Option("--maps", help="Add the saliency map to the JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Show where attention goes in photos: as JSON lines, or with --out as pictures."""

    overrides = {"attention": {"model": model, "mask_scale": mask_scale}}
    settings = load_settings(config, overrides).attention
    paths = photo_paths(images)
    pictures = _picture_paths(paths, out) if out else {}
    db = db if find is None else database_path(db)
    refuse_overwrite([jsonl, *pictures.values()], [*paths, db, config])
    for picture in filter(Path.exists, pictures.values()):
        check_writable(picture, DRAWING)

    target, batch = target_of(find, db), Batch()
    with ExitStack() as stack:
        lines = stack.enter_context(JsonLines(jsonl or "-")) if jsonl or not out else None
        for path, image in batch.read(paths, "Attending"):
            salience = salience_of(image, settings.model, settings.mask_scale, target)
            scan = scan_path(salience, fixations, revisit=revisit)
            if lines:
                lines.write_result(record_attention(path, settings.model, salience, scan, maps))
            if pictures:
                write_picture(pictures[path], draw_attention(image, salience, scan))
    batch.finish()


def _picture_paths(photos: list[Path], out: Path) -> dict[Path, Path]:
    """Where each photo's picture goes. In a folder, photos of one name are numbered."""
    photos = list(dict.fromkeys(photos))
    if not out.is_dir():
        check_writable(out)
        if out.suffix.lower() in _PICTURE_SUFFIXES and len(photos) == 1:
            return {photos[0]: out}
        if out.suffix or out.exists():
            wanted = "a folder" if len(photos) > 1 else "a folder, or end in .png, .jpg or .webp"
            raise InputError(f"Cannot draw to {out}: it must be {wanted}.")
    uses = Counter(photo.stem.casefold() for photo in photos)
    numbered = max(uses.values()) > 1
    return {
        photo: out / f"{f'{number}-' if numbered else ''}{photo.stem}-attention.png"
        for number, photo in enumerate(photos, 1)
    }
