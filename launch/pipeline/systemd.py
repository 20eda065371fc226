"""Readiness and watchdog notices for systemd. Outside a service they do nothing."""

import os
import socket
from contextlib import suppress


def notify(*assignments: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # the abstract namespace
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
        manager.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)
