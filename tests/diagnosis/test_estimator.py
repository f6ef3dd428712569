"""`check_estimator` on estimators as people write them, right and wrong."""

import functools
import pickle

import numpy as np
import pytest

import pgtheory as pg
from pgtheory.diagnosis.causes import Account
from pgtheory.diagnosis.comparison import Comparison
from pgtheory.diagnosis.probes import probes, two_steps

gpomdp, reinforce = pg.estimators.gpomdp, pg.estimators.reinforce


def to_go(rewards, gamma):
    G = np.array(rewards)
    for t in reversed(range(G.shape[1] - 1)):
        G[:, t] += gamma * G[:, t + 1]
    return G


def credit(paths, weights):
    return np.einsum("et,etp->p", weights, paths.scores) / len(paths)


def G(paths):
    return to_go(paths.rewards, paths.gamma)


def with_rewards(paths, rewards):
    return credit(paths, paths.discounts * to_go(rewards, paths.gamma))


def whole(paths, returns):
    return returns @ paths.scores.sum(axis=1) / len(paths)


def standardise(values, axis=None, eps=1e-8):
    return (values - values.mean(axis, keepdims=True)) / (values.std(axis, keepdims=True) + eps)


def centre_in_place(paths):
    paths.rewards[:] -= paths.rewards.mean(axis=0)
    return gpomdp(paths)


def optimal_from_same_batch(paths):
    score = paths.scores.sum(axis=1)
    b = paths.returns @ score**2 / ((score**2).sum(axis=0) + 1e-12)
    return (score * (paths.returns[:, None] - b)).mean(axis=0)


def forwards(paths):
    G = paths.rewards.copy()
    for t in range(paths.horizon - 1):
        G[:, t] += paths.gamma * G[:, t + 1]
    return credit(paths, paths.discounts * G)


def discounted_once(paths):
    later = to_go(paths.rewards, 1) - paths.rewards
    return credit(paths, paths.discounts * (paths.rewards + paths.gamma * later))


def flattened(paths, stops):
    """Sum backwards over the steps of all episodes in a row, and start afresh at the `stops`."""
    last = (np.arange(paths.horizon) == paths.lengths[:, None] - 1) & stops[:, None]
    G, later = paths.rewards[paths.alive], 0
    for i, stop in reversed(list(enumerate(last[paths.alive]))):
        G[i] = later = G[i] + paths.gamma * later * (not stop)
    return credit(paths, paths.discounts * paths.spread(G))


def with_last_value(paths, value):
    last = np.arange(paths.horizon) == paths.lengths[:, None] - 1
    return with_rewards(paths, paths.rewards + last * np.reshape(value, (-1, 1)))


@functools.cache
def solved(problem, policy):
    return pg.analyze(problem, policy)


def V(paths, states):
    return solved(paths.problem, paths.policy).value(states)


def steps(paths):
    return np.arange(paths.horizon)


def natural(paths, damping=1e-6):
    F = np.einsum("t,etp,etq->pq", paths.discounts, paths.scores, paths.scores) / len(paths)
    return np.linalg.solve(F + damping * np.eye(len(F)), whole(paths, paths.returns))


def grpo(paths):
    advantages, prompts = np.zeros(len(paths)), paths.states[:, 0]
    for prompt in np.unique(prompts):
        advantages[prompts == prompt] = standardise(paths.returns[prompts == prompt])
    return whole(paths, advantages)


