import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))

from ros_graph import Graph
from ros_scene import make_scene


@pytest.fixture(scope="session")
def ros():
    folder = os.environ.get("FOVEATE_TEST_ROS")
    if not folder:
        pytest.skip("needs a real ROS 2: run `.ci/ros FOLDER`, and set FOVEATE_TEST_ROS=FOLDER")
    return folder


@pytest.fixture(scope="session")
def new_graph(ros, tmp_path_factory):
    def new():
        try:
            return Graph(ros, tmp_path_factory.mktemp("graph"))
        except PermissionError as error:
            pytest.skip(str(error))

    return new


@pytest.fixture(scope="session")
def scene(ros, tmp_path_factory):
    return make_scene(tmp_path_factory.mktemp("scene"))
