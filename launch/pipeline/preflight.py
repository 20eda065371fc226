"""What can be refused before any process starts or any file is made."""

from collections.abc import Sequence
from pathlib import Path

from foveate.nodes.database.reader import check
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings
from foveate.pipeline.station import open_ring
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
        with Store(db, DatabaseSettings(), mode="read") as store:
            store.resolve(find)


def check_network(names: Sequence[str], plan: Plan) -> None:
    for name in names:
        with Sockets(plan.settings.network.keys) as sockets:
            open_ring(sockets, name, plan)
