"""The life of one node, from receiving its plan to its exit."""

import re
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from foveate.pipeline.control_channel import ChannelClosed, ControlChannel, Failure, Notice
from foveate.pipeline.node_sockets import NodeSockets, Pulse
from foveate.pipeline.relay import LastOutlet, Outlet, relay
from foveate.pipeline.table import Node, Plan
from foveate.stream.envelope import STAGES
from foveate.stream.errors import FoveateError, is_out_of_memory


def serve(
    name: str, nodes: Mapping[str, Node], channel: ControlChannel, plan: Plan | None = None
) -> None:
    """Run a node until its control channel closes, or it fails."""
    try:
        _work(name, nodes[name], channel, plan or channel.receive(Plan))
    except ChannelClosed:
        pass
    except FoveateError as error:
        channel.send(Failure(str(error), error.status))
    except Exception as error:
        channel.send(Failure(_cause(error)))


def _work(name: str, node: Node, channel: ControlChannel, plan: Plan) -> None:
    pulse = Pulse(channel)
    if name != STAGES[0]:
        _prepare_vision(node, pulse)
    with node.open(plan, lambda text: channel.send(Notice(text))) as stage:
        if name != STAGES[0]:
            stage.warm_up()
        with NodeSockets(name, node.takes, plan, channel, pulse) as sockets:
            if name == STAGES[0]:
                from foveate.pipeline.feeder import Feeder

                Feeder(sockets, stage, alone=plan.alone).run()
            else:
                last = name == STAGES[-1]
                outlet = LastOutlet(sockets, plan.results) if last else Outlet(sockets)
                relay(sockets, stage, outlet)


def _prepare_vision(node: Node, pulse: Pulse) -> None:
    import_module(node.module)
    if "numba" in sys.modules:
        from foveate.kernels.jit.compiler import on_compile

        on_compile(pulse.compile_started, pulse.compile_finished)


def _cause(error: Exception) -> str:
    """A crash in one line, without any URL, as a library's message may quote its password."""
    if is_out_of_memory(error):
        return "there is not enough memory"
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = re.sub(r"\w+://.*", "(a URL)", " ".join(str(error).split()))
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {text}"
