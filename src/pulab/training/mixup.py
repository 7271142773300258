"""An epoch's mixtures. They are drawn on the host, and go to a device all at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from pulab.training.epoch import Epoch
from pulab.training.method import Mixture
from pulab.training.sampler import Sampler


class Mixtures:
    """The mixup partners of a whole epoch.

    For each step, run and row of `epoch`: its partner in the batch, and the partner's row of the features.
    """

    def __init__(self, epoch: Epoch, samplers: Sequence[Sampler], progress: float) -> None:
        device = epoch.rows.device
        on_host = epoch if epoch.rows.is_cpu else Epoch(epoch.orders, epoch.batch_size)
        partners = np.zeros(epoch.rows.shape, np.int64)
        self.shares = np.full(epoch.sizes.shape, np.nan)  # NaN where a batch is not mixed
        for run, sampler in enumerate(samplers):
            for step, mixture in enumerate(_drawn(on_host, run, sampler, progress)):
                if mixture:
                    partners[step, run, : epoch.sizes[step, run]] = mixture.partner.cpu()
                    self.shares[step, run] = mixture.share
        self.is_mixed = ~np.isnan(self.shares)
        self.partner = torch.from_numpy(partners).to(device)
        self.partner_rows = epoch.rows.gather(2, self.partner)
        self.share = torch.from_numpy(np.nan_to_num(self.shares)).float().to(device)
        self.is_real = epoch.is_real & torch.from_numpy(self.is_mixed).to(device)[..., None]

    def of(self, step: int, runs: int | slice, size: int) -> Mixture:
        """Return a step's mixture for one run or several, as `Epoch.batch` returns its batch."""
        share: Tensor | float = float(self.shares[step, runs]) if isinstance(runs, int) else self.share[step, runs]
        return Mixture(self.partner[step, runs, :size], share)  # type: ignore[arg-type]  # vmap takes the axis away


def _drawn(epoch: Epoch, run: int, sampler: Sampler, progress: float) -> Iterator[Mixture | None]:
    assert sampler.method.mix
    for _, batch in epoch.batches(run, progress):
        yield sampler.method.mix(batch, sampler.mixer)
