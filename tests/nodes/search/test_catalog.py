import numpy as np
import pytest

from foveate.nodes.database.errors import Missing
from foveate.nodes.database.store import Store
from foveate.nodes.search import catalog as catalog_module
from foveate.nodes.search.catalog import Catalog
from foveate.stream.results import Event


def found(bench, seed):
    return [match.object_id for match in bench.find(bench.shoot(bench.package(seed))).matches]


def contents(catalog):
    return {i: (catalog.name(i), catalog.views_of(i)) for i in range(50) if i in catalog}


def test_each_write_takes_effect_at_once(bench):
    catalog = bench.catalog
    first, second = bench.teach(None, bench.package(0)), bench.teach("rice", bench.package(1))
    side = catalog.add_view(first, bench.view(bench.package(2)))
    assert (found(bench, 2), catalog.owner(side)) == ([first], first)
    catalog.merge(second, first)
    assert (found(bench, 1), catalog.name(first), catalog.resolve(second)) == (
        [first],
        "rice",
        first,
    )


def test_memory_and_file_agree_after_any_writes(bench):
    rng, catalog, view = np.random.default_rng(0), bench.catalog, bench.view(bench.package(0))
    for step in range(45):
        ids, action = list(contents(catalog)), rng.integers(6)
        if len(ids) < 2 or action < 3:
            catalog.add_object(view, f"thing {step}" if action % 2 else None)
        elif action == 3:
            catalog.merge(*rng.choice(ids, 2).tolist())
        elif action == 4:
            catalog.add_view(ids[0], view)
        else:
            with Store(bench.store.path, mode="write") as other:
                other.forget(ids[-1])
            catalog.refresh()
    assert contents(catalog) == contents(Catalog(bench.store, bench.settings.search))


def test_another_programs_changes_are_taken_up(bench):
    a, b, c = (bench.teach(None, bench.package(seed)) for seed in range(3))
    assert bench.catalog.refresh() == []
    with Store(bench.store.path, mode="write") as other:
        other.merge(a, b)
        other.rename(b, "tea")
        other.forget(c)
        new, _ = other.add_object([bench.view(bench.package(3))])
    assert found(bench, 2) == []  # gone from the file before the catalog knows it
    assert bench.catalog.refresh() == [Event("merged", a, into=b), Event("forgotten", c)]
    assert (found(bench, 0), bench.catalog.name(b), found(bench, 3)) == ([b], "tea", [new])
    with pytest.raises(Missing):
        bench.catalog.add_view(c, bench.view(bench.package(2)))


def test_decoded_views_are_kept_up_to_a_limit(bench, monkeypatch):
    monkeypatch.setattr(catalog_module, "CACHE_BYTES", 1_000_000)
    catalog = bench.catalog
    views = [catalog.add_object(bench.view(bench.package(seed)))[1] for seed in range(4)]
    loaded = [catalog.view(view) for view in views]
    assert catalog.view(views[-1]) is loaded[-1]
    assert catalog.view(views[0]) is not loaded[0]


def test_a_large_import_is_taken_up_in_parts(bench, monkeypatch):
    monkeypatch.setattr(catalog_module, "AT_ONCE", 2)
    view, loaded = bench.view(bench.package(0)), []
    with Store(bench.store.path, mode="write") as other:
        for _ in range(5):
            other.add_object([view])
    for _ in range(4):
        bench.catalog.refresh()
        loaded.append(bench.catalog.newest_view)
    assert loaded == [2, 4, 5, 5]
    assert contents(bench.catalog) == contents(Catalog(bench.store, bench.settings.search))
