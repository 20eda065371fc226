import weakref

import numpy as np

from foveate.nodes.search import templates


def test_templates_are_kept_for_a_limited_number_of_views(bench, monkeypatch):
    monkeypatch.setattr(templates, "MOST_VIEWS", 2)
    views, pose = [bench.view(bench.package(seed)) for seed in range(5)], np.eye(3)
    made = [weakref.ref(templates.template(view, pose).tones) for view in views]
    assert sum(tones() is not None for tones in made) <= 2
    assert templates.template(views[-1], pose).tones is made[-1]()
