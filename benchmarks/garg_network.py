"""A plug-in for config/garg.yaml: the network of Garg et al. (2021), which standardises MNIST's pixels first."""

import math

from pulab.methods import Backbone

MEAN = 0.1307
DEVIATION = 0.3081


def build(shape):
    from torch import nn

    class Standardised(nn.Module):
        def forward(self, images):
            return (images.flatten(1) - MEAN) / DEVIATION

    return nn.Sequential(
        Standardised(),
        *(nn.Linear(math.prod(shape), 5000), nn.ReLU()),
        *(nn.Linear(5000, 5000), nn.ReLU()),
        *(nn.Linear(5000, 50), nn.ReLU()),
    )


GARG = Backbone("garg", build)
