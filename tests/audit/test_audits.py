"""Counts and lists from an audit, against simulations whose labels are far from random."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from support import answered, holds, pu_gaussians

from pulab import InputError, PUClassifier, draw_audit
from pulab.audit import lists
from pulab.audit.arrays import read_arrays
from pulab.audit.counting import Survey
from pulab.audit.drawing import rows_needed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def neglected(scenario="ss", rows=3000):
    """Two kinds of positives, each in a column of its own. The second kind hardly gets a label."""
    rng = np.random.default_rng(0)
    kind = rng.choice(3, rows, p=[0.7, 0.15, 0.15])
    x = rng.normal(size=(rows, 3)) + 3.5 * (kind[:, None] == [1, 2, 3])
    s = rng.random(rows) < np.array([0, 0.7, 0.02])[kind]
    if scenario == "cc":
        more = x[s] + rng.normal(0, 0.1, (s.sum(), 3))
        return np.vstack([x, more]), np.arange(rows + s.sum()) >= rows, np.append(kind > 0, s[s])
    return x, s, kind > 0


def classifier(**parameters):
    return PUClassifier(**{"scenario": "ss", "method": "linear", "random_state": 0, **parameters})


def audited(scenario="ss", n=300, **of_rows):
    x, s, y = neglected(scenario)
    first = classifier(scenario=scenario).fit(x, s)
    known = answered(y, *draw_audit(first.training_proba_, s, n, random_state=0))
    return classifier(scenario=scenario).fit(x, s, **known, **of_rows), first, known


def pool(quality, rows=4000):
    """Unlabeled rows alone: their truth, and scores that tell it well, not at all, or the wrong way round."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=rows)
    p = expit({"good": 1.5 * z, "useless": rng.normal(size=rows), "reversed": -1.5 * z}[quality] - 2)
    return 1.0 * (rng.random(rows) < expit(3 * z - 2.5)), p, np.zeros(rows, bool)


def survey_of(p, s, weight=None, **known):
    return Survey.of(read_arrays(s, weight, **known), logit(p))


def hidden(survey, weight=1):
    """The positives that remain, and those that were found."""
    mass = weight * np.ones(len(survey.truth))
    return survey.total(mass) + mass @ (survey.truth == 1)


def test_a_row_is_drawn_as_often_as_its_chance_says():
    _, p, s = pool("good", rows=60)
    s[:5], p[5:8] = True, [0, 1, 0]
    draws = [draw_audit(p, s, 12, random_state=seed) for seed in range(1500)]
    rows, chances = map(np.concatenate, zip(*draws, strict=True))
    assert set(rows) == set(range(8, 60)) and all(len(set(drawn)) == 12 for drawn, _ in draws)
    assert np.bincount(rows, 1 / chances)[8:] / 1500 == pytest.approx(1, abs=0.25)
    assert all((1 / chance).sum() == pytest.approx(52) for _, chance in draws)


@pytest.mark.parametrize("positives", [0, 3, 40])
def test_equal_chances_and_no_score_give_the_exact_binomial_interval(positives):
    audit = np.full(200_000, np.nan)
    audit[:100] = np.arange(100) < positives
    survey = survey_of(np.full(len(audit), 0.5), np.zeros(len(audit), bool), audit=audit)
    count = hidden(survey._replace(most=np.inf))
    exact = binomtest(positives, 100).proportion_ci()
    assert count / len(audit) == pytest.approx([positives / 100, *exact], abs=0.002)


@pytest.mark.parametrize("quality, is_weighted", [*product(["good", "useless", "reversed"], [False]), ("good", True)])
def test_the_count_and_the_top_hold_however_poor_the_scores(quality, is_weighted):
    y, p, s = pool(quality)
    weight = np.exp(np.random.default_rng(1).normal(y)) if is_weighted else np.ones(len(y))
    order = np.argsort(-p)
    counts, tops = [], []
    for seed in range(150):
        known = answered(y, *draw_audit(p, s, 150, random_state=seed, sample_weight=weight))
        survey = survey_of(p, s, weight, **known)
        counts.append(hidden(survey, weight))
        listed = order[np.isnan(known["audit"][order])]
        tops += [
            holds(t.precision, y[listed[: t.rows]].mean())
            for t in lists.tops(survey, order, listed, p, np.array([50, 500]))
        ]
    assert np.mean([holds(count, y @ weight) for count in counts]) >= 0.92 and np.mean(tops) >= 0.92
    value, lower, upper = np.mean(counts, axis=0)
    assert value == pytest.approx(y @ weight, rel=0.04)
    assert upper - lower < (0.45 if quality == "good" else 0.75) * (y @ weight)


