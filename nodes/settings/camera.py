"""What is known of the camera's optics and mounting."""

from foveate.nodes.settings.section import Section


class CameraSettings(Section, frozen=True):
    ignore: tuple[tuple[float, float, float, float], ...] = ()  # x0, y0, x1, y1 in pixels
