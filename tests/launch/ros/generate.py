"""Builds vision_msgs and tf2_msgs, which have no wheels, into the ROS whose Python runs this.

ROS's own generators write the code, and each package becomes one library under all its names.
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import rosidl_parser.parser
from rosidl_cli.command.generate.api import generate
from rosidl_cli.command.translate.api import translate

PREFIX, SITE = Path(sys.prefix), Path(sysconfig.get_path("platlib"))
HEADER, RESULTS = "std_msgs/Header header", "ObjectHypothesisWithPose[] results"
PACKAGES = {
    "tf2_msgs": {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]},
    "vision_msgs": {
        "Point2D": ["float64 x", "float64 y"],
        "Pose2D": ["Point2D position", "float64 theta"],
        "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
        "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
        "ObjectHypothesis": ["string class_id", "float64 score"],
        "ObjectHypothesisWithPose": [
            "ObjectHypothesis hypothesis",
            "geometry_msgs/PoseWithCovariance pose",
        ],
        "Detection2D": [HEADER, RESULTS, "BoundingBox2D bbox", "string id"],
        "Detection3D": [HEADER, RESULTS, "BoundingBox3D bbox", "string id"],
        "Detection2DArray": [HEADER, "Detection2D[] detections"],
        "Detection3DArray": [HEADER, "Detection3D[] detections"],
    },
}
SUPPORTS = ["c", "fastrtps_c", "introspection_c"]
PARTS = ["generator_c", "generator_py", *(f"typesupport_{name}" for name in SUPPORTS)]
USED = [
    *(f"{name}__rosidl_{part}" for name in ("geometry_msgs", "std_msgs") for part in PARTS),
    *(f"rosidl_typesupport_{name}" for name in (*SUPPORTS, "fastrtps_cpp")),
    *("builtin_interfaces__rosidl_generator_c", "rosidl_runtime_c", "rcutils", "fastcdr"),
]

# Each generator would parse each file again, which is most of the time.
rosidl_parser.parser.parse_idl_string = cache(rosidl_parser.parser.parse_idl_string)


def write_code(package, work):
    (work / "msg").mkdir()
    for name, fields in PACKAGES[package].items():
        (work / "msg" / f"{name}.msg").write_text("\n".join(fields))
    files = [f"{work}:msg/{name}.msg" for name in PACKAGES[package]]
    given = {"package_name": package, "include_paths": [PREFIX / "share"]}
    files = translate(**given, interface_files=files, output_format="idl", output_path=work)
    given |= {"interface_files": files, "output_path": work / package}
    generate(**given, types=["c"])
    (PREFIX / "share" / package / "msg").mkdir(parents=True)
    for description in (work / package).glob("msg/*.json"):  # with its hash, as in a release
        shutil.copy(description, PREFIX / "share" / package / "msg")
    for support in SUPPORTS:
        generate(**given, typesupports=[support])
    generate(**given | {"output_path": SITE / package}, types=["py"])


def build(package):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_code(package, work)
        includes = [work, *(PREFIX / "include").iterdir(), PREFIX / "include"]
        includes += [sysconfig.get_path("include"), np.get_include()]
        entry = SITE / package / f"_{package}_s.ep.rosidl_typesupport_c.c"
        apart = [entry, *work.rglob("*__description.c")]  # their private names would clash
        joined = {
            "all.c": {*work.rglob("*.c"), *(SITE / package).glob("msg/*.c")} - {*apart},
            "all.cpp": {*work.rglob("*.cpp")},
        }
        for name, paths in joined.items():
            (work / name).write_text("".join(f'#include "{path}"\n' for path in sorted(paths)))
        library = SITE / package / f"{package}_s__rosidl_typesupport_c.so"
        command = ["gcc", "-w", "-shared", "-fPIC", "-o", library, *apart, *joined, "-lstdc++"]
        command += [*(f"-I{path}" for path in includes), f"-L{PREFIX / 'lib'}"]
        subprocess.run([*command, *(f"-l{name}" for name in USED)], cwd=work, check=True)
    for part in PARTS:
        (PREFIX / "lib" / f"lib{package}__rosidl_{part}.so").symlink_to(library)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        list(pool.map(build, PACKAGES))
