"""Check a policy-gradient estimator against the exact gradient."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgtheory import _checks as check
from pgtheory import _scipy
from pgtheory._checks import Array, Seed
from pgtheory.diagnosis import experiments
from pgtheory.diagnosis.causes import accounts, explain
from pgtheory.diagnosis.comparison import Comparison, call
from pgtheory.diagnosis.faults import APPROXIMATIONS
from pgtheory.diagnosis.probes import Probe, probes
from pgtheory.diagnosis.verdict import RESOLUTION, Verdict, decided
from pgtheory.problems import FiniteMDP
from pgtheory.sampled.rollouts import Trajectories

Estimator = Callable[[Trajectories], ArrayLike]

FALSE_ALARMS = 1e-3
"""The level of the test, over all problems and parameters together."""

MORE_CALLS = 16
"""A problem on which noise leaves the question open is run again, with at most this many times the calls."""

TOLERANCE, LARGE_TOLERANCE = 1e-3, 1e-2
"""A bias below this fraction of the gradient is forgiven. A large batch is still not an infinite one."""


class Run(NamedTuple):
    """An estimator's results [round, batch, p], the batches' weights, and the inputs that it overwrote."""

    results: Array
    weights: Array
    changed: frozenset[str]


def check_estimator(
    estimator: Estimator,
    rng: Seed = None,
    calls: int = 5000,
    *,
    allow: Collection[str] = (),
    actions: Literal["finite", "continuous"] = "finite",
) -> Verdict:
    """Test whether  E[estimator(paths)]  is the gradient of the return, and if not, name the cause.

    The expectation is not sampled. On problems of 1 to 30 steps, the estimator is given batches of a few
    episodes, and its results are weighted by their probabilities. So however large its variance, an unbiased
    function of `paths` alone is never called biased, and a bias above 0.1% of the gradient on any problem
    always fails. An episode that is cut off may count as it stands, or go on with the exact value of its
    last state.

    An estimator that draws random numbers, or remembers earlier batches, is run repeatedly and judged by a
    t-test, with a false-alarm rate of at most 1 in 1,000 if its noise is roughly normal. The rate is higher
    if the mean rests on events too rare to occur many times in `calls` calls. If the noise could hide a
    bias of 10%, the check samples more. If that is not enough, the verdict is inconclusive, and not a pass.

    The cause is one of the four approximations, or "wrong_sign", "scale", "episode_sum", "double_discount",
    "shifted_rewards", "later_rewards", "step_weights", "endings", "cut_off" or "ignored_episodes". The last
    means that the function uses only a fixed number of a large batch's episodes, and it is the one failure
    that need not be a bias. The causes "natural_gradient" and "group_loss" say that the function needs
    `check_natural_step` or `check_group_loss` instead.

    The check cannot see the average reward, episodes of more than 30 steps, later epochs or the optimiser.

    Args:
        estimator: A function from `Trajectories` to an array or tensor like theta, or to an `Estimate`. It
            must take all it needs from its argument, the discount `paths.gamma` included. Bootstrapping
            from a wrong critic is a bias, so use ``analyze(paths.problem, paths.policy).value``.
        rng: A seed or a generator, for the order of the calls.
        calls: The number of further calls on the smallest problem, if the estimator proves to be random.
            The others get fewer, in proportion.
        allow: The approximations that are meant. "no_discount" drops the weight gamma^t of step t.
            "step_average" divides by a number of steps. "same_batch_baseline" fits the baseline on the
            batch. "standardised" divides by the batch's deviation, with or without subtracting its mean.
            The last three are judged on batches of hundreds of episodes, to within 1%, so with them a
            slip in a single step of the batch can pass.
        actions: With "continuous", the problems are LQRs of up to three steps with Gaussian
            policies, in batches of two or more. Their episodes never end, so run both kinds if you can.

    >>> import pgtheory as pg
    >>> pg.check_estimator(pg.estimators.gpomdp, rng=0).passed
    True
    >>> def centred(paths):
    ...     credit = paths.returns - paths.returns.mean()
    ...     return credit @ paths.scores.sum(axis=1) / len(paths)
    >>> pg.check_estimator(centred, rng=0).cause
    'same_batch_baseline'
    >>> pg.check_estimator(centred, rng=0, allow=["same_batch_baseline"]).passed
    True
    """
    allow = [allow] if isinstance(allow, str) else list(allow or ())
    allow = [str(name).replace("standardized", "standardised") for name in allow]
    if unknown := [name for name in allow if name not in APPROXIMATIONS]:
        raise ValueError(f"allow has {unknown[0]!r}, and may hold only {', '.join(APPROXIMATIONS)}.")
    if actions not in ("finite", "continuous"):
        raise ValueError(f'actions is {actions!r}, and must be "finite" or "continuous".')
    calls, generator, cases = check.count("calls", calls), np.random.default_rng(rng), probes(actions)
    check.require_memory("The results", (MORE_CALLS * calls, 2, len(cases)), "Use fewer calls.")

    def measure(large: bool) -> dict[str, Run]:
        chosen = {name: probe for name, probe in cases.items() if probe.large == large}
        # Most estimators ignore the order of the episodes, and then far fewer batches are needed.
        for ordered in (False,) if large else (False, True):
            runs = {}
            for name, probe in chosen.items():
                runs[name] = run(estimator, probe, 0, generator, ordered)
                if _is_random(runs[name]):
                    break
            else:
                return runs
        return {name: run(estimator, probe, calls, generator) for name, probe in chosen.items()}

    def settle(runs: dict[str, Run], allow: Collection[str]) -> Verdict:
        """Judge the runs. While noise leaves the question open, repeat the noisy ones with more calls."""
        verdict = judge(cases, runs, allow)
        for name, result in verdict.comparisons.items():
            if not verdict.conclusive and result.resolution > RESOLUTION:
                factor = min(MORE_CALLS, 3 * (result.resolution / RESOLUTION) ** 2)
                runs[name] = run(estimator, cases[name], round(factor * calls), generator)
                verdict = judge(cases, runs, allow)
                if verdict.comparisons[name].resolution > RESOLUTION:
                    break  # No pass is possible now, whatever the other problems show.
        return verdict

    runs = measure(large=False)
    verdict = settle(runs, {"no_discount"} & {*allow})
    if verdict.conclusive and not verdict:
        runs |= measure(large=True)
        verdict = settle(runs, allow)
    return _after_experiments(verdict, estimator, cases, runs)


def _after_experiments(
    verdict: Verdict, estimator: Estimator, cases: dict[str, Probe], runs: dict[str, Run]
) -> Verdict:
    """Return the verdict with what a few chosen batches add to it."""

    def gradient(paths: Trajectories) -> Array:
        return _call(estimator, paths)[0]

    first = next(iter(cases.values()))
    if verdict:
        random = any(_is_random(each) for each in runs.values())
        if not random and (fault := experiments.large_batch_fault(gradient, first)):
            finding, case = fault
            return Verdict(verdict.comparisons | case, _explain=decided(finding))
    elif verdict.conclusive and isinstance(first.problem, FiniteMDP):
        centred, scaled = experiments.invariances(gradient)
        if centred:
            return replace(
                verdict, _explain=partial(experiments.point_to_group_loss, verdict._explain, scaled)
            )
    return verdict


def run(
    estimator: Estimator, probe: Probe, calls: int, rng: np.random.Generator, ordered: bool = False
) -> Run:
    """Call the estimator on all batches of the probe, in as many rounds as `calls` allows, or else in a few.

    If `ordered`, each order of the episodes is a batch of its own. Otherwise each call gets a random order.
    The calls are shuffled across all rounds, so that an estimator with a memory learns nothing about the
    batch to come. The warm-up lets it forget the last problem.
    """
    paths, p = probe.listing[0], probe.policy.theta.size
    batches, weights = probe.batches() if ordered else probe.unordered_batches
    _ = paths.scores  # computed once, and copied into each batch
    cost = np.clip(probe.episodes * max(probe.horizon, p) / 4, 1, 200 if probe.large else 4)  # of one call
    rounds = max(8, round(calls / cost / len(batches)))
    if not calls:  # Enough calls to tell whether the results vary.
        rounds = 2 if probe.large or ordered else max(2, 24 // len(batches))
    results, changed = np.empty((rounds * len(batches), p)), frozenset[str]()
    warm_up = rng.permutation(len(results))[: 100 if calls else 0]
    for i in [*warm_up, *rng.permutation(len(results))]:
        batch = batches[i % len(batches)]
        results[i], overwritten = _call(estimator, paths[batch if ordered else rng.permutation(batch)])
        changed |= overwritten
    return Run(results.reshape(rounds, len(batches), p), weights, changed)


def _call(estimator: Estimator, paths: Trajectories) -> tuple[Array, frozenset[str]]:
    contract = (
        f"It was given {len(paths)} episodes, horizon {paths.horizon}, of a small problem. It "
        "must work from paths alone, and return one number for each parameter: sum over time, and take the "
        "mean over episodes. For a natural gradient use check_natural_step, and for GRPO check_group_loss."
    )
    return call(estimator, {"paths": paths}, (paths.policy.theta.size,), contract)


def judge(cases: dict[str, Probe], runs: dict[str, Run], allow: Collection[str] = ()) -> Verdict:
    """Return the verdict under the allowed account that fits best. The tests share the false-alarm rate."""
    level = FALSE_ALARMS / 2 / sum(probe.policy.theta.size for probe in cases.values())  # for two looks
    seen = {name: _summarise(cases[name], each, level) for name, each in runs.items()}
    tried = {each: {name: each.judge(cases[name], seen[name]) for name in seen} for each in accounts(allow)}
    best = min(tried, key=lambda account: np.mean([c.error for c in tried[account].values() if c.judged]))
    apart = f", apart from {' and '.join(best.names[::-1])}" if best.names else ""
    claim = f"The mean is the gradient on every problem{apart}"
    return Verdict(tried[best], claim, partial(explain, allow=allow))


def _is_random(run: Run) -> bool:
    """Return whether the rounds differ by more than rounding."""
    results = np.nan_to_num(run.results, posinf=0, neginf=0)
    return bool(np.ptp(results, axis=0).max() > TOLERANCE / 10 * np.abs(run.weights @ results[0]).max())


def _summarise(probe: Probe, run: Run, level: float) -> Comparison:
    """Each round gives one value of the expectation; their spread gives a two-sided t-interval.

    All parameters take the widest interval: one whose score is seldom used would understate its own.
    """
    finite = np.isfinite(run.results)
    rounds = run.weights @ np.where(finite, run.results, 0)
    mean, stderr = rounds.mean(axis=0), rounds.std(axis=0, ddof=1).max() / np.sqrt(len(rounds))
    noise = _scipy.stdtrit(len(rounds) - 1, 1 - level / 2) * stderr if _is_random(run) else 0
    margin = noise + (LARGE_TOLERANCE if probe.large else TOLERANCE) * np.abs(mean).max() + 1e-12
    mean[~finite.all(axis=(0, 1))] = np.nan
    inputs = {name: getattr(probe, name) for name in ("problem", "policy", "episodes", "horizon")}
    return Comparison(mean, mean, np.full(len(mean), margin), bool(finite.all()), run.changed, inputs)
