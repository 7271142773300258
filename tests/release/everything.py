"""A plug-in with every optional step. Its checksum is in stored keys, so it must not be edited."""

from pulab.methods import NNPU, UPU, Method, Mixture, class_risks


def loss(scores, batch, settings):
    positive, negative = class_risks(scores, batch, settings)
    weights = batch.labeled + batch.unlabeled + batch.pooled + batch.population
    risk = positive + settings.gamma * negative.abs() + 0.01 * batch.prior * scores.square().dot(weights)
    if batch.mixture:
        partner, share, mixed = batch.mixture
        risk = risk + 0.1 * (mixed - share * scores - (1 - share) * scores[partner]).square().mean()
    return risk


def mix(batch, rng):
    partner = batch.labeled.new_tensor(rng.permutation(len(batch.is_labeled))).long()
    return Mixture(partner, float(rng.random())) if batch.progress >= 0.5 else None


EVERYTHING = Method(
    "everything",
    loss,
    settings=("gamma", "loss"),
    takes_surrogate=lambda negative, prior, settings: negative < 0,
    choose=lambda scores, positive_share: scores.argsort()[: round(len(scores) * (1 - positive_share / 2))],
    mix=mix,
    pace=lambda progress: 1 - progress / 2,
    threshold=lambda scores, is_labeled, assumed: scores[is_labeled].mean() - (1 if assumed == "ss" else 1.5),
    holds_out=True,
)
REPLACED = NNPU._replace(name="replaced", loss=loss)
REPLACED_UPU = UPU._replace(name="replaced_upu", loss=loss)
RENAMED = NNPU._replace(name="renamed")
