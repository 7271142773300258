"""A plug-in with a score and a network of its own. Its checksum is in stored keys, so it must not be edited."""

from torch import nn

from pulab.methods import NNPU, Algorithm, Backbone, algorithm_spec


class Pair(Algorithm):
    def __init__(self, params, parts):
        super().__init__(params, parts)
        self.second = parts.network()

    def loss(self, x, batch):
        return NNPU.loss(self.score(x), batch, self.parts.settings)

    def score(self, x):
        return self.network(x) + self.second(x)


PAIR = algorithm_spec(Pair, name="pair")
NARROW = Backbone("narrow", lambda shape: nn.Sequential(nn.Linear(shape[0], 4), nn.GELU()))
