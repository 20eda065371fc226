"""The life of one node, from its plan to its last word."""

import re
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from foveate.pipeline.lifeline import Failure, Lifeline, LifelineClosed, Notice
from foveate.pipeline.relay import LastOutlet, Outlet, relay
from foveate.pipeline.station import Pulse, Station
from foveate.pipeline.table import Node, Plan
from foveate.stream.errors import FoveateError
from foveate.stream.parcels import STAGES


def serve(
    name: str, nodes: Mapping[str, Node], lifeline: Lifeline, plan: Plan | None = None
) -> None:
    """Run a node until its lifeline closes, or it fails."""
    try:
        _work(name, nodes[name], lifeline, plan or lifeline.receive(Plan))
    except LifelineClosed:
        pass
    except FoveateError as error:
        lifeline.send(Failure(str(error), error.status))
    except Exception as error:
        lifeline.send(Failure(_cause(error)))


def _work(name: str, node: Node, lifeline: Lifeline, plan: Plan) -> None:
    pulse = Pulse(lifeline)
    if name != STAGES[0]:
        _prepare_vision(node, pulse)
    with node.open(plan, lambda text: lifeline.send(Notice(text))) as stage:
        if name != STAGES[0]:
            stage.warm_up()
        with Station(name, node.takes, plan, lifeline, pulse) as station:
            if name == STAGES[0]:
                from foveate.pipeline.feeder import Feeder

                Feeder(station, stage, alone=plan.alone).run()
            else:
                last = name == STAGES[-1]
                outlet = LastOutlet(station, plan.results) if last else Outlet(station)
                relay(station, stage.step, outlet)


def _prepare_vision(node: Node, pulse: Pulse) -> None:
    import_module(node.module)
    if "numba" in sys.modules:
        from foveate.kernels.jit import on_compile

        on_compile(pulse.compile_started, pulse.compile_finished)


def _cause(error: Exception) -> str:
    """A crash in one line, without any URL, as a library's message may quote its password."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = re.sub(r"\w+://.*", "(a URL)", " ".join(str(error).split()))
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {text}"
