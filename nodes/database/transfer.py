"""Export and import. An export is a database that is sealed against writing."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import Struct

from foveate.nodes.database import location
from foveate.nodes.database.errors import Missing, damaged
from foveate.nodes.database.reader import Reader
from foveate.nodes.database.records import PackedView, StoredObject, checksum, valid_name
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.errors import InputError

BATCH_BYTES = 16_000_000  # for each commit; a larger one would hold up a run on the same file

Contents = tuple[StoredObject, list[PackedView]]


class Imported(Struct):
    """What became of an imported file's objects."""

    ids: dict[int, int] = {}  # each id in the file, with its id in the database
    added: int = 0  # new objects
    joined: int = 0  # objects that were there already, by name or by a view
    views: int = 0  # new views
    twins: list[tuple[int, int]] = []  # objects that share a view and differ in name


def export(source: Reader, path: Path, *, history: bool = True) -> int:
    """Write the file whole or not at all, and return its number of objects."""
    if not location.is_vacant(path) and not _is_export(path):
        raise InputError(f"{path} exists and is not an earlier export, so it is left as it is.")
    with (
        location.replacing(path) as draft,
        Store(draft, DatabaseSettings(max_megabytes=math.inf), mode="create") as target,
    ):
        report = _copy(source, target, history=history)
        target.seal()
    return report.added


def open_import(path: Path) -> Reader:
    """Open an export or a database, and check every view before anything is taken from it."""
    if not path.exists():
        raise InputError(f"There is no file {path} to import.")
    source = Reader(path)
    try:
        source.verify()
        for name in source.names().values():
            if name is not None and valid_name(name) != name:
                raise damaged(path, f"the name {name!r} is not in its stored form")
        for view_id in source.view_owners():
            view = source.view(view_id)
            arrays = (view.outline, view.features, view.keypoints.table, *view.embeddings.values())
            if not all(np.isfinite(array).all() for array in arrays):
                raise damaged(path, f"view {view_id} holds numbers that are not finite")
    except BaseException:
        source.close()
        raise
    return source


def import_into(target: Store, source: Reader) -> Imported:
    """Add what the database lacks. It loses nothing, and a second import adds nothing."""
    if source.path.samefile(target.path):
        raise InputError(f"{source.path} is the database itself.")
    target.verify()
    known = set(target.view_checksums().values())
    checksums = source.view_checksums().values()
    if new := sum(crc not in known for crc in checksums):
        target.require_room(source.object_bytes() * new // len(checksums))
    return _copy(source, target)


def _is_export(path: Path) -> bool:
    try:
        return location.identify(path) == "export"
    except InputError:
        return False


def _copy(source: Reader, target: Store, *, history: bool = True) -> Imported:
    report = Imported()
    unused, parted = target.last_id() == 0, target.refusals.parted()
    known = defaultdict(list)
    for view_id, crc in target.view_checksums().items():
        known[crc].append(view_id)
    with source.snapshot():
        things, owners, aliases = source.objects(), source.view_owners(), source.aliases()
        merges = source.merges()
    for batch in _batches(source, things, owners):
        with target.transaction():
            for thing, views in batch:
                if not unused:  # only a restore takes over the ids that were merged away
                    views = [replace(view, origin=None) for view in views]
                _take(target, thing, views, known, parted, report)
    if unused:
        heirs = {old: report.ids[new] for old, new in aliases.items() if new in report.ids}
        target.adopt_aliases(heirs, merges, source.last_id())
    _copy_corrections(source, target, report.ids)
    if history:
        _copy_history(source, target, report.ids, restore=unused)
    return report


def _copy_corrections(source: Reader, target: Store, ids: dict[int, int]) -> None:
    """Sizes, refusals and partings, under the ids that their objects have here."""
    with source.snapshot():
        sizes, parted = source.sizes.load(), source.refusals.parted()
        refusals = [(each, source.refusals.exemplars(each.id)) for each in source.refusals.all()]
    with target.transaction():
        ours = [target.refusals.exemplars(each.id) for each in target.refusals.all()]
        for each, exemplars in refusals:
            object_id = ids.get(each.object) if each.kind == "not" else each.object
            if object_id and exemplars not in ours:
                target.refusals.add(each.kind, object_id, each.name, exemplars, each.made_at)
        for old in sizes.keys() & ids.keys():
            target.sizes.offer(ids[old], sizes[old])
        for pair in parted:
            if pair <= ids.keys() and len(here := {ids[old] for old in pair}) == 2:
                target.refusals.part(*here)


def _copy_history(source: Reader, target: Store, ids: dict[int, int], *, restore: bool) -> None:
    """Copy the visits and the last-seen pictures.

    A restore keeps each visit under the id that it was recorded for, so that merges can be undone.
    """
    aliases = source.aliases()
    homes = ids | {
        old: old if restore else ids[heir] for old, heir in aliases.items() if heir in ids
    }
    for entries in source.history.entries():
        with target.transaction():
            target.history.add([e.under(homes[e.visit.id]) for e in entries if e.visit.id in homes])
            target.history.erase_oldest(0)
    for old, new in ids.items():
        if seen := source.history.picture(old):
            with target.transaction():
                target.history.adopt_picture(new, seen)
                target.history.erase_oldest(0)


def _batches(
    source: Reader, things: list[StoredObject], owners: dict[int, int]
) -> Iterator[list[Contents]]:
    view_ids = defaultdict(list)
    for view_id, owner in owners.items():
        view_ids[owner].append(view_id)
    batch: list[Contents] = []
    size = 0
    for thing in things:
        views = []
        for view_id in view_ids[thing.id]:
            with suppress(Missing):  # forgotten by a run since the list was made
                views.append(source.packed(view_id))
        if views:
            batch.append((thing, views))
            size += sum(view.size for view in views)
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _take(
    target: Store,
    thing: StoredObject,
    views: list[PackedView],
    known: dict[int, list[int]],
    parted: set[frozenset[int]],
    report: Imported,
) -> None:
    """Import one object: into ours of the same name or with a shared view, or else as a new one."""
    holders = [_holders(target, view, known) for view in views]
    relatives = [target.get(holder) for holder in sorted(set().union(*holders))]
    into = target.named(thing.name) if thing.name else None
    if into is None:  # two named objects are never merged without the user
        into = next((ours.id for ours in relatives if not (ours.name and thing.name)), None)
    # A view that a user has split off stays where it is.
    homes = {into}.union(*(pair for pair in parted if into in pair))
    lacking = [view for view, held_by in zip(views, holders, strict=True) if not homes & held_by]
    report.ids[thing.id] = target.adopt(thing, lacking, into)
    report.views += len(lacking)
    if into is None:
        report.added += 1
        report.twins += [(report.ids[thing.id], ours.id) for ours in relatives]
    else:
        report.joined += 1


def _holders(target: Store, view: PackedView, known: dict[int, list[int]]) -> set[int]:
    """The objects that had this very view before the import."""
    return {
        owner
        for view_id in known.get(checksum(*view.description), ())
        if (owner := target.owner(view_id)) and target.packed(view_id) == view
    }
