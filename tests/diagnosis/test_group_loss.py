"""`check_group_loss` on GRPO and its relatives, each written as a loss and differentiated."""

import pickle

import numpy as np
import pytest
from diagnosis.editing import edited

import pgtheory as pg

GRPO = """
def loss(new, old, ref, rewards, mask):
    detached, lengths = new.real, mask.sum(axis=1, keepdims=True)
    total = lambda x: (x * mask).sum(axis=-1, keepdims=True)
    k1 = new - ref
    r = rewards.reshape(-1, G)
    A = r - r.mean(axis=1, keepdims=True)
    A = A / (r.std(axis=1, keepdims=True) + 1e-8)
    A = A.reshape(-1, 1)
    ratio = np.exp(new - old)
    objective = np.minimum(ratio * A, clip(ratio, 0.8, 1.2) * A)
    penalty = np.exp(-k1) + k1 - 1
    return total(BETA * penalty - objective) / lengths / len(mask)

def clip(x, low, high):
    return np.where(x.real < low, low, np.where(x.real > high, high, x))

def gradient(new, *others):
    # A complex step for each token. A response's share of the loss depends on no other response's tokens.
    steps = 1e-30j * np.eye(new.shape[1])[:, None]
    return np.float32(1e30 * loss(new + steps, *others).imag[..., 0].T)
"""

STD = "A / (r.std(axis=1, keepdims=True) + 1e-8)"
MEAN = "r.mean(axis=1, keepdims=True)"
OBJECTIVE = "np.minimum(ratio * A, clip(ratio, 0.8, 1.2) * A)"
K3 = "np.exp(-k1) + k1 - 1"
RLOO = [MEAN, "(r.sum(axis=1, keepdims=True) - r) / (G - 1)", STD, "A", " / lengths /", " /"]
IN_REWARD = ["rewards.reshape", "(rewards - BETA * total(detached - ref)[0, :, 0]).reshape", K3, "0"]


def check(edits, beta=0, group_size=4, **options):
    return pg.check_group_loss(
        edited(f"G, BETA = {group_size}, {beta}{GRPO}", *edits)["gradient"], group_size, beta, **options
    )


@pytest.mark.parametrize(
    ("edits", "says"),
    [
        (
            [],
            "group. The advantages are divided by the group's standard deviation (with the divisor N)",
        ),
        ([STD, "A / (r.std(axis=1, keepdims=True, ddof=1) + 1e-4)"], "divisor N - 1"),
        ([STD, "A / np.sqrt(r.var(axis=1, keepdims=True) + 1e-6)"], "as in GRPO"),
        ([STD, "A / (r.std(ddof=1) + 1e-4)"], "all the batch's rewards"),
        ([STD, "A / (A.std() + 1e-8)"], "their standard deviation over the batch"),
        ([STD, "A", "/ lengths /", "/ mask.shape[1] /"], "padded length, as in Dr. GRPO"),
        (["/ lengths /", "/ 1024 /"], "the constant"),
        (["/ lengths / len(mask)", "/ mask.sum()", "1.2", "1.28"], "0.8 and 1.28"),
        (
            ["/ lengths /", "/ lengths.reshape(-1, G).mean(axis=1).repeat(G)[:, None] /"],
            "tokens of each group",
        ),
        ([*RLOO, OBJECTIVE, "new * A"], "leave-one-out"),
        ([OBJECTIVE, "np.exp(new - detached) * A"], "no probability ratio"),
        (["np.exp(new - old)", "np.exp(total(new - old) / lengths)"], "GSPO"),
        (
            [
                *RLOO,
                "np.exp(new - old)",
                "np.exp(total(new - old))",
                "BETA * penalty - objective",
                "BETA * penalty - objective / lengths",
            ],
            "whole response",
        ),
        ([OBJECTIVE, "clip(ratio.real, 0, 1.2) * A * new"], "CISPO"),
        ([OBJECTIVE, f"np.where(A < 0, np.maximum({OBJECTIVE}, 3 * A), {OBJECTIVE})"], "dual clipping"),
    ],
)
def test_published_variants_pass_and_are_named(edits, says):
    verdict = check(edits, beta=0.04)
    assert verdict and says in verdict.diagnosis, verdict


