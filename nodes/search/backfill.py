"""Vectors for the views that have none: those of format 1, and those stored without the network."""

from contextlib import suppress

from foveate.nodes.database.errors import Missing, NoRoom
from foveate.nodes.database.store import Store
from foveate.nodes.features.segmentation import Segmenter
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings import StageSettings

AT_A_START = 200  # views; a count and not a time, so that a replay stays exact


def fill_embeddings(
    catalog: Catalog, store: Store, settings: StageSettings, *, learn: bool
) -> None:
    """The plainest views come first, since keypoints still find the others.

    Only a run that may `learn` stores the vectors, and so only such runs get through a long list.
    """
    if not (lacking := catalog.unembedded()) or not (segmenter := Segmenter(settings)).network:
        return
    lacking.sort(key=lambda view_id: (catalog.keypoint_count(view_id), view_id))
    made = {}
    for view_id in lacking[:AT_A_START]:
        with suppress(Missing):  # another process has just removed it
            view = store.view(view_id)
            made[view_id] = segmenter.embed(view.image, view.outline) | view.embeddings
    catalog.embed(made)
    if learn:
        with suppress(NoRoom):  # they serve this run, and the next one tries again
            store.add_embeddings(made)
