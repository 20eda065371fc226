"""Correcting which views make up an object. Each function is one commit, or changes nothing."""

import time
from collections import defaultdict
from collections.abc import Collection

from foveate.nodes.database.errors import Missing
from foveate.nodes.database.records import Merge
from foveate.nodes.database.store import Store
from foveate.stream.errors import InputError


def forget_views(store: Store, view_ids: Collection[int]) -> list[int]:
    """Erase views, and return the objects that have lost one."""
    with store.transaction():
        owners = _owners(store, view_ids, "forget the object instead")
        for view_id in view_ids:
            store.sql.rows("DELETE FROM views WHERE id = ?", int(view_id))
        return owners


def split(store: Store, view_ids: Collection[int]) -> int:
    """Move views to a new object, which is parted from those that they leave."""
    with store.transaction():
        owners = _owners(store, view_ids, "leave it at least one")
        # Marked as seen again, or the size limit could erase what the user has just sorted out.
        object_id = store.sql.insert(
            "INSERT INTO objects (learned_at, seen_again) VALUES (?, 1)", time.time()
        )
        for view_id in map(int, view_ids):
            store.sql.rows("UPDATE views SET object = ? WHERE id = ?", object_id, view_id)
            store.sql.rows("DELETE FROM origins WHERE view = ?", view_id)
        for owner in owners:
            store.refusals.part(owner, object_id)
        return object_id


def unmerge(store: Store, object_id: int) -> Merge:
    """Bring back a merged id, with its views and the ids that had been merged into it.

    It gets its name too, unless a third object has taken that since.
    """
    with store.transaction():
        merges, sql = store.merges(), store.sql
        heir = store.get(object_id)
        if not isinstance(object_id, int):
            raise InputError(f"Give the id that was merged away as a number, not {object_id!r}.")
        if heir.id == object_id:
            raise InputError(f"Object {object_id} has not been merged into another.")
        if object_id not in merges:
            raise InputError(
                f"Object {object_id} was merged before merges were recorded; "
                f"split its views off {heir.title} instead."
            )
        old, ids = merges[object_id], _merged_into(object_id, merges)
        views = store.views_of(heir.id)
        own = [view_id for view_id in views if store.origin(view_id) in ids]
        if not 0 < len(own) < len(views):
            empty = heir.id if own else object_id
            raise InputError(f"That merge cannot be undone, as object {empty} would have no view.")
        pictures = store.history.take_pictures(heir.id)
        sql.rows("DELETE FROM aliases WHERE id = ?", object_id)
        sql.rows("UPDATE objects SET name = NULL WHERE id = ? AND name = ?", heir.id, old.name)
        name = None if old.name and store.named(old.name) else old.name
        sql.rows("INSERT INTO objects VALUES (?, ?, ?, ?, ?)", object_id, name, *old[3:])
        for alias in ids:
            sql.rows("UPDATE aliases SET object = ? WHERE id = ?", object_id, alias)
        passed_on = "name = ? AND id IN (SELECT id FROM aliases WHERE object = ?)"
        sql.rows(f"UPDATE merges SET name = NULL WHERE {passed_on}", old.name, heir.id)
        for view_id in own:
            sql.rows("UPDATE views SET object = ? WHERE id = ?", object_id, view_id)
        sql.rows("DELETE FROM origins WHERE object = ?", object_id)
        store.refusals.part(object_id, heir.id)
        for picture in pictures:
            store.history.set_picture(*picture)
        return old


def _owners(store: Store, view_ids: Collection[int], advice: str) -> list[int]:
    """The objects of these views. Raises if one of them would have no view left."""
    if not view_ids:
        raise InputError("Give at least one view.")
    taken = defaultdict(set)
    for view_id in view_ids:
        if not (isinstance(view_id, int) and 0 < view_id < 2**63 and store.owner(view_id)):
            raise Missing(f"There is no view {view_id!r} in {store.path}.")
        taken[store.owner(view_id) or 0].add(view_id)
    for owner, views in taken.items():
        if views >= set(store.views_of(owner)):
            raise InputError(f"That would leave {store.get(owner).title} no view; {advice}.")
    return list(taken)


def _merged_into(object_id: int, merges: dict[int, Merge]) -> set[int]:
    """An id, and all that had gone into it, directly or not."""
    ids = {object_id}
    while more := {merge.id for merge in merges.values() if merge.heir in ids} - ids:
        ids |= more
    return ids