FAULTS = {
    "later_rewards": [forwards, discounted_once, lambda p: gpomdp(p, trace=0)],
    "step_weights": [lambda p: credit(p, p.gamma ** steps(p).clip(0, 1) * G(p))],
    "cut_off": [
        lambda p: whole(p, p.returns * p.terminated),
        lambda p: flattened(p, stops=p.terminated),
        lambda p: with_last_value(p, -1.0 * ~p.terminated),
        lambda p: with_last_value(p, V(p, p.next_states[:, -1])),
        lambda p: with_last_value(p, p.gamma * V(p, p.states[:, -1]) * ~p.terminated),
        lambda p: with_last_value(p, -p.rewards[:, -1] * ~p.terminated),
    ],
    "endings": [lambda p: with_last_value(p, p.gamma * 5), lambda p: with_rewards(p, p.rewards - ~p.alive)],
    "no_discount": [
        lambda p: credit(p, G(p)),
        lambda p: credit(p, to_go(p.rewards, 1)),
        lambda p: whole(p, p.rewards.sum(axis=1)),
    ],
    "double_discount": [lambda p: credit(p, p.discounts**2 * G(p))],
    "same_batch_baseline": [
        lambda p: whole(p, p.returns - p.returns.mean()),
        lambda p: credit(p, p.discounts * (G(p) - G(p).mean(axis=0))),
        lambda p: credit(p, p.discounts * (G(p) - G(p)[p.alive].mean())),
        lambda p: credit(p, p.discounts * (G(p) - G(p).mean(axis=1, keepdims=True))),
        optimal_from_same_batch,
        centre_in_place,
    ],
    "step_average": [
        lambda p: gpomdp(p).mean / p.lengths.mean(),
        lambda p: gpomdp(p).mean / p.horizon,
        lambda p: (gpomdp(p).samples / p.lengths[:, None]).mean(axis=0),
    ],
    "episode_sum": [lambda p: gpomdp(p).samples.sum(axis=0)],
    "standardised": [
        lambda p: whole(p, standardise(p.returns)),
        lambda p: whole(p, standardise(p.returns, eps=0)),
        lambda p: credit(p, p.discounts * standardise(G(p))),
        lambda p: credit(p, standardise(G(p), axis=1)),
        lambda p: whole(p, p.returns / (p.returns.std() + 1e-8)),
    ],
    "shifted_rewards": [
        lambda p: with_rewards(p, np.pad(p.rewards[:, 1:], [(0, 0), (0, 1)])),
        lambda p: with_rewards(p, np.pad(p.rewards[:, :-1], [(0, 0), (1, 0)])),
        lambda p: with_rewards(p, np.roll(p.rewards, 1, axis=1)),
        lambda p: whole(p, p.rewards[:, 1:] @ p.discounts[:-1]),
        lambda p: whole(p, p.rewards[:, :-1] @ p.discounts[1:]),
        lambda p: whole(p, np.roll(p.rewards, -1, axis=1) @ p.discounts),
        lambda p: credit(p, p.discounts * (G(p) - p.rewards)),
    ],
    "wrong_sign": [lambda p: -gpomdp(p).mean, lambda p: -credit(p, G(p))],
    "scale": [
        lambda p: 0.75 * gpomdp(p).mean,
        lambda p: 0.5 * gpomdp(p).mean,
        lambda p: 1.01 * gpomdp(p).mean,
    ],
    "ignored_episodes": [lambda p: gpomdp(p[:32]), lambda p: gpomdp(p[-2048:])],
    "natural_gradient": [natural, lambda p: natural(p, damping=0.1)],
    "group_loss": [grpo],
    "not_finite": [
        lambda p: gpomdp(p).mean * p.returns.std() / p.returns.std(),
        lambda p: gpomdp(p).mean + np.inf,
        lambda p: gpomdp(p).mean * (likelihood := np.exp(-0.2 * len(p))) / likelihood,
    ],
    "unknown": [
        lambda p: gpomdp(p, trace=0.5),
        lambda p: 0 * p.policy.theta,
        lambda p: gpomdp(p, trace=0.99),
        lambda p: gpomdp(p).mean * len(p) / (len(p) - 1),
        lambda p: credit(p, p.discounts * G(p) * (steps(p) != 2)),
        lambda p: credit(p, p.discounts * G(p) * (steps(p) != 17)),
        lambda p: credit(p, np.maximum(p.discounts, 0.3) * G(p)),
        lambda p: credit(p, p.discounts * (G(p) - p.gamma**20 * np.pad(G(p), [(0, 0), (0, 20)])[:, 20:])),
        lambda p: with_rewards(p, p.rewards.clip(-50, 50)),
        lambda p: whole(p, p.returns[::-1]),
        lambda p: credit(p, p.discounts * G(p) * (p.actions <= 1)),
        lambda p: np.einsum("et,etp->p", p.discounts * G(p), p.scores.clip(-1, 1)) / len(p),
        lambda p: whole(p, p.returns) * len(p) / min(len(p), 32),
    ],
}


@pytest.mark.parametrize(("cause", "i"), [(cause, i) for cause in FAULTS for i in range(len(FAULTS[cause]))])
def test_each_fault_is_named(cause, i):
    verdict = pg.check_estimator(FAULTS[cause][i], rng=0, calls=200)
    assert (verdict.passed, verdict.conclusive, verdict.cause) == (False, True, cause), verdict
    assert repr(verdict).isascii()  # so that any console can print it


