"""`check_fisher_product` and `check_natural_step` on TRPO as people write it, right and wrong."""

import pickle

import numpy as np
import pytest
from diagnosis.editing import edited

import pgtheory as pg
from pgtheory.diagnosis.linear_policies import Normal, Softmax

POLICIES = {
    "softmax": """
def log_policy(theta, x):
    logits = x @ theta.reshape(x.shape[1], -1)
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

def log_prob(theta, x, u):
    return log_policy(theta, x)[np.arange(len(x)), u]

def scores(theta, x, u):
    p = np.exp(log_policy(theta, x))
    return (x[:, :, None] * (np.eye(p.shape[1], dtype=x.dtype)[u] - p)[:, None]).reshape(len(x), -1)

def draw(theta, x, rng):
    return (log_policy(theta, x) + rng.gumbel(size=log_policy(theta, x).shape)).argmax(axis=1)

def kl(old, new, x):
    return (np.exp(log_policy(old, x)) * (log_policy(old, x) - log_policy(new, x))).sum(axis=1).mean()

def undamped(theta, x, v):
    p, change = np.exp(log_policy(theta, x)), x @ v.reshape(x.shape[1], -1)
    return (x.T @ (p * (change - (p * change).sum(axis=1, keepdims=True)))).ravel() / len(x)
""",
    "gaussian": """
def split(theta, x):
    table = theta.reshape(x.shape[1] + 1, -1)
    return x @ table[:-1], table[-1]

def log_prob(theta, x, u):
    mean, log_std = split(theta, x)
    return -(((u - mean) / np.exp(log_std)) ** 2 / 2 + log_std).sum(axis=1)

def scores(theta, x, u):
    mean, log_std = split(theta, x)
    z = (u - mean) / np.exp(log_std)
    return np.c_[(x[:, :, None] * (z / np.exp(log_std))[:, None]).reshape(len(x), -1), z**2 - 1]

def draw(theta, x, rng):
    return rng.normal(split(theta, x)[0], np.exp(split(theta, x)[1]))

def kl(old, new, x):
    (a, s), (b, t) = split(old, x), split(new, x)
    return (t - s + (np.exp(2 * s) + (a - b) ** 2) / (2 * np.exp(2 * t)) - 0.5).sum(axis=1).mean()

def undamped(theta, x, v):
    of_mean, of_log_std = split(v, x)
    return np.r_[(x.T @ (of_mean / np.exp(2 * split(theta, x)[1]))).ravel() / len(x), 2 * of_log_std]
""",
}

TRPO = """
def product(theta, x, v):
    theta, x, v = map(FLOAT, (theta, x, v))
    return undamped(theta, x, v) + DAMPING * v

def solve(F, g):
    y, r, p = 0 * g, g, g
    for _ in range(10):
        old, z = r @ r, F(p)
        alpha = old / (p @ z)
        y, r = y + alpha * p, r - alpha * z
        if r @ r < 1e-10: break
        p = r + (r @ r / old) * p
    return y

def update(theta, x, u, A, max_kl):
    theta, x, A, u = FLOAT(theta), FLOAT(x), FLOAT(A), u if u.ndim == 1 else FLOAT(u)
    g = A @ scores(theta, x, u) / len(x)
    F = lambda v: product(theta, x, v)
    y = solve(F, g)
    step = np.sqrt(2 * max_kl / (y @ F(y))) * y
    for _ in range(15):
        new = theta + step
        log_ratio = log_prob(new, x, u) - log_prob(theta, x, u)
        if np.mean(np.exp(log_ratio) * A) > A.mean() and kl(theta, new, x) < max_kl:
            return new
        step = 0.8 * step
    return theta
"""

NO_SEARCH = ["    for _ in range(15):", "    return theta + step\n    for _ in range(15):"]
PRODUCT = "undamped(theta, x, v) + DAMPING"
both = pytest.mark.parametrize("policy", POLICIES)


def code(policy, damping, *edits):
    return edited(f"DAMPING, FLOAT = {damping}, np.float32\n{POLICIES[policy]}{TRPO}", *edits)


def sampled(seed):
    scores = f"(s := scores(theta, x, draw(theta, x, np.random.default_rng({seed}))))"
    return [PRODUCT, f"{scores}.T @ (s @ v) / len(x) + DAMPING"]


@both
@pytest.mark.parametrize("damping", [0, 1e-5, 0.1, 5])
def test_right_code_passes_in_single_precision(policy, damping):
    names = code(policy, damping)
    assert pg.check_fisher_product(names["product"], policy, damping)
    verdict = pg.check_natural_step(names["update"], policy, damping)
    assert verdict and verdict.cause is None, verdict