def test_rounds_a_half_filled_sheet_and_checks_between_them_keep_the_count_right():
    y, p, s = pool("good")
    counts = []
    for seed in range(150):
        first, chance = draw_audit(p, s, 160, random_state=seed)
        known = answered(y, first[:80], chance[:80])
        top = np.setdiff1d(np.argsort(-p)[:300], first[:80])
        left = p.copy()
        left[[*first[:80], *top]] = 0
        second, chance = draw_audit(left, s, 80, random_state=seed)
        known["audit"][second], known["audit_chance"][second] = y[second], chance
        checked, rounds = np.full((2, len(y)), np.nan)
        checked[top] = y[top]
        rounds[first[:80]], rounds[top], rounds[second] = 0, 1, 2
        counts.append(hidden(survey_of(p, s, **known, checked=checked, rounds=rounds)))
    assert np.mean([holds(count, y.sum()) for count in counts]) >= 0.92
    assert np.mean(counts, axis=0)[0] == pytest.approx(y.sum(), rel=0.03)


def lists_at(level, y, p, audits=150):
    """The false share and the length of each audit's list."""
    order, s = np.argsort(-p), np.zeros(len(y), bool)
    for seed in range(audits):
        known = answered(y, *draw_audit(p, s, 200, random_state=seed))
        left = order[np.isnan(known["audit"][order])]
        listed = left[: lists.longest_list(survey_of(p, s, **known), order, left, level)]
        yield (1 - y[listed]).sum() / max(1, len(listed)), len(listed)


@pytest.mark.parametrize("quality", ["good", "useless"])
def test_a_list_has_at_most_its_share_of_false_rows_with_95_percent_confidence(quality):
    false, lengths = np.transpose(list(lists_at(0.3, *pool(quality)[:2])))
    assert (false > 0.3).mean() <= 0.05
    assert np.median(lengths) > 400 if quality == "good" else np.median(lengths) == 0


def test_a_ranking_that_is_just_too_poor_at_every_length_seldom_gives_a_list():
    y = 1.0 * (np.arange(3000) % 25 < 17)  # 32% false throughout
    false, _ = np.transpose(list(lists_at(0.3, y, np.linspace(0.9, 0.5, 3000), audits=300)))
    assert (false > 0.3).mean() <= 0.05


@pytest.mark.parametrize("drawn_by", [(), ("sample_weight", "by")], ids=["weights in the fit alone", "by group"])
def test_a_few_heavy_rows_keep_the_coverage(drawn_by):
    y, p, s = pool("good", rows=2000)
    weight = np.where(np.arange(2000) < 8, 60.0, 1)
    y[:8] = [1, 1, 1, 0, 1, 1, 0, 1]
    shape = {name: {"sample_weight": weight, "by": np.arange(2000) % 8}[name] for name in drawn_by}
    audits = (answered(y, *draw_audit(p, s, 200, random_state=seed, **shape)) for seed in range(150))
    assert np.mean([holds(hidden(survey_of(p, s, weight, **known), weight), y @ weight) for known in audits]) >= 0.93


def test_only_the_unbroken_start_of_a_draw_is_a_sample():
    y, p, s = pool("good")
    rows, chance = draw_audit(p, s, 200, random_state=0)
    known = answered(y, rows, chance)
    known["audit"][[rows[60], *rows[150:]]] = np.nan
    read = read_arrays(s, **known)
    assert set(np.flatnonzero(read.is_audited)) == set(rows[:60]) and read.is_checked.sum() == 89
    assert "only the first 60 drawn rows count" in read.warnings[0]
    known["audit"] = np.where(np.arange(len(y)) == rows[60], "unsure", known["audit"].astype(object))
    assert read_arrays(s, **known).is_audited.sum() == 150


