"""`foveate demo`."""

from pathlib import Path
lazy from tempfile import TemporaryDirectory

from foveate.commands.options import (
    ConfigOption,
    HeadlessOption,
    JsonlOption,
    ModelOption,
    PublishOption,
    VideoOutOption,
)
from foveate.commands.terminal import say
lazy from foveate.commands.running import run_to_end
lazy from foveate.nodes.capture.sources.opening import DEMO
lazy from foveate.pipeline.outputs import check_outputs
lazy from foveate.pipeline.supervisor import Pipeline
lazy from foveate.settings import load_settings
lazy from foveate.stream.messages import Recognized


def demo(
    config: ConfigOption = None,
    headless: HeadlessOption = False,
    model: ModelOption = None,
    jsonl: JsonlOption = None,
    publish: PublishOption = None,
    video_out: VideoOutOption = None,
) -> None:
    """Watch it learn and recognize objects in a built-in scene."""

    output = {"jsonl": jsonl, "publish": publish, "video": video_out}
    settings = load_settings(config, {"attention": {"model": model}, "output": output})
    with TemporaryDirectory(prefix="foveate-demo-") as folder:
        db = Path(folder, "demo.db")
        check_outputs(settings, DEMO, db, config)
        pipeline = Pipeline(DEMO, db, settings, report=say)
        run_to_end(pipeline, viewer=not headless, narrate=_narrate)


def _narrate(recognized: Recognized) -> None:
    result = recognized.result
    learned = {event.id for event in result.events if event.type == "learned"}
    for event in result.events:
        if event.type == "learned":
            say(f"{result.time:5.1f} s  learned object {event.id}")
        elif event.type == "appeared" and event.id not in learned:
            say(f"{result.time:5.1f} s  recognized object {event.id}")
