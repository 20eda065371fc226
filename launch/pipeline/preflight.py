"""What can be refused before any process starts or any file is made."""

from collections.abc import Sequence
from pathlib import Path

from foveate.nodes.database.reader import Reader, check
from foveate.pipeline.node_sockets import open_ring
from foveate.pipeline.table import Plan
from foveate.settings import Settings
from foveate.stream.sockets import Sockets


def check_recognition(db: Path, settings: Settings, *, learn: bool) -> None:
    check(db, may_create=learn)
    if settings.camera.calibration:
        from foveate.nodes.bearing import Bearings

        Bearings(settings.camera)


def check_target(db: Path, find: str | None) -> None:
    if find is not None:
        with Reader(db) as reader:
            reader.resolve(find)


def check_network(names: Sequence[str], plan: Plan) -> None:
    for name in names:
        with Sockets(plan.settings.network.keys) as sockets:
            open_ring(sockets, name, plan)
