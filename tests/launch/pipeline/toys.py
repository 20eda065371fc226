"""Small stages on the real machinery. As a script, this is the command line with them.

TOY_FAULT=STAGE:KIND:NUMBER makes a stage `raise` or `spin` at that frame, `fail` at every frame
from that one on, or `sleep` that many milliseconds at each.
"""

import os
import time
from contextlib import nullcontext

from foveate.pipeline.table import NODES as REAL
from foveate.pipeline.table import Node
from foveate.stream.messages import Feedback, Frame, Recognized
from foveate.stream.results import Event, Result, Sighting


class Passer:
    def __init__(self, name, plan):
        self.plan = plan
        stage, self.fault, number = os.environ.get("TOY_FAULT", "::0").split(":")
        self.number = int(number)
        if stage != name:
            self.fault = None

    def warm_up(self):
        pass

    def step(self, frame):
        due = frame.number >= self.number and (self.fault == "fail" or not self.plan.restarted)
        if self.fault == "sleep":
            time.sleep(self.number / 1000)
        if due and self.fault in ("raise", "fail"):
            raise ZeroDivisionError("the toy broke")
        while due and self.fault == "spin":
            pass
        return frame


class Reporter(Passer):
    """Reports what came with each frame, as if that were an object."""

    def step(self, frame):
        super().step(frame)
        height, width = frame.image.shape[:2]
        seen = Sighting(
            id=frame.feedback.frame,
            name=frame.controls.find if frame.controls.learn else "not learning",
            track=self.plan.first_track,
            confidence=float(frame.image[0, 0, 0]),
            box=(0, 0, width, height),
            outline=[(0, 0), (width, 0), (0, height)],
        )
        events = [Event("learned", frame.number)]
        result = Result(frame.number, frame.time, (width, height), [seen], [], events)
        picture = frame.image if frame.controls.picture else None
        return Recognized(result, Feedback(frame.number), picture)


def _node(name, kind):
    return Node("toys", Frame, lambda plan, _: nullcontext(kind(name, plan)))


NODES = {
    "capture": REAL["capture"],
    "saliency": _node("saliency", Passer),
    "features": _node("features", Passer),
    "recognition": _node("recognition", Reporter),
}

if __name__ == "__main__":
    from foveate.cli import main
    from foveate.pipeline.supervisor import Pipeline

    Pipeline.table = "toys:NODES"
    main()
