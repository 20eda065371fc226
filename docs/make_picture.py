"""Draw the README's picture from the demo scene: python docs/make_picture.py"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import foveate
from foveate.nodes.capture.sources.demo import demo_frames
from foveate.nodes.outputs.drawing import annotate

with tempfile.TemporaryDirectory() as folder, foveate.Recognizer(Path(folder, "db")) as recognizer:
    visits = [[]]
    for frame in demo_frames():
        result = recognizer.process(frame)
        if len(result.objects) == 6:
            visits[-1].append(annotate(frame, result))
        elif visits[-1]:
            visits.append([])

first, *_, last = (visit[len(visit) // 2] for visit in visits if visit)
pair = cv2.resize(np.hstack([first, last]), (960, 360), interpolation=cv2.INTER_AREA)
Image.fromarray(pair[..., ::-1]).save(Path(__file__).with_name("demo.webp"), quality=88)