@pytest.mark.parametrize("group_size", [2, 3, 32])
def test_other_sizes_of_group(group_size):
    assert check(["1e-8", "1e-4"], 0, group_size)
    assert check([*RLOO, *IN_REWARD], 0.5, group_size)
    assert check([MEAN, "r.mean()"], 0, group_size).cause == "mixed_groups"


def test_other_clip_ranges_are_declared():
    gspo = ["np.exp(new - old)", "np.exp(total(new - old) / lengths)", "0.8, 1.2", "1 - 3e-4, 1 + 4e-4"]
    assert check(gspo, clip=(3e-4, 4e-4)) and not check(gspo)
    assert check([OBJECTIVE, "ratio * A"], clip=None) and not check([], clip=None)
    assert check(["0.8, 1.2", "0.9, 1.1"], clip=0.1) and not check([], clip=(0.2, 0.28))


def test_groups_of_equal_rewards_may_be_dropped():
    kept = "/ (lengths[:, 0] @ (np.ptp(r, axis=1) > 0).repeat(G)).clip(1)"
    assert "left out" in check(["/ lengths / len(mask)", kept]).diagnosis


@pytest.mark.parametrize(
    ("edits", "cause", "says"),
    [
        ([], None, "k3 in the loss. It descends the forward"),
        ([K3, "k1**2 / 2"], None, "k2 in the loss. It descends the reverse"),
        ([K3, f"ratio * ({K3})"], None, "k3 times the ratio in the loss. It descends the reverse"),
        ([K3, "ratio * k1"], None, "k1 times the ratio"),
        ([*RLOO, *IN_REWARD], None, "k1 in the reward. It descends the reverse"),
        (
            [*IN_REWARD, "1e-8", "1e-4", "(detached - ref)[0, :, 0]", "(old - ref)[:, 0]"],
            None,
            "k1 in the reward",
        ),
        (
            [K3, "0", "A.reshape(-1, 1)", "A.reshape(-1, 1) - BETA * total(k1.real)"],
            None,
            "k1 in the advantage",
        ),
        (["BETA * penalty", "BETA * penalty * lengths"], None, "The penalty is summed"),
        ([K3, "k1"], "kl_no_effect", "mean zero"),
        ([K3, "0"], "kl_no_effect", "no effect"),
        (["new - ref", "detached - ref"], "kl_no_effect", "detached"),
        (["new - ref", "new - old"], "kl_no_effect", "ref_log_probs"),
        (["BETA * penalty", "-BETA * penalty"], "kl_sign", "wrong sign"),
        ([*IN_REWARD, "- BETA * total", "+ BETA * total"], "kl_sign", "wrong sign"),
        (["new - ref", "ref - new"], "wrong_penalty", "upside down"),
        (["BETA * penalty", "2 * BETA * penalty"], "wrong_penalty", "the beta that your code uses"),
        (
            ["total(BETA * penalty - objective)", "(BETA * penalty - objective * mask).sum(-1)[..., None]"],
            "mask",
            "ignored",
        ),
        (
            [*RLOO, *IN_REWARD, "total(detached - ref)[0, :, 0]", "(detached - ref)[0].sum(axis=1)"],
            "mask",
            "leaks",
        ),
        ([K3, "0", OBJECTIVE, "new * (A - BETA * k1)"], "not_detached", "not detached"),
    ],
)
def test_penalties_are_told_apart_however_small_their_weight(edits, cause, says):
    verdict = check(edits, beta=1e-7)
    assert verdict.cause == cause and says in verdict.diagnosis, verdict


