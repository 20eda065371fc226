import time

import numpy as np

from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.capture.sources.recording import Recorder
from foveate.nodes.capture.stage import CaptureStage
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.envelope import Position


def test_a_recording_has_whole_frames_at_the_times_of_their_results(tmp_path, monkeypatch):
    encode = Recorder._encode
    monkeypatch.setattr(Recorder, "_encode", lambda *given: (time.sleep(0.05), encode(*given)))
    pictures = list(np.random.default_rng(0).integers(0, 256, (4, 96, 128, 3), np.uint8))
    settings = SourceSettings(rate=10, record=str(tmp_path / "run.mkv"))
    with open_source(pictures, settings, report=print) as source:
        stage = CaptureStage(source, finest_pixels=64 * 48)
        stage.resume_after(Position(number=70, time=7.0, dropped=0, sent=70))
        for number in range(71, 75):
            stage.prepare(frame := stage.step(60))
            assert (frame.number, frame.time) == (number, number / 10)
            assert (frame.size, frame.image.shape) == ((128, 96), (48, 64, 3))
    with open_source(tmp_path / "run.mkv", SourceSettings(), report=print) as source:
        replay = [source.read(60) for _ in pictures]
    assert [frame.time for frame in replay] == [7.1, 7.2, 7.3, 7.4]
    assert np.array_equal([frame.image for frame in replay], pictures)
