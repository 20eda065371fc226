"""CURVE keys: one pair that all nodes share, and one for subscribers."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

import zmq
from zmq.utils import z85

from foveate.stream.errors import InputError

type Role = Literal["node", "subscriber"]
_KEY_BYTES = 32


class KeyPair(NamedTuple):
    public: bytes
    secret: bytes


def make_keys(folder: Path) -> None:
    """Write both pairs into a new folder that only its owner may read."""
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError:
        raise InputError(f"{folder} exists already, and keys are never overwritten.") from None
    for role in "node", "subscriber":
        for kind, key in zip(KeyPair._fields, zmq.curve_keypair(), strict=True):
            path = folder / f"{role}.{kind}"
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(key + b"\n")


def public_key(folder: Path, role: Role) -> bytes:
    return _read(folder / f"{role}.public")


def key_pair(folder: Path, role: Role) -> KeyPair:
    secret = _read(folder / f"{role}.secret")
    return KeyPair(zmq.curve_public(secret), secret)


def _read(path: Path) -> bytes:
    try:
        key = path.read_bytes().strip()
    except OSError as error:
        raise InputError(f"Cannot read the key {path}: {error.strerror}.") from None
    if len(key) != _KEY_BYTES * 5 // 4 or not set(key) <= set(z85.Z85CHARS):
        raise InputError(f"{path} is not a key that `foveate keys` made.")
    return key
