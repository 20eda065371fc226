"""From what each moment shows to visits, and a picture of each."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from foveate.archive.backtracking import Moment
from foveate.archive.findings import Find
from foveate.archive.job import Job
from foveate.kernels.geometry.boxes import box_area
from foveate.nodes.database.visits import OpenVisits, Visit
from foveate.stream.results import Result, Sighting
lazy from foveate.nodes.outputs.drawing import annotate
lazy from foveate.nodes.outputs.pictures import encode_drawing


def summarize(moments: Iterable[Moment], job: Job) -> Iterator[Find]:
    visits = OpenVisits(job.settings.camera.name, None)
    clearest: dict[int, tuple[Sighting, Moment]] = {}  # for each visit under way

    def finished(visit: Visit) -> Find:
        thing, moment = clearest.pop(visit.id)
        return Find(visit, _jpeg(thing, moment), _clarity(thing)) if job.pictures else Find(visit)

    for moment in moments:
        for time, date in moment.times:
            yield from map(finished, visits.note(time, date, moment.sightings))
            for thing in moment.sightings:
                if thing.id not in clearest or _clarity(thing) > _clarity(clearest[thing.id][0]):
                    clearest[thing.id] = thing, moment
    yield from map(finished, visits.end())


def _clarity(thing: Sighting) -> float:
    """Size counts too, as a thing that is half out of the picture may be named as surely."""
    return thing.confidence * math.sqrt(box_area(np.array(thing.box)))


def _jpeg(thing: Sighting, moment: Moment) -> bytes:
    zoom = max(moment.picture.shape) / max(moment.size)
    x0, y0, x1, y1 = (zoom * edge for edge in thing.box)
    outline = [(zoom * x, zoom * y) for x, y in thing.outline]
    shown = [replace(thing, box=(x0, y0, x1, y1), outline=outline)]
    return encode_drawing(
        annotate(moment.picture, Result(0, 0, moment.size, shown, [], [])), ".jpg"
    )