def test_a_second_round_that_is_filled_from_the_top_counts():
    y, p, s = pool("good")
    first, chance = draw_audit(p, s, 100, random_state=0)
    known = answered(y, first, chance)
    second, known["audit_chance"][second] = draw_audit(
        np.where(np.isin(range(4000), first), 0, p), s, 300, random_state=1
    )
    known["audit"][second[:100]] = y[second[:100]]
    rounds = np.full(len(y), np.nan)
    rounds[first], rounds[second[:100]] = 1, 2
    read = read_arrays(s, **known, rounds=rounds)
    assert [len(round.sample) for round in read.rounds] == [100, 100] and not read.warnings


def test_the_planned_rows_give_their_margin():
    y, p, s = pool("useless")
    n = rows_needed(0.05, y.mean(), len(y))
    audits = (answered(y, *draw_audit(p, s, n, random_state=seed)) for seed in range(20))
    widths = [np.ptp(survey_of(p, s, **known).total(np.ones(len(y)))) / len(y) for known in audits]
    assert np.median(widths) / 2 == pytest.approx(0.05, rel=0.1)


def test_each_kind_of_evidence_gives_only_its_own_numbers():
    x, s, y = neglected()
    alone, with_a_prior = (classifier(**terms).fit(x, s) for terms in ({}, {"prior": 0.3}))
    assert alone.hidden_positives_ is None and alone.prior_interval_ == pytest.approx((s.mean(), 1))
    assert holds(with_a_prior.hidden_positives_, (y & ~s).sum())
    for clf in (alone, with_a_prior):
        assert clf.quality_ == {}
        with pytest.raises(ValueError, match=r"draw_audit.*random_labels=True"):
            clf.expected_in_top(10)
        with pytest.raises(InputError, match="only a random audit"):
            clf.select(fdr=0.1)
    stated = classifier(prior="auto").fit(x, s)
    assert stated.quality_ and not holds(stated.hidden_positives_, (y & ~s).sum())  # the statement is false here


def test_a_range_of_figures_gives_the_counts_of_its_ends():
    x, s, _ = neglected()
    _, lower, upper = classifier(label_frequency=(0.3, 0.6)).fit(x, s).hidden_positives_
    assert 0.8 < lower / (s.sum() * 0.4 / 0.6) < 1 < upper / (s.sum() * 0.7 / 0.3) < 1.2
    _, lower, upper = classifier(prior=(0.2, 0.4)).fit(x, s).hidden_positives_
    assert 0.8 < lower / (0.2 * len(s) - s.sum()) < 1 < upper / (0.4 * len(s) - s.sum()) < 1.2


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_an_audit_mends_the_count_the_probabilities_and_the_ranking(scenario, tmp_path):
    x, s, y = neglected(scenario)
    clf, first, known = audited(scenario)
    is_audited = ~np.isnan(known["audit"])
    left = ~s & ~is_audited
    assert holds(clf.hidden_positives_, y[~s].sum()) and holds((0, *clf.prior_interval_), 0.3)
    assert (clf.training_proba_[is_audited] == y[is_audited]).all()
    assert clf.training_proba_[left].sum() == pytest.approx(y[left].sum(), rel=0.15)
    assert (
        roc_auc_score(y[left], clf.training_proba_[left])
        > 0.85
        > 0.75
        > roc_auc_score(y[left], first.training_proba_[left])
    )
    assert holds(clf.quality_["accuracy"], (clf.predict(x) == y)[:3000].mean())
    top = np.flatnonzero(left)[np.argsort(-clf.training_proba_[left])[:500]]
    assert holds(clf.expected_in_top(500).precision, y[top].mean())
    listed = clf.select(fdr=0.4)
    assert len(listed) > 300 and left[listed].all() and y[listed].mean() >= 0.6
    assert set(clf.select(costs=(4, 1))) == set(np.flatnonzero(left & (clf.training_proba_ > 0.2)))

    clf.save(tmp_path / "model")
    loaded = PUClassifier.load(tmp_path / "model")
    assert loaded.predict_proba(x) == pytest.approx(clf.predict_proba(x))
    assert (loaded.hidden_positives_, loaded.quality_) == (clf.hidden_positives_, clf.quality_)
    assert holds(
        loaded.expected_in_top(900, x[:3000]).precision, y[np.argsort(-loaded.decision_function(x[:3000]))[:900]].mean()
    )
    assert pickle.loads(pickle.dumps(clf)).select(fdr=0.4).tolist() == listed.tolist()


