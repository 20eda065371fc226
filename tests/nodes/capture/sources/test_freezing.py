"""A still scene is not a frozen camera, though an encoder may make it look like one."""

import time

import av
import numpy as np

from foveate.nodes.capture.sources.decoder import Decoder
from foveate.nodes.capture.sources.feed import Feed
from foveate.nodes.capture.sources.live import Watched
from foveate.nodes.settings.source import SourceSettings

SETTINGS = SourceSettings(freeze_timeout=0.05, stall_timeout=60)


def watch(films, reader, pictures):
    """Plays them as a live stream at CRF 35. Returns the most identical frames in a row."""

    def coarsely(stream):
        stream.codec_context.options = {"crf": "35", "g": "40", "bf": "0"}

    film = av.open(films.write("a.mkv", pictures, prepare=coarsely))
    shots = list(Decoder(film, "It", SETTINGS, print, endless=False).feed())
    paced = (time.sleep(0.005) or shot for shot in shots)
    feed = Feed("It", paced, "h264", endless=True)
    with Watched(feed, None, "It", SETTINGS, reader.reports.append) as source:
        source._thread.join()
    images = np.array([shot.image for shot in shots])
    changes = np.flatnonzero((images[1:] != images[:-1]).any(axis=(1, 2, 3)))
    return np.diff([-1, *changes, len(images) - 1]).max()


def test_a_still_scene_whose_noise_the_encoder_drops_is_not_frozen(films, reader):
    noise = np.random.default_rng(0).integers(0, 3, (90, 64, 96, 3), np.uint8)
    assert watch(films, reader, list(films.picture(5) // 2 + noise)) >= 20
    assert reader.reports == []


def test_a_picture_that_even_a_key_frame_repeats_is_frozen(films, reader):
    watch(films, reader, [np.zeros((64, 96, 3), np.uint8)] * 50)
    assert reader.reports == ["It is frozen on one picture."]
