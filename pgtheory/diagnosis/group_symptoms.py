"""Faults of a group loss that show in an experiment, whatever formula the loss has otherwise."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pgtheory._checks import Array
from pgtheory.diagnosis.comparison import Finding
from pgtheory.diagnosis.group_variants import Responses

IGNORED_MASK = Finding(
    "mask",
    "The mask is ignored or misaligned: masked tokens get a gradient. Multiply every term of the loss by the "
    "mask, the KL penalty included.",
)
LEAKING_MASK = Finding(
    "mask",
    "The mask leaks: the log-probabilities of masked tokens change the gradient of the real ones. Apply the "
    "mask before every sum or mean over the tokens.",
)
NO_GRADIENT = Finding(
    "not_detached",
    "The rewards have no effect on the gradient. This happens when the old log-probabilities are not "
    "detached, because exp(log_probs - log_probs) is the constant 1. It also happens when log_probs is "
    "detached in the ratio, or when each group has just one response.",
)
NOT_DETACHED = Finding(
    "not_detached",
    "The gradient depends on the log-probabilities themselves, and not only on their differences. So a "
    "factor that multiplies log_probs, such as a ratio or a KL term in the reward, is probably not detached. "
    "Detach that factor, and form each ratio as the exp of a difference.",
)
NO_BASELINE = Finding(
    "no_baseline",
    "The gradient changes when a constant is added to all the rewards, so the baseline is missing or wrong. "
    "Subtract the mean reward of the group, and do not clip or round the rewards.",
)
MIXED_GROUPS = Finding(
    "mixed_groups",
    "The groups are wrong: they mix prompts, or split the responses to one prompt. Each run of "
    "group_size responses shares a prompt, so take the statistics along axis 1 of "
    "rewards.reshape(-1, group_size).",
)
UNDECLARED_PENALTY = Finding(
    "wrong_penalty",
    "The gradient depends on ref_log_probs, but the check was told beta=0. Pass the weight of your KL "
    "penalty as beta. If you have no penalty, check that the ratio uses old_log_probs.",
)


def symptom(
    gradient: Callable[[Responses], Array], results: dict[str, list[tuple[Responses, Array]]], beta: float
) -> Finding | None:
    """Change the inputs in ways that must not matter, and return what is wrong if one of them does."""
    if any(result[batch.mask == 0].any() for cases in results.values() for batch, result in cases):
        return IGNORED_MASK

    batch, _ = results["near"][0]
    new, old, ref, padding = batch.log_probs, batch.old_log_probs, batch.ref_log_probs, 1 - batch.mask
    unpaid = replace(batch, rewards=0 * batch.rewards)  # so that a small penalty shows too
    for each in (batch, unpaid):
        before = gradient(each)
        if _differ(before, gradient(replace(each, log_probs=new - padding, ref_log_probs=ref - 3 * padding))):
            return LEAKING_MASK
        lowered = replace(each, log_probs=new - 1, old_log_probs=old - 1, ref_log_probs=ref - 1)
        if _differ(before, gradient(lowered)):
            return NOT_DETACHED
        if beta == 0 and _differ(before, gradient(replace(each, ref_log_probs=new))):
            return UNDECLARED_PENALTY

    batch, result = results["first step"][1]
    if not _differ(result, gradient(replace(batch, rewards=0 * batch.rewards))):
        return NO_GRADIENT
    if _differ(result, gradient(replace(batch, rewards=batch.rewards + 64))):
        return NO_BASELINE
    group = np.arange(len(batch.mask)) // batch.group_size
    raised = replace(batch, rewards=batch.rewards + 64 * group)
    if _differ(_pull_of_rewards(gradient, batch), _pull_of_rewards(gradient, raised)):
        return MIXED_GROUPS
    order = np.argsort(-group, kind="stable")
    reordered = replace(batch, rewards=batch.rewards[order], mask=batch.mask[order])
    return MIXED_GROUPS if _differ(result[order], gradient(reordered)) else None


def _differ(before: Array, after: Array) -> bool:
    """Return whether a finite result has changed. A result that was not finite before shows nothing."""
    if not np.isfinite(before).all():
        return False
    return not np.allclose(after, before, rtol=0, atol=1e-3 * np.abs(before).max())


def _pull_of_rewards(gradient: Callable[[Responses], Array], batch: Responses) -> Array:
    """Return the direction of the part of the gradient that comes from the rewards.

    Its size may change, because a loss may divide by the deviation of the whole batch. For the same reason
    the rewards are negated to cancel the penalty: with zero rewards, such a loss would divide by zero.
    """
    with np.errstate(invalid="ignore"):
        pull = gradient(batch) - gradient(replace(batch, rewards=-batch.rewards))
        return pull / (np.abs(pull).max() or 1)
