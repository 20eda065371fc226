"""All settings, and how they are read from a file and from options."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.section import Section
from foveate.stream.errors import InputError
from foveate.viewer.settings import ViewerSettings

type Text = Annotated[str, Meta(min_length=1)]
type Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class OutputSettings(Section, frozen=True):
    # A file of results, one a line; `-` is standard output.
    jsonl: Text | None = None
    # A file for the annotated video.
    video: Text | None = None
    # A new folder for a ROS 2 bag of detections.
    bag: Text | None = None
    # A ZeroMQ endpoint for results and health.
    publish: Text | None = None


class NetworkSettings(Section, frozen=True):
    # Where `foveate node capture` listens for feedback: its machine's numeric address and a port.
    capture: Text = "tcp://127.0.0.1:5601"
    # Where `foveate node saliency` listens.
    saliency: Text = "tcp://127.0.0.1:5602"
    # Where `foveate node features` listens.
    features: Text = "tcp://127.0.0.1:5603"
    # Where `foveate node recognition` listens.
    recognition: Text = "tcp://127.0.0.1:5604"
    # The folder that `foveate keys` made. With it, all ZeroMQ traffic over TCP is encrypted.
    keys: Text | None = None


class SupervisorSettings(Section, frozen=True):
    # Restarts allowed within `restart_window`. More ride out a bad spell; fewer give up sooner.
    restarts: Annotated[int, Meta(ge=0)] = 5
    # Seconds for which a restart counts against that budget.
    restart_window: Seconds = 60.0
    # Seconds without progress after which a node of a live run counts as hung. Less recovers
    # sooner; more spares a slow computer needless restarts.
    hang_timeout: Seconds = 3.0
    # The same for a replay, where a restart would cost exactness and so the run fails instead.
    replay_hang_timeout: Seconds = 60.0
    # Seconds that a node may take to start, compiling included.
    start_timeout: Seconds = 600.0


class Settings(StageSettings, frozen=True):
    output: OutputSettings = field(default_factory=OutputSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    supervisor: SupervisorSettings = field(default_factory=SupervisorSettings)
    viewer: ViewerSettings = field(default_factory=ViewerSettings)


type SettingsLike = StageSettings | Mapping[str, Any] | str | PathLike[str] | None


def load_settings(
    given: SettingsLike = None, overrides: Mapping[str, Any] | None = None
) -> Settings:
    """Settings from a TOML file, nested dicts or `Settings`.

    An override of None changes nothing, and one of `UNSET` restores the default.
    """
    if isinstance(given, str | PathLike):
        tables = _read_toml(Path(given))
        _validated(tables, f"in {given}")
    else:
        tables = msgspec.to_builtins(given or {}, enc_hook=str)
    return _validated(_overridden(tables, overrides or {}), "as given")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the settings in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The settings in {path} are not UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The settings in {path} are not valid TOML: {error}.") from None


def _overridden(tables: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(tables)
    for name, value in overrides.items():
        if isinstance(value, Mapping):
            merged[name] = _overridden(merged.get(name, {}), value)
        elif value is msgspec.UNSET:
            merged.pop(name, None)
        elif value is not None:
            merged[name] = msgspec.to_builtins(value, enc_hook=str)
    return merged


def _validated(tables: Mapping[str, Any], origin: str) -> Settings:
    try:
        return msgspec.convert(tables, Settings)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        name = place.rstrip("`")
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
            name = f"{name}.{unknown[1]}".lstrip(".")
            raise InputError(f"The setting `{name}` {origin} is unknown.") from None
        cause = cause[0].lower() + cause[1:].rstrip(".")
        raise InputError(f"The setting `{name}` {origin} is invalid: {cause}.") from None