@pytest.mark.parametrize(
    "estimator",
    [
        reinforce,
        lambda p: gpomdp(p, "optimal"),
        lambda p: reinforce(p, baseline=1e6).mean,
        lambda p: gpomdp(p[0]).mean.astype(np.float32).tolist(),
        lambda p: whole(p[2:], p.returns[2:] - p.returns[:2].mean()),
        lambda p: reinforce(p, "leave_one_out"),
        lambda p: solved(p.problem, p.policy).gradient,
        lambda p: gpomdp(p, lambda x: np.sin(x) * 30),
        lambda p: flattened(p, stops=np.ones(len(p), dtype=bool)),
        lambda p: with_last_value(p, p.gamma * V(p, p.next_states[:, -1])),
        lambda p: credit(p, p.discounts * (p.rewards + p.gamma * V(p, p.next_states) - V(p, p.states))),
        lambda p: pg.estimators.all_action(p, solved(p.problem, p.policy).action_value),
    ],
)
def test_unbiased_functions_of_the_paths_pass_however_noisy(estimator):
    verdict = pg.check_estimator(estimator, rng=0)
    assert verdict and verdict.conclusive and verdict.cause is None, verdict


def test_a_baseline_from_the_previous_batch_passes():
    means = [0.0]

    def remembering(paths):
        means.append(paths.returns.mean())
        return whole(paths, paths.returns - means[-2])

    assert pg.check_estimator(remembering, rng=0, calls=1000).passed


def test_a_table_of_values_that_is_learnt_across_the_calls_passes():
    table = np.zeros(100)

    def learning(paths):
        errors = G(paths) - table[paths.states]
        table[paths.states] += 0.1 * errors
        return credit(paths, paths.discounts * errors)

    assert pg.check_estimator(learning, rng=0, calls=1000)


def noisy(estimator, sd):
    rng = np.random.default_rng(1)
    return lambda p: estimator(p) + rng.normal(0, sd, p.policy.theta.size)


def test_loud_noise_leaves_the_question_open_and_is_no_pass():
    verdict = pg.check_estimator(noisy(lambda p: whole(p, p.returns), 100), rng=0, calls=20)
    assert (verdict.passed, verdict.conclusive, verdict.cause) == (False, False, "inconclusive")
    assert verdict.diagnosis.startswith("Inconclusive") and "noise" in verdict.diagnosis


def test_an_open_question_is_sampled_further(monkeypatch):
    def loud_on_one_problem(paths):
        return whole(paths, paths.returns) + rng.normal(0, 0.4) * (len(paths) == 6)

    rng = np.random.default_rng(0)
    assert pg.check_estimator(loud_on_one_problem, rng=0, calls=600)
    monkeypatch.setattr("pgtheory.diagnosis.estimator.MORE_CALLS", 1)
    assert not pg.check_estimator(loud_on_one_problem, rng=0, calls=600).conclusive


def test_a_fault_shows_through_moderate_noise():
    assert pg.check_estimator(noisy(FAULTS["no_discount"][0], 0.2), rng=0, calls=1000).cause == "no_discount"


def test_the_verdict_shows_estimate_against_truth():
    verdict = pg.check_estimator(FAULTS["same_batch_baseline"][0], rng=0)
    assert "0.25" in repr(verdict) and "0.1875" in repr(verdict)
    assert "0.1875" in verdict._repr_html_() and "same batch" in verdict._repr_html_()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (np.zeros(2), "function itself"),
        (lambda p: None, "got None"),
        (lambda p: p.scores, r"shape \(4, 1, 1\)"),
    ],
)
def test_unusable_estimators_are_explained(estimator, message):
    with pytest.raises(ValueError, match=message):
        pg.check_estimator(estimator)


def test_an_error_in_the_estimator_says_what_it_was_given():
    with pytest.raises(IndexError, match="4 episodes"):
        pg.check_estimator(lambda p: p.scores[100])


def test_a_function_that_overwrites_its_input_fails_even_if_unbiased():
    def doubling(paths):
        paths.rewards[:] *= 2
        return gpomdp(paths).mean / 2

    verdict = pg.check_estimator(doubling, rng=0)
    assert verdict.cause == "changed_inputs" and "in place: rewards" in verdict.diagnosis
    assert "in place: rewards" in pg.check_estimator(centre_in_place, rng=0).diagnosis


