"""`foveate attend`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from foveate.commands.batch import Batch, OutOption, check_pictures, photo_paths, picture_paths
from foveate.commands.options import (
    ConfigOption,
    DbOption,
    FindOption,
    JsonlOption,
    ModelOption,
    PhotosArgument,
    database_path,
)
from foveate.nodes.settings.attention import MOST_FIXATIONS
from foveate.overwriting import refuse_overwrite
lazy from foveate.attention import salience_of, scan_path, target_of
lazy from foveate.attention_report import draw_attention, record_attention, write_picture
lazy from foveate.nodes.outputs.jsonl import JsonLines
lazy from foveate.settings import load_settings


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
    out: OutOption = None,
    jsonl: JsonlOption = None,
    maps: Annotated[bool, typer.Option("--maps", help="Add the saliency map to the JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Show where attention goes in photos: as JSON lines, or with --out as pictures."""

    overrides = {"attention": {"model": model, "mask_scale": mask_scale}}
    settings = load_settings(config, overrides).attention
    paths = photo_paths(images)
    pictures = picture_paths(paths, out, "attention") if out else {}
    db = db if find is None else database_path(db)
    refuse_overwrite([jsonl, *pictures.values()], [*paths, db, config])
    check_pictures(pictures)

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
