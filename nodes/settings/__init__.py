"""The stages' settings. These modules import nothing heavy."""

from msgspec import field

from foveate.nodes.settings.attention import AttentionSettings
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.database import DatabaseSettings
from foveate.nodes.settings.search import SearchSettings
from foveate.nodes.settings.section import Section
from foveate.nodes.settings.source import SourceSettings
from foveate.nodes.settings.video import VideoSettings
from foveate.nodes.settings.weights import WeightsSettings


class StageSettings(Section, frozen=True):
    source: SourceSettings = field(default_factory=SourceSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    attention: AttentionSettings = field(default_factory=AttentionSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    video: VideoSettings = field(default_factory=VideoSettings)
    database: DatabaseSettings = field(default_factory=DatabaseSettings)
    weights: WeightsSettings = field(default_factory=WeightsSettings)