def test_each_group_has_its_own_labelling_rate():
    x, s, y = neglected()
    by = np.where(x[:, 1] > 1.75, "neglected", "seen")
    groups = audited(by=by)[0].by_group_
    for name, group in groups.items():
        assert holds(group.hidden_positives, (y & ~s)[by == name].sum())
        assert holds(group.label_frequency, s[y & (by == name)].mean())
    assert groups["neglected"].label_frequency.upper < 0.1 < 0.4 < groups["seen"].label_frequency.lower
    with pytest.raises(InputError, match="only an audit shows"):
        classifier(prior=0.3).fit(x, s, by=by)


def test_checked_rows_leave_the_list_and_are_no_sample():
    x, s, y = neglected()
    top = np.argsort(np.where(s, 1, -classifier().fit(x, s).training_proba_))[:150]
    checked = np.full(len(s), np.nan)
    checked[top] = y[top]
    clf = classifier().fit(x, s, checked=checked)
    assert (clf.training_proba_[top] == y[top]).all() and clf.hidden_positives_ is None and clf.quality_ == {}
    with_both, _, known = audited(checked=checked)
    assert holds(with_both.hidden_positives_, (y & ~s).sum())
    assert with_both.hidden_positives_.value == pytest.approx(classifier().fit(x, s, **known).hidden_positives_.value)
    assert not set(top) & set(with_both.select(costs=(100, 1)))


def test_known_negatives_teach_what_the_labels_cannot():
    x, s, y = neglected()
    checked = np.where(~y & (np.arange(len(y)) % 2 == 0), 0, np.nan)
    left = ~s & np.isnan(checked)
    without, given = (classifier().fit(x, s, checked=rows).training_proba_[left] for rows in (None, checked))
    assert roc_auc_score(y[left], given) > 0.9 > 0.8 > roc_auc_score(y[left], without)


@pytest.mark.parametrize("method", ["sar_em", "lbe"])
def test_the_scores_of_a_method_for_biased_labels_add_up_to_the_count(method):
    x, s, _ = neglected(rows=800)
    clf = classifier(method=method, prior=0.3, hidden=(8,), epochs=5, cv=2).fit(x, s)
    assert clf.training_proba_[~s].sum() == pytest.approx(clf.hidden_positives_.value, rel=0.01)


def test_the_top_is_never_certain():
    data = pu_gaussians("ss")
    precision = classifier(prior=0.3, random_labels=True).fit(data.x, data.s).expected_in_top(200).precision
    assert precision.upper - precision.lower > 0.05


@pytest.mark.parametrize(
    "known, message",
    [
        ({"audit": [1, 0]}, "an entry for each of the 6 rows"),
        ({"audit": [np.nan] * 6}, "no unlabeled row has an answer"),
        ({"audit": [0, 1, 0, 1, 0, 1]}, "row 0 is labeled and so positive"),
        ({"checked": [np.nan, 2, 0, 1, 0, 1]}, "row 1 holds neither"),
        ({"audit": [np.nan, 1, 0, 1, 0, 1], "checked": [np.nan, 0, 0, 1, 0, 1]}, "row 1 has one answer here"),
        ({"audit": [np.nan, 1, 0, 1, 0, 1], "audit_chance": [1, 1, 0, 1, 1, 1]}, "row 2 is audited, so its chance"),
        ({"audit_chance": [1] * 6}, "give them as 'audit'"),
    ],
)
def test_bad_answers(known, message):
    with pytest.raises(InputError, match=message):
        classifier().fit(np.arange(12.0).reshape(6, 2) ** 0.5, [1, 0, 0, 0, 0, 0], **known)
