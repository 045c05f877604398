"""The CRF's mathematics, and the class for sequences of feature dicts."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.core import storage
from spacy_hmm.crf.estimator import CRF
from spacy_hmm.crf.objective import Objective, TrainingData
from spacy_hmm.crf.ragged import Ragged, starts_of
from spacy_hmm.crf.weights import Weights, fill_rows

PARTS = np.array([[0, 3], [1, 3], [2, -1]], np.int32)


def random_problem(seed, labelled):
    """Three labels that share a part, pruned candidates, a forbidden transition and margins."""
    random = np.random.default_rng(seed)
    offsets, gold = starts_of([3, 0, 1, 4]), random.integers(1, 3, 8)
    features = Ragged.from_dense(random.normal(size=(8, 5)), random.random((8, 5)) < 0.6)
    is_gold = gold[:, None] == np.arange(3)
    kept = is_gold | (random.random((8, 3)) < 0.7)
    candidates = Ragged.from_dense(random.normal(size=(8, 3)), kept)
    agrees = (is_gold | (random.random((8, 1)) > labelled))[kept]
    rows = Ragged.from_dense(np.ones((5, 4)), random.random((5, 4)) < 0.7)
    forbidden = np.zeros((4, 4), bool)
    forbidden[0, 1] = True
    margins = random.random(3) * (seed % 2)
    objective = Objective(rows, PARTS, random.random((4, 4)) < 0.8, forbidden, margins)
    return (
        objective,
        TrainingData(offsets, features, candidates, agrees),
        random.normal(size=objective.size),
    )


def loss_and_gradient(objective, sample, parameters):
    gradient = np.zeros(objective.size)
    loss, touched = objective(parameters, sample, gradient)
    assert set(np.flatnonzero(gradient)) <= set(touched)
    return loss, gradient


@pytest.mark.parametrize("labelled", [1, 0.5])
@pytest.mark.parametrize("seed", range(6))
def test_gradient_agrees_with_finite_differences(seed, labelled):
    objective, sample, parameters = random_problem(seed, labelled)
    expected = [
        loss_and_gradient(objective, sample, parameters + step)[0]
        - loss_and_gradient(objective, sample, parameters - step)[0]
        for step in 1e-5 * np.eye(objective.size)
    ]
    gradient = loss_and_gradient(objective, sample, parameters)[1]
    assert gradient == pytest.approx(np.array(expected) / 2e-5, abs=1e-7)


def as_table(rows, width):
    table = np.zeros((len(rows.starts) - 1, width))
    table[rows.owners(), rows.ids] = rows.values
    return table


@pytest.mark.parametrize("labelled", [1, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_loss_agrees_with_listing_every_path(seed, labelled):
    objective, sample, parameters = random_problem(seed, labelled)
    _, features, candidates, agrees = sample
    weights = as_table(objective.rows._replace(values=parameters[: len(objective.rows.ids)]), 5)
    emissions = (as_table(features, 5) @ weights)[:, PARTS].sum(2)
    scores = emissions[candidates.owners(), candidates.ids] + candidates.values
    scores -= agrees * objective.margins[candidates.ids]
    transitions = objective.weights(parameters, list("abcde")).transitions + objective.fixed
    expected = 0
    for start, stop in [(0, 3), (3, 4), (4, 8)]:
        total = agreeing = 0
        cells = (range(*candidates.starts[token : token + 2]) for token in range(start, stop))
        for path in map(list, product(*cells)):
            labels = [3, *candidates.ids[path], 3]
            weight = np.exp(scores[path].sum() + transitions[labels[:-1], labels[1:]].sum())
            total, agreeing = total + weight, agreeing + weight * agrees[path].all()
        expected += np.log(total / agreeing)
    assert loss_and_gradient(objective, sample, parameters)[0] == pytest.approx(expected, 1e-5)


@given(st.integers(0, 999), st.integers(1, 40))
def test_filling_rows_changes_no_weight(seed, width):
    random = np.random.default_rng(seed)
    table = random.normal(size=(9, width)) * (
        random.random((9, width)) < random.random((9, 1)) ** 3
    )
    filled = fill_rows(Ragged.from_dense(table, table != 0), width)
    assert as_table(filled, width) == pytest.approx(table)


@pytest.fixture(scope="module")
def data():
    """Noisy sequences in which a label depends on a word, a number and the label before."""
    random, X, y = np.random.default_rng(0), [], []
    for length in random.integers(1, 9, 120):
        labels = np.cumsum(random.choice([0, 1, 1, 1], length)) % 4
        words = (3 * labels + random.integers(0, 5, length)).tolist()
        y.append(["ABCD"[label] for label in labels])
        X.append(
            [
                {
                    "bias": 1.0,
                    "word": str(word),
                    "odd": bool(word % 2),
                    "size": random.random() + label,
                }
                for word, label in zip(words, labels.tolist(), strict=True)
            ]
        )
    return X, y


@pytest.mark.parametrize(
    "settings",
    [
        {"c1": 0.1, "c2": 0.1},
        {"c1": 0, "c2": 1},
        {"c1": 1, "c2": 0.01, "all_possible_transitions": True, "all_possible_states": True},
        {"c1": 0, "c2": 1, "min_freq": 25},
        {"c1": 0, "c2": 1, "min_freq": 0, "all_possible_transitions": True},
        {"c2": 1, "min_freq": 7.5, "all_possible_transitions": True, "all_possible_states": True},
    ],
)
def test_lbfgs_reaches_crfsuites_objective_and_marginals(data, settings, tmp_path):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    X, y = data
    if "min_freq" in settings:
        X = [[{**item, "small": 0.125, "signed": item["size"] - 2} for item in x] for x in X]
    params = {
        key.replace("all_", "feature.").replace("min_freq", "feature.minfreq"): value
        for key, value in settings.items()
    }
    trainer, tagger = pycrfsuite.Trainer(params=params, verbose=False), pycrfsuite.Tagger()
    for features, labels in zip(X, y, strict=True):
        trainer.append(features, labels)
    trainer.train(str(tmp_path / "model"))
    tagger.open(str(tmp_path / "model"))

    crf = CRF(**settings).fit(X, y)
    assert crf.objective_ == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-3)
    assert crf.classes_ == tagger.labels()
    if "min_freq" in settings:
        assert crf.state_features_.keys() == tagger.info().state_features.keys()
        assert crf.transition_features_.keys() == tagger.info().transitions.keys()
    for features, marginals in zip(X[:10], crf.predict_marginals(X[:10]), strict=True):
        assert crf.predict_single(features) == tagger.tag(features)
        for i, row in enumerate(marginals):
            assert row == pytest.approx({k: tagger.marginal(k, i) for k in row}, abs=0.02)


def test_online_training_nears_the_same_optimum_and_follows_its_seed(data):
    def fit(seed, passes):
        return CRF("online", c1=0.5, c2=0.5, seed=seed, max_iterations=passes).fit(*data)

    assert fit(0, 40).objective_ == pytest.approx(CRF(c1=0.5, c2=0.5).fit(*data).objective_, 0.05)
    assert fit(1, 2).to_bytes() == fit(1, 2).to_bytes() != fit(2, 2).to_bytes()


@pytest.mark.parametrize("algorithm", ["lbfgs", "online"])
def test_l1_and_the_frequency_cut_select_features(data, algorithm):
    def size(**settings):
        return len(CRF(algorithm, max_iterations=15, **settings).fit(*data).state_features_)

    assert max(size(c1=15), size(min_freq=30)) < 0.7 * size()


def test_by_default_a_negative_feature_is_not_dropped():
    X, y = [[{"low": -1.0}], [{"high": -1.0}]], [["A"], ["B"]]
    assert CRF().fit(X, y).predict(X) == y


@pytest.mark.parametrize("name", ["l2sgd", "ap", "averaged-perceptron", "PA", "passive-aggressive"])
def test_an_algorithm_that_is_replaced_says_so(data, name):
    with pytest.warns(UserWarning, match=f"no algorithm '{name.lower()}', and runs 'online'"):
        crf = CRF(name, max_iterations=1).fit(*data)
    assert crf.to_bytes() == CRF("online", max_iterations=1).fit(*data).to_bytes()


def test_every_form_of_feature_is_named_as_in_crfsuite():
    item = {"a": "x", "b": 2, "c": np.True_, "d": {"e": "y"}, "f": ["p"], "g": {"q"}, b"h": b"z"}
    crf = CRF().fit([[item, ["plain"]], []], [["A", "B"], []])
    assert crf.attributes_ == ["a:x", "b", "c", "d:e:y", "f:p", "g:q", "h:z", "plain"]
    assert crf.predict([[], [{"new": "x"}, item]]) == [[], [crf.predict_single([{}, item])[0], "A"]]


def test_sorting_the_classes_leaves_the_model_alone():
    X, y = [[{"a": 1}, {"b": 1}]], [["Z", "A"]]
    crf = CRF().fit(X, y)
    crf.classes_.sort()
    assert crf.predict(X) == y


def test_an_unknown_label_teaches_nothing():
    X = [[{"w": "a"}], [{"w": "b"}], [{"w": "c"}]]
    assert "w:c" not in CRF().fit(X, [["A"], ["B"], [None]]).attributes_


def test_saving_pickling_and_compressing(data, tmp_path):
    X, y = data
    crf = CRF(max_iterations=20, model_filename=tmp_path / "crf").fit(X, y)
    expected, size = crf.predict_marginals(X), crf.size_
    assert CRF(model_filename=tmp_path / "crf").predict_marginals(X) == expected
    assert pickle.loads(pickle.dumps(crf)).predict_marginals(X) == expected
    assert crf.compress().size_ < size
    assert CRF.from_bytes(crf.to_bytes()).predict_marginals(X) == crf.predict_marginals(X)
    assert crf.predict_marginals(X)[0][0] == pytest.approx(expected[0][0], abs=0.02)


def test_it_works_in_a_scikit_learn_search(data):
    selection = pytest.importorskip("sklearn.model_selection")
    search = selection.GridSearchCV(CRF(max_iterations=10), {"c1": [0.1, 1000]}, cv=2).fit(*data)
    assert search.best_params_ == {"c1": 0.1}


@pytest.mark.parametrize("n_folds", [2, 4])
def test_cross_val_predict_takes_sequences_of_any_lengths(n_folds):
    selection = pytest.importorskip("sklearn.model_selection")
    y = [["A", "B"], ["B", "A"], ["A"], ["B", "B", "A"]]
    X = [[{"w": label} for label in labels] for labels in y]
    assert selection.cross_val_predict(CRF(c2=0.1), X, y, cv=n_folds).tolist() == y


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({}, [[{}]], [], "X has 1 sequences, but y has 0"),
        ({}, [[{}]], [["A", "B"]], r"X\[0\] has 1 items, but y\[0\] has 2"),
        ({}, [], [], "no labelled items"),
        ({}, [[{}]], [[1]], "Labels must be strings"),
        ({}, [[{}, {"a": None}]], [["A", "B"]], r"X\[0\]\[1\], the feature 'a' is None"),
        ({}, [[{"a": float("nan")}]], [["A"]], "the feature 'a' is nan"),
        ({}, [{"a": "b"}], [["A"]], "expected a dict of features, got 'a'"),
        ({"c1": -1}, [[{}]], [["A"]], "c1 must be"),
        ({"algorithm": "newton"}, [[{}]], [["A"]], "newton"),
    ],
)
def test_bad_input_is_named(settings, X, y, message):
    crf = CRF(**settings)
    with pytest.raises(ValueError, match=message):
        crf.fit(X, y)
    assert not hasattr(crf, "classes_")


@pytest.mark.parametrize("algorithm", ["lbfgs", "online"])
def test_one_label_and_no_features(algorithm):
    assert CRF(algorithm).fit([[{}]], [["A"]]).predict([[{}, {}]]) == [["A", "A"]]


@given(st.data())
def test_altered_weights_are_refused_or_safe_to_use(data):
    objective, sample, parameters = random_problem(0, 1)
    payload = objective.weights(parameters, list("abcde")).to_payload()
    holder, key = data.draw(
        st.sampled_from(
            [(payload, "parts"), *product([payload["rows"], payload["transitions"]], range(3))]
        )
    )
    altered = bytearray(holder[key])
    altered[data.draw(st.integers(0, len(altered) - 1))] = data.draw(st.integers(0, 255))
    holder[key] = bytes(altered)
    try:
        weights = storage.ModelFormat("x", 1).loads(
            storage.ModelFormat("x", 1).dumps(payload), lambda saved: Weights.from_payload(saved, 3)
        )
    except storage.ModelFileError:
        return
    features = sample.attributes.where(sample.attributes.ids < len(weights.names))
    assert np.isfinite(weights.score(features, sample.candidates)).all()
