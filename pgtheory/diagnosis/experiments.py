"""What an estimator's mean cannot show, but a few calls on chosen batches can."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pgtheory._checks import Array
from pgtheory.diagnosis.comparison import Comparison, Finding
from pgtheory.diagnosis.faults import CUT_OFF, ENDINGS, GROUP_ADVICE, GROUP_LOSS, IGNORED_EPISODES
from pgtheory.diagnosis.probes import Probe, probes
from pgtheory.diagnosis.verdict import NOT_FINITE, Explain
from pgtheory.sampled.estimators import gpomdp
from pgtheory.sampled.rollouts import Trajectories

Gradient = Callable[[Trajectories], Array]


def large_batch_fault(gradient: Gradient, probe: Probe) -> tuple[Finding, dict[str, Comparison]] | None:
    """Return a fault that only a large batch shows, together with the case that fails.

    The result may not be finite, or the episodes at one end of the batch may not count. An estimator that
    ignores them may still be unbiased. But it has a fixed size in it, and throws samples away.
    """
    paths = probe.listing[0]

    def change(function: Gradient, episodes: int, end: int) -> Array:
        batch, quarter = np.resize([0, 1, 1, 1], episodes), np.arange(episodes)[::end][: episodes // 4]
        rewards = paths.rewards[batch]
        rewards[quarter, 0] += 2 + np.sin(quarter) + batch[quarter]
        with np.errstate(invalid="ignore"):
            return function(replace(paths[batch], rewards=rewards)) - function(paths[batch])

    for name, end in [("first", 1), ("last", -1)]:
        small = change(gradient, 4, end)
        if not np.isfinite(small).all():
            continue  # The cause is then not the size, but that these batches hold only two kinds of episode.
        large = change(gradient, 6000, end)
        finite = bool(np.isfinite(large).all())
        if not finite or np.abs(large).max() < 1e-9 * np.abs(small).max():
            truth = change(lambda batch: gpomdp(batch).mean, 6000, end)
            case = Comparison(truth, large, np.zeros(len(truth)), finite)
            finding = IGNORED_EPISODES if finite else NOT_FINITE
            return finding, {f"the change when the {name} 1,500 of 6,000 episodes earn more": case}
    return None


def invariances(gradient: Gradient) -> tuple[bool, bool]:
    """Return whether shifting each prompt's rewards changes nothing, and whether scaling does too.

    A prompt is a start state. The batch has 48 episodes of each of two prompts, one prompt after the other.
    The shift is added to the first reward. A function that ignores that reward is unmoved by it too, but
    compares nothing, so both answers are then False.
    """
    paths = probes()["two lengths, large batch"].listing[0]
    starts = [np.flatnonzero(paths.states[:, 0] == start) for start in (0, 1)]
    batch = np.r_[np.resize(starts[0][[0, 1, 1, 1]], 48), np.resize(starts[1][[0, 1, 1, 2]], 48)]
    second = (np.arange(96) >= 48)[:, None]
    rewards = paths.rewards[batch]
    before = gradient(replace(paths[batch], rewards=rewards.copy()))
    if not np.isfinite(before).all():
        return False, False

    def unmoved_by(changed: Array) -> bool:
        after = gradient(replace(paths[batch], rewards=changed))
        return bool(np.abs(after - before).max() < 1e-2 * np.abs(before).max())

    by_prompt, by_action = (12 * second - 5) * [1, 0], -12 * paths.actions[batch] * [1, 0]
    centred = unmoved_by(rewards + by_prompt) and not unmoved_by(rewards + by_action)
    return centred, centred and unmoved_by(rewards * (2 + second))


def point_to_group_loss(explain: Explain, scaled: bool, seen: dict[str, Comparison]) -> Finding:
    """Explain an estimator that compares the episodes of each prompt with one another."""
    finding = explain(seen)
    if finding is None or (scaled and finding.cause in (CUT_OFF.cause, ENDINGS.cause)):
        return GROUP_LOSS
    if GROUP_ADVICE in finding.advice:
        return finding
    return finding._replace(advice=f"{finding.advice} {GROUP_ADVICE}".strip())
