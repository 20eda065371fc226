"""`foveate.prepare`: do ahead of time what a first run would wait for."""

import tempfile
from contextlib import closing
from pathlib import Path

from foveate.nodes.features.weights import fetch_weights
from foveate.settings import Settings, SettingsLike, load_settings
from foveate.stream.errors import FoveateError
lazy from foveate.nodes.features.stage import FeatureStage
lazy from foveate.nodes.photos import teach
lazy from foveate.nodes.recognition.stage import RecognitionStage
lazy from foveate.nodes.saliency.stage import SaliencyStage

PATIENCE = 30.0  # seconds for the hub to answer; longer than a run's, as nothing else is waiting


def prepare(settings: SettingsLike = None) -> Path | None:
    """Fetch the network's weights and compile the kernels. Returns the weights' file, if enabled.

    If the weights cannot be had, the kernels are still compiled, and `FoveateError` says why.
    """
    loaded = load_settings(settings)
    try:
        weights = fetch_weights(loaded.weights, PATIENCE) if loaded.weights.enabled else None
    except FoveateError:
        _compile(load_settings(loaded, {"weights": {"enabled": False}}))
        raise
    _compile(loaded)
    return weights


def _compile(settings: Settings) -> None:

    for model in "itti", "safe":
        SaliencyStage(load_settings(settings, {"attention": {"model": model}})).warm_up()
    FeatureStage(settings).warm_up()
    with (
        tempfile.TemporaryDirectory(prefix="foveate-") as folder,
        closing(RecognitionStage(settings, Path(folder, "empty.db"), learn=True)) as recognition,
    ):
        recognition.warm_up()
    teach.warm_up()
