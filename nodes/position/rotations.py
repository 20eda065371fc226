"""Rotations, between matrices and the quaternions that are reported."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array

type Quaternion = tuple[float, float, float, float]  # x, y, z, w


def quaternion_of(rotation: Array) -> Quaternion:
    vector = cv2.Rodrigues(rotation)[0].ravel()
    half = np.linalg.norm(vector) / 2
    x, y, z, w = (np.r_[vector * np.sinc(half / np.pi) / 2, np.cos(half)].round(4) + 0.0).tolist()
    return x, y, z, w


def rotation_of(quaternion: Quaternion) -> Array:
    half = np.arctan2(np.linalg.norm(quaternion[:3]), quaternion[3])
    return np.asarray(cv2.Rodrigues(2 * np.array(quaternion[:3]) / np.sinc(half / np.pi))[0])
