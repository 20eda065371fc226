"""Settings of the attention models."""

from typing import Annotated, Literal

from msgspec import Meta

from foveate.nodes.settings.section import Section

type Model = Literal["itti", "safe"]
MASK_SCALES = 0.01, 100
MOST_FIXATIONS = 10_000  # a scan that may revisit has no end of its own


class AttentionSettings(Section, frozen=True):
    # Itti and Koch's model is the quicker; SAFE's fixations stay put when the picture turns.
    model: Model = "itti"
    # The factor on SAFE's mask sizes: smaller finds finer things, and takes longer.
    mask_scale: Annotated[float, Meta(ge=MASK_SCALES[0], le=MASK_SCALES[1])] = 1.0
