import numpy as np

import foveate
from foveate.nodes.capture.sources.demo import demo_scene


def test_the_demos_things_are_each_learned_once_and_known_when_they_return(studio):
    seen, results = {}, []
    with foveate.Recognizer(studio.db) as recognizer:
        for frame, boxes in demo_scene():
            results.append(recognizer.process(frame))
            for thing in results[-1].objects:
                overlaps = [studio.iou(thing.box, box) for box in boxes]
                if max(overlaps) > 0.7:
                    seen.setdefault(int(np.argmax(overlaps)), set()).add((thing.id, thing.track))
    assert len(studio.events(results, "learned")) == len(seen) == 6, seen
    for pairs in seen.values():
        assert len({id_ for id_, _ in pairs}) == 1, seen
        assert len(pairs) == 2, seen
