"""Image embeddings: the last hidden state of a frozen transformers model."""

import numpy as np
import pyarrow as pa
import torch
from PIL import Image
from transformers import AutoModel

# From its module: under the package's own name, releases before 5.20 ask for torchvision, which PIL does without.
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from pulab._support.runtime import Device
from pulab.encoders.forward import forward
from pulab.encoders.settings import ImageEncoder
from pulab.encoders.weights import check_loaded
from pulab.tables.columns.images import open_upright

IMAGES_PER_BATCH = {"cpu": 16, "cuda": 128}


class ImageModel:
    def __init__(self, folder: str, device: Device, dtype: torch.dtype, settings: ImageEncoder) -> None:
        # The PIL backend needs no torchvision.
        self.processor = AutoImageProcessor.from_pretrained(folder, backend="pil", trust_remote_code=False)
        model, loading = AutoModel.from_pretrained(
            folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        check_loaded(model, loading["missing_keys"])
        model = model.to(device).eval()
        self.model = getattr(model, "vision_model", model)  # CLIP and its kin have a text half too
        self.device = device
        self.dtype = dtype
        self.settings = settings
        self.batch_size = IMAGES_PER_BATCH[device]

    def batches(self, files: pa.ChunkedArray) -> list[np.ndarray]:
        return np.split(np.arange(len(files)), range(self.batch_size, len(files), self.batch_size))

    def encode(self, files: list[bytes]) -> np.ndarray:
        images = [open_upright(file).convert("RGB") for file in files]
        options = {}
        size = self.settings.size
        if size:
            images = [image.resize((size, size), Image.Resampling.BILINEAR) for image in images]
            options = {"do_resize": False, "do_center_crop": False}
        pixels = self.processor(images, return_tensors="pt", **options)["pixel_values"]
        return forward(self._embed, pixels, self.device)

    @torch.inference_mode()
    def _embed(self, pixels: torch.Tensor) -> np.ndarray:
        state = self.model(pixels.to(self.device, self.dtype)).last_hidden_state.float()
        if self.settings.pooling == "mean":
            # A convolutional state is (channels, height, width); a transformer's is (tokens, channels).
            state = state.mean((2, 3) if state.ndim == 4 else 1)
        return state.flatten(1).cpu().numpy()
