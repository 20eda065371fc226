"""The network: a pretrained backbone, and foveate's two small heads."""
