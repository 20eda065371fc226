"""The peer: OpenCV's SIFT on the whole frame, a FLANN forest and RANSAC, on every core."""

import time
from collections import defaultdict

import cv2
import numpy as np

from benchmarks.measuring import opencv_threads

RATIO, LEAST_PAIRS = 0.8, 10
GOLDEN = 0.618034  # steps of this share cover a sequence evenly, however few they are


class WholeFrameSift:
    def __init__(self, pictures):
        self._sift = cv2.SIFT.create()
        self._matcher = cv2.FlannBasedMatcher({"algorithm": 1, "trees": 4}, {"checks": 32})
        self._stored = []
        for picture in pictures:
            points, descriptors = self._sift.detectAndCompute(picture, None)
            self._stored.append(points)
            self._matcher.add([descriptors])
        self._matcher.train()

    def mean_seconds(self, pictures, budget, load=np.asarray):
        """For one picture, from as many as fit the budget, taken from all over the sequence."""
        with opencv_threads(-1):
            self.find(load(pictures[0]))  # wakes the threads
            start, done = time.perf_counter(), 0
            while done < 2 or time.perf_counter() < start + budget:
                done += 1
                self.find(load(pictures[int(done * GOLDEN % 1 * len(pictures))]))
            return (time.perf_counter() - start) / done

    def find(self, picture):
        """The numbers of the stored pictures that are in this one."""
        points, descriptors = self._sift.detectAndCompute(picture, None)
        if len(points) < LEAST_PAIRS:
            return []
        pairs = defaultdict(list)
        for best, second in self._matcher.knnMatch(descriptors, 2):
            if best.distance < RATIO * second.distance:
                stored = self._stored[best.imgIdx][best.trainIdx]
                pairs[best.imgIdx].append((stored.pt, points[best.queryIdx].pt))
        return [number for number, found in pairs.items() if _is_consistent(np.float32(found))]


def _is_consistent(pairs):
    if len(pairs) < LEAST_PAIRS:
        return False
    pose, agreeing = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 3)
    return pose is not None and agreeing.sum() >= LEAST_PAIRS