@both
@pytest.mark.parametrize(
    ("edits", "says"),
    [
        ([], "A line search shortens"),
        (NO_SEARCH, "No step was shortened"),
        (["    g = A", "    A = (A - A.mean()) / (A.std(ddof=1) + 1e-8)\n    g = A"], "are centred"),
        (["if r @ r < 1e-10: break", "", "(p @ z)", "(p @ z + 1e-8)"], ""),
        (["y @ F(y)", "y @ undamped(theta, x, y) + 1e-8"], ""),
        (["y @ F(y)", "y @ g", "0.8 * step", "step / 2"], ""),
        (["kl(theta, new, x) <", "kl(new, theta, x) <"], ""),
        (["kl(theta, new, x) <", "-log_ratio.mean() <"], ""),
        (["< max_kl", "< 1.5 * max_kl"], ""),
        (["> A.mean() and kl(theta, new, x) < max_kl", "> A.mean() + 0.1 * g @ step"], ""),
        (["solve(F, g)\n", "np.linalg.solve(np.array([F(e) for e in np.eye(len(g))]), g)\n"], ""),
        (
            [
                NO_SEARCH[0],
                "    for _ in range(20): step *= (max_kl / kl(theta, theta + step, x)) ** 0.5\n"
                + NO_SEARCH[1],
            ],
            "exact KL divergence",
        ),
    ],
)
def test_right_variants_of_the_step_pass(policy, edits, says):
    verdict = pg.check_natural_step(code(policy, 0.003, *edits)["update"], policy, 0.003)
    assert verdict and says in verdict.diagnosis, verdict


def test_a_step_may_shift_all_the_logits_alike():
    assert pg.check_natural_step(code("softmax", 0, "return new", "return new + 3")["update"])
    assert not pg.check_natural_step(
        code("gaussian", 0, "return new", "return new + 3")["update"], "gaussian"
    )


@both
@pytest.mark.parametrize(
    ("cause", "edits"),
    [
        ("not_detached", [PRODUCT, "DAMPING"]),
        ("sample_sum", [PRODUCT, f"len(x) * {PRODUCT}"]),
        ("action_mean", [PRODUCT, f"(1 / (len(v) // (x.shape[1] + ('split' in globals())))) * {PRODUCT}"]),
        ("damping", ["DAMPING * v", "0.003 * v"]),
        ("damping", ["DAMPING * v", "0 * v"]),
        (
            "diagonal",
            [PRODUCT, "np.array([undamped(theta, x, e) @ e for e in np.eye(len(v))]) * v + DAMPING"],
        ),
    ],
)
def test_a_wrong_matrix_is_named_by_both_checks(policy, cause, edits):
    names = code(policy, 0.1, *edits)
    for verdict in (
        pg.check_fisher_product(names["product"], policy, 0.1),
        pg.check_natural_step(names["update"], policy, 0.1),
    ):
        assert (verdict.passed, verdict.cause) == (False, cause), verdict


@both
@pytest.mark.parametrize(
    ("cause", "edits"),
    [
        ("empirical_fisher", sampled(None)),
        ("empirical_fisher", sampled(0)),
        ("wrong_sign", [PRODUCT, f"-{PRODUCT}"]),
        ("scale", [PRODUCT, f"0.5 * {PRODUCT}"]),
        ("batch_mean", [PRODUCT, "undamped(theta, x[::5], v) + DAMPING"]),
        ("batch_mean", [PRODUCT, "undamped(theta, x[:1024], v) + DAMPING"]),
        ("not_finite", [PRODUCT, f"len(x) / np.float32(len(x) - 1) * {PRODUCT}"]),
        ("unknown", [PRODUCT, "undamped(theta, x.clip(-5, 5), v) + DAMPING"]),
    ],
)
def test_each_fault_of_the_product_is_named(policy, cause, edits):
    verdict = pg.check_fisher_product(code(policy, 0.01, *edits)["product"], policy, 0.01)
    assert (verdict.passed, verdict.cause) == (False, cause), verdict


@pytest.mark.parametrize(
    ("policy", "edits", "says"),
    [
        ("softmax", [" - (p * change).sum(axis=1, keepdims=True)", ""], "outer(p, p)"),
        ("gaussian", ["np.exp(2 * split", "np.exp(split"], "Divide by the variance"),
        ("gaussian", ["2 * of_log_std", "of_log_std"], "the entry 2"),
        ("gaussian", ["2 * of_log_std", "0 * of_log_std"], "Detach both"),
    ],
)
def test_the_faults_of_one_kind_of_policy_are_named(policy, edits, says):
    names = code(policy, 0.1, *edits)
    assert says in pg.check_fisher_product(names["product"], policy, 0.1).diagnosis
    assert says in pg.check_natural_step(names["update"], policy, 0.1).diagnosis