def test_a_verdict_can_be_rebuilt_from_its_comparisons_or_a_pickle():
    verdict = pg.check_estimator(FAULTS["step_average"][0], rng=0)
    assert pg.Verdict(verdict.comparisons).diagnosis == verdict.diagnosis
    assert pickle.loads(pickle.dumps(verdict)).cause == "step_average"


def test_the_smallest_case_is_shown_and_survives_the_cut_that_pytest_makes():
    verdict = pg.check_estimator(forwards, rng=0)
    case = verdict.comparisons["three steps"]
    assert f'"three steps": at [0], expected {case.truth[0]:.5g}, got {case.mean[0]:.5g}' in verdict.diagnosis
    assert pg.rollout(**case.inputs, rng=0).rewards.shape == (4, 3)
    with pytest.raises(AssertionError, match=r"(?s)Failed. An action is credited.*three steps.*expected"):
        assert verdict


def gaussian(paths, by_sigma=lambda noise: (noise**2 - 1).sum(axis=-1), clip=np.inf):
    """Return GPOMDP with the Gaussian policy's scores written out."""
    x, sigma = paths.states, paths.policy.sigma
    noise = (paths.actions.clip(-clip, clip) - x @ paths.policy.K.T) / sigma
    by_gain = (noise[..., None] * x[..., None, :]).reshape(*x.shape[:2], -1)
    return np.einsum("et,etp->p", paths.discounts * G(paths), np.dstack([by_gain, by_sigma(noise)])) / (
        sigma * len(paths)
    )


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (gaussian, None),
        (lambda p: gpomdp(p, "optimal"), None),
        (lambda p: reinforce(p, "leave_one_out"), None),
        (lambda p: pg.estimators.all_action(p, solved(p.problem, p.policy).action_value), None),
        (lambda p: gaussian(p, by_sigma=lambda noise: (noise**2).sum(axis=-1) - 1), "unknown"),
        (lambda p: gaussian(p, by_sigma=lambda noise: (noise**2 - 1).mean(axis=-1)), "unknown"),
        (lambda p: gaussian(p, clip=2), "unknown"),
        (forwards, "later_rewards"),
        *[(FAULTS[cause][0], cause) for cause in ("no_discount", "standardised", "same_batch_baseline")],
    ],
)
def test_continuous_actions(estimator, cause):
    verdict = pg.check_estimator(estimator, rng=0, actions="continuous")
    assert verdict.cause == cause, verdict


@pytest.mark.parametrize("actions", ["finite", "continuous"])
def test_the_batches_of_every_probe_stand_for_its_problem(actions):
    """Where all episodes end, the exact solver is a second route to the gradient."""
    for name, probe in probes(actions).items():
        (paths, probabilities), (batches, weights) = probe.listing, probe.batches()
        assert batches.shape[1] == probe.episodes and probabilities.sum() == pytest.approx(1), name
        shares = np.bincount(batches.ravel(), np.repeat(weights, probe.episodes)) / probe.episodes
        assert shares == pytest.approx(probabilities), name
        if paths.terminated.all() and not probe.large:
            exact = pg.analyze(probe.problem, probe.policy).gradient
            assert Account().judge(probe, Comparison(exact, exact, 0, True)).truth == pytest.approx(exact)


def test_three_nodes_give_a_regulators_gradient_exactly():
    probe = probes("continuous")["regulator, three steps"]

    def J(theta):
        """The return of three steps, from the second moments of the state."""
        problem, K, sigma, total = probe.problem, theta[None, :-1], theta[-1], 0
        X, F = np.outer(problem.x0, problem.x0), problem.A + problem.B @ K
        for t in range(3):
            total -= problem.gamma**t * (np.sum(problem.Q * X) + problem.R * (K @ X @ K.T + sigma**2)) / 2
            X = F @ X @ F.T + sigma**2 * problem.B @ problem.B.T
        return total.item()

    slope = [(J(probe.policy.theta + h) - J(probe.policy.theta - h)) / 2e-6 for h in 1e-6 * np.eye(4)]
    paths, probabilities = probe.listing
    assert probabilities @ gpomdp(paths).samples == pytest.approx(slope)


def test_the_two_step_probe_has_the_gradient_that_the_causes_assume():
    probe = two_steps(gamma=0.5)
    assert pg.analyze(probe.problem, probe.policy).gradient == pytest.approx([0.5, 0.5])
