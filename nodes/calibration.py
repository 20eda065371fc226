"""Camera calibrations, in the YAML that ROS or OpenCV writes."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import yaml
from msgspec import Meta, Struct

from foveate.stream.errors import InputError
from foveate.stream.messages import CameraInfo

_Side = Annotated[int, Meta(gt=0)]
_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 14, "equidistant": 4}
_DIRECTIVE = re.compile(r"^%YAML.*$", re.MULTILINE)  # OpenCV's `%YAML:1.0` is not YAML


class _Matrix(Struct):
    data: list[Annotated[float, Meta(gt=-1e9, lt=1e9)]]


class Calibration(Struct):
    image_width: _Side
    image_height: _Side
    camera_matrix: _Matrix
    distortion_coefficients: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] | None = None
    fisheye_model: bool | None = None  # how OpenCV's calibration program names the model

    def __post_init__(self) -> None:
        matrix, count = self.camera_matrix.data, len(self.distortion_coefficients.data)
        if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0:
            raise ValueError("camera_matrix needs nine numbers, with focal lengths above 0")
        if matrix[6:8] != [0, 0]:
            raise ValueError("camera_matrix must be given by rows, and so end in 0, 0, 1")
        if not (0 < matrix[2] < self.image_width and 0 < matrix[5] < self.image_height):
            raise ValueError("the centre in camera_matrix lies beyond image_width or image_height")
        if count == 4 and self.distortion_model is None and self.fisheye_model is None:
            raise ValueError(
                "four coefficients fit two models, so add `distortion_model: equidistant` "
                "for a fisheye, or else `distortion_model: plumb_bob`"
            )
        if count > _COEFFICIENTS[self.model]:
            raise ValueError(f"there are too many coefficients for {self.model}")

    @property
    def is_fisheye(self) -> bool:
        return self.model == "equidistant"

    @property
    def coefficients(self) -> list[float]:
        """All that the model has, in OpenCV's order."""
        given = self.distortion_coefficients.data
        return given + [0.0] * (_COEFFICIENTS[self.model] - len(given))

    @property
    def model(self) -> str:
        unnamed = "equidistant" if self.fisheye_model else "rational_polynomial"
        return self.distortion_model or unnamed


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    """Reads `!!opencv-matrix` and its like as the plain mappings that they are."""


def _untagged(loader: _Loader, _: str, node: yaml.MappingNode) -> Any:
    return loader.construct_mapping(node)


yaml.add_multi_constructor("tag:yaml.org,2002:opencv-", _untagged, _Loader)


def from_camera_info(info: CameraInfo) -> Calibration:
    try:
        return msgspec.convert(_fields(info), Calibration)
    except msgspec.ValidationError as error:
        raise InputError(f"The camera_info is no calibration: {error}.") from None


def read_camera_info(path: Path) -> CameraInfo:
    given = read_calibration(path)
    matrix, coefficients = tuple(given.camera_matrix.data), tuple(given.coefficients)
    return CameraInfo(given.image_width, given.image_height, matrix, coefficients, given.model)


def write_camera_info(path: Path, info: CameraInfo) -> None:
    path.write_text(yaml.safe_dump(_fields(info), default_flow_style=None), "utf-8")


def _fields(info: CameraInfo) -> dict[str, object]:
    return {
        "image_width": int(info.width),
        "image_height": int(info.height),
        "camera_matrix": {"data": list(info.k)},
        # Drivers pad the coefficients with zeros, to the length of the longest model.
        "distortion_coefficients": {"data": np.trim_zeros(np.array(info.d, float), "b").tolist()},
        "distortion_model": info.distortion_model or "plumb_bob",
    }


def read_calibration(path: Path) -> Calibration:
    try:
        text = _DIRECTIVE.sub("", path.read_text("utf-8-sig", errors="replace"))
        # YAML 1.1 reads 1e-05 as text, so numbers are converted from text too.
        return msgspec.convert(yaml.load(text, _Loader), Calibration, strict=False)
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a ROS or OpenCV camera calibration: {error}.") from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", at line {mark.line + 1}" if mark else " in UTF-8"
        raise InputError(f"The calibration {path} is not valid YAML{where}.") from None