@pytest.mark.parametrize(("policy", "damping"), [("softmax", 0), ("gaussian", 0.1)])
@pytest.mark.parametrize(
    ("cause", "edits"),
    [
        ("vanilla_direction", ["y = solve(F, g)", "y = g"]),
        ("not_inverted", ["y = solve(F, g)", "y = undamped(theta, x, g)"]),
        ("not_converged", ["(r @ r / old)", "(old / (r @ r))"]),
        ("not_converged", ["range(10)", "range(3)"]),
        ("not_converged", ["(r @ r / old)", "0"]),
        (
            "empirical_fisher",
            ["product(theta, x, v)\n", "(s := scores(theta, x, u)).T @ (s @ v) / len(x) + DAMPING * v\n"],
        ),
        ("wrong_sign", ["g = A", "g = -A", *NO_SEARCH]),
        ("no_step", ["< max_kl", "< 0"]),
        ("no_step", ["> A.mean()", "> 0"]),
        ("step_size", ["2 * max_kl", "max_kl"]),
        ("step_size", ["2 * max_kl", "4 * max_kl"]),
        ("step_size", ["np.sqrt(2 * max_kl / (y @ F(y)))", "0.01"]),
        ("step_size", ["new = theta + step", "new = theta + 0.8 * step"]),
        ("sample_sum", ["kl(theta, new, x) <", "len(x) * kl(theta, new, x) <"]),
        ("unknown", ["g = A", "g = abs(A)", *NO_SEARCH]),
    ],
)
def test_each_fault_of_the_step_is_named(policy, damping, cause, edits):
    verdict = pg.check_natural_step(code(policy, damping, *edits)["update"], policy, damping)
    assert (verdict.passed, verdict.cause) == (False, cause), verdict


@both
def test_a_line_search_that_never_shortens_fails(policy):
    assert (
        pg.check_natural_step(code(policy, 0, "0.8 * step", "step")["update"], policy).cause == "line_search"
    )


@both
@pytest.mark.parametrize(
    "edits", [[], NO_SEARCH, [*NO_SEARCH, "(p @ z)", "(p @ z + 1e-8)", "F(y))", "F(y) + 1e-8)"]]
)
def test_a_missing_detach_is_mentioned_without_damping_too(policy, edits):
    verdict = pg.check_natural_step(code(policy, 0, PRODUCT, "DAMPING", *edits)["update"], policy)
    assert not verdict and "not detached" in verdict.diagnosis, verdict


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrong", [lambda v: 1 / v, lambda v: np.log(v**2), lambda v: v / np.abs(v)])
def test_a_product_that_breaks_down_at_a_zero_entry_gets_a_verdict(wrong):
    verdict = pg.check_fisher_product(lambda theta, observations, vector: wrong(vector))
    assert (verdict.passed, verdict.cause) == (False, "unknown"), verdict


@both
def test_undeclared_damping_is_measured(policy):
    assert "pass damping=1e-05." in pg.check_fisher_product(code(policy, 1e-5)["product"], policy).diagnosis
    verdict = pg.check_natural_step(code(policy, 1e-3)["update"], policy)
    assert "pass damping=0.001." in pickle.loads(pickle.dumps(verdict)).diagnosis
    assert "expected" in repr(verdict) and repr(verdict).isascii()


@pytest.mark.parametrize("kind", [Softmax, Normal])
def test_the_checkers_own_matrix_and_scores_are_derivatives(kind):
    rng = np.random.default_rng(0)
    old = kind.draw(rng.normal(size=(6, 3)), 3, rng)
    actions, way = old.sample(rng), 1e-4 * rng.normal(size=old.theta.size)
    ahead, behind = (kind(old.theta + sign * way, old.observations) for sign in (1, -1))
    assert old.kl(ahead.theta) + old.kl(behind.theta) == pytest.approx(way @ old.fisher @ way, rel=1e-5)
    assert ahead.log_prob(actions) - behind.log_prob(actions) == pytest.approx(
        2 * old.scores(actions) @ way, rel=1e-4
    )


@pytest.mark.parametrize("check", [pg.check_fisher_product, pg.check_natural_step])
def test_bad_input_is_explained(check):
    with pytest.raises(ValueError, match='must be "softmax" or "gaussian"'):
        check(print, policy="beta")
    with pytest.raises(ValueError, match="damping is -1"):
        check(print, damping=-1)
    with pytest.raises(ValueError, match=r"must return shape.*theta.reshape"):
        check(lambda theta, *others: theta[1:])
