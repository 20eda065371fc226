"""Which known objects a new view would be taken for."""

from collections.abc import Collection

from foveate.nodes.database.view import View
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.search.retrieval import SURE, retrieve
from foveate.nodes.settings.search import SearchSettings


def taken_for(
    view: View, catalog: Catalog, settings: SearchSettings, without: Collection[int]
) -> set[int]:
    """By keypoints or, failing those, by embeddings."""
    finder = Finder(catalog, settings)
    findings = finder.find(view.image, view.keypoints, view.features, without=without)
    if findings.matches:
        return {match.object_id for match in findings.matches}
    alike = retrieve(catalog, view.embeddings, len(view.keypoints), findings, view.outline)
    return {best.object_id for best in alike[:1] if best.confidence >= SURE} - {*without}