@pytest.mark.parametrize(
    ("cause", "edits"),
    [
        ("mixed_groups", ["rewards.reshape(-1, G)", "rewards.reshape(G, -1).T", "A.reshape", "A.T.reshape"]),
        ("mixed_groups", ["rewards.reshape(-1, G)", "rewards.reshape(G, -1)"]),
        ("mixed_groups", ["rewards.reshape(-1, G)", "rewards[None]"]),
        ("mixed_groups", ["r.std(axis=1, keepdims=True)", "np.tile(r.std(axis=1), G).reshape(-1, G)"]),
        ("no_baseline", [MEAN, "0"]),
        ("variance", ["r.std", "r.var"]),
        ("variance", ["r.std(", "r.var(ddof=1, "]),
        ("mask", ["(x * mask)", "x"]),
        ("mask", ["(x * mask)", "(x * np.roll(mask, 1, axis=1))"]),
        ("mask", ["np.exp(new - old)", "np.exp((new - old).mean(axis=-1, keepdims=True))"]),
        (
            "mask",
            [
                "A.reshape(-1, 1)",
                "A.reshape(-1, 1) * ((np.diff(mask, append=0) > 0)[:, ::-1].cumsum(1) == 0)[:, ::-1]",
            ],
        ),
        ("not_detached", ["new - old", "new - new"]),
        ("not_detached", [OBJECTIVE, "clip(ratio, 0, 1.2) * A * new"]),
        ("wrong_sign", ["- objective", "+ objective"]),
        ("sample_sum", [" / len(mask)", ""]),
        ("wrong_ratio", ["np.exp(new - old)", "np.exp(new - old) * np.exp(new - old).real"]),
        ("no_clipping", [OBJECTIVE, "ratio * A"]),
        ("no_minimum", [OBJECTIVE, "clip(ratio, 0.8, 1.2) * A"]),
        ("min_max", ["np.minimum", "np.maximum"]),
        ("wrong_clipping", ["0.8, 1.2", "1 / 1.2, 1.2"]),
        ("wrong_clipping", ["np.exp(new - old)", "np.exp(new) / (np.exp(old) + 1e-8)"]),
        (
            "wrong_advantages",
            ["1e-8", "0.02", "r.std(axis=1, keepdims=True) + ", "r.std(axis=1, keepdims=True) + 0.25 * "],
        ),
        ("not_finite", [" + 1e-8", ""]),
        ("unknown", ["/ lengths /", "/ (lengths + 1) /"]),
    ],
)
def test_each_fault_is_named(cause, edits):
    verdict = check(edits)
    assert (verdict.passed, verdict.cause) == (False, cause), verdict


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("deviation", ["r.std()", "A.std()"])
@pytest.mark.parametrize(
    ("cause", "edits"),
    [
        ("no_clipping", [OBJECTIVE, "ratio * A"]),
        ("wrong_sign", ["- objective", "+ objective"]),
        ("mixed_groups", [MEAN, "r.mean()"]),
        ("no_baseline", [MEAN, "0"]),
    ],
)
def test_a_fault_is_named_in_a_loss_that_is_not_finite_when_all_rewards_are_equal(cause, edits, deviation):
    verdict = check([STD, f"A / {deviation}", *edits])
    assert verdict.cause == cause, verdict


def test_a_penalty_must_be_declared():
    verdict = pg.check_group_loss(edited(f"G, BETA = 4, 1e-6{GRPO}")["gradient"])
    assert "beta=0" in verdict.diagnosis and not verdict


def test_a_verdict_shows_the_tokens_of_the_smallest_case():
    verdict = pickle.loads(pickle.dumps(check(["r.std", "r.var"])))
    assert all(word in repr(verdict) for word in ("rewards", "mask", "expected", '"two'))
    case = verdict.comparisons["two groups"]
    assert case.truth == pytest.approx(edited(f"G, BETA = 4, 0{GRPO}")["gradient"](*case.inputs.values()))


@pytest.mark.parametrize(
    "option",
    [{"group_size": 1}, {"group_size": 10**6}, {"beta": -0.1}, {"clip": 0}, {"clip": [0.1, 0.2, 0.3]}],
)
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        pg.check_group_loss(print, **option)


def test_the_loss_itself_is_refused():
    with pytest.raises(ValueError, match="the gradient of the loss with respect to log_probs"):
        pg.check_group_loss(lambda new, *others: np.mean(new))
