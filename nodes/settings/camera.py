"""What is known of the camera's optics and mounting."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section


class CameraSettings(Section, frozen=True):
    # What results and the history call this camera.
    name: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    # Flip each picture left to right, before anything else, for a camera that mirrors.
    mirror: bool = False
    # Degrees by which each picture is then turned clockwise to be upright: a multiple of 90.
    rotate: Annotated[int, Meta(ge=-360, le=360, multiple_of=90)] = 0
    # Degrees across the upright picture's width. Gives bearings, and is needed for positions.
    field_of_view: Annotated[float, Meta(gt=0, lt=180)] | None = None
    # A ROS or OpenCV calibration (YAML). The same, allowing for the lens's distortion.
    calibration: Annotated[str, Meta(min_length=1)] | None = None
    # Boxes in which nothing is sought or learned, each [x0, y0, x1, y1] in pixels.
    ignore: tuple[tuple[float, float, float, float], ...] = ()

    def __post_init__(self) -> None:
        if self.name is not None and not (self.name.isprintable() and self.name.strip()):
            raise ValueError("a camera's name must be printable, and not blank")
        if self.field_of_view and self.calibration:
            raise ValueError("give either field_of_view or calibration")
        if not all(x0 < x1 and y0 < y1 for x0, y0, x1, y1 in self.ignore):
            raise ValueError("each box to ignore needs x0 < x1 and y0 < y1")

    @property
    def has_optics(self) -> bool:
        return bool(self.field_of_view or self.calibration)

    @property
    def quarter_turns(self) -> int:
        return self.rotate // 90 % 4
