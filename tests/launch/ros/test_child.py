import sys

import pytest

from foveate import InputError
from foveate.ros.child import Child, ros_python


def test_a_python_without_ros_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with pytest.raises(InputError, match=r"No python3 on the PATH can import rclpy: source"):
        ros_python(None)
    with pytest.raises(InputError, match="cannot import rclpy"):
        ros_python(sys.executable)
    with pytest.raises(InputError, match="Cannot run"):
        ros_python(str(tmp_path))


def test_a_missing_package_is_named_as_apt_knows_it(tmp_path, monkeypatch):
    for name in "rclpy", "std_srvs", "diagnostic_msgs", "sensor_msgs", "tf2_msgs":
        (tmp_path / name).mkdir()
        (tmp_path / name / "node.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("ROS_DISTRO", "humble")
    with pytest.raises(InputError, match="has no vision_msgs: install ros-humble-vision-msgs"):
        ros_python(sys.executable)


def test_a_bridge_that_hangs_is_replaced_but_not_one_that_is_still_starting(tmp_path):
    python, said = tmp_path / "python", []
    python.write_text("#!/bin/sh\nexec cat\n")
    python.chmod(0o755)
    with Child(str(python), tmp_path, "foveate", [], said.append) as child:
        child.check(heard=False, hung=True)
        child.check(heard=True, hung=False)
        assert not said
        child.check(heard=False, hung=True)
    assert said == ["The bridge to ROS hangs. Restarting it."]
