"""Check code that multiplies a vector by the Fisher matrix."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from pgtheory._checks import Array
from pgtheory.diagnosis import linear_policies as linear
from pgtheory.diagnosis.comparison import Comparison, Finding, combine, compare, rounded
from pgtheory.diagnosis.linear_policies import LinearPolicy
from pgtheory.diagnosis.verdict import Verdict, decided

WRONG_SIGN = Finding(
    "wrong_sign",
    "The product has the wrong sign. The KL divergence is sum(old_probs * (old_log_probs - log_probs)), and "
    "both old_probs and old_log_probs must be detached.",
)
BATCH = Finding(
    "batch_mean",
    "The product is right for one observation, but not for a batch. Take the mean of the Fisher matrices of "
    "all the observations, with equal weights.",
)


def check_fisher_product(f: Callable[..., ArrayLike], policy: str = "softmax", damping: float = 0) -> Verdict:
    """Test whether ``f(theta, observations, vector)`` returns  (F + damping I) vector.

    F is the mean, over the observations, of the policy's Fisher matrix. That is the Hessian of the mean KL
    divergence from the old policy. The comparison is exact on each batch, to within 0.01%.

    The cause is "empirical_fisher", "not_detached", "sample_sum", "action_mean", "batch_mean", "damping",
    "wrong_sign", "scale", "diagonal" or "wrong_fisher".

    Args:
        f: It takes NumPy arrays, and returns an array or a tensor like theta. The observations are
            [sample, d], and theta and the vector are flat. The sizes change from call to call.
        policy: With "softmax", the logits are ``observations @ theta.reshape(d, m)``. With "gaussian",
            theta is ``[*W.ravel(), *log_std]`` and the mean is ``observations @ W``, where W is [d, m].
        damping: The multiple of the identity matrix that `f` adds to F.

    >>> import pgtheory as pg
    >>> import numpy as np
    >>> def product(theta, x, vector):
    ...     m = len(theta) // (x.shape[1] + 1)
    ...     change = x @ vector[:-m].reshape(-1, m) / np.exp(2 * theta[-m:])
    ...     return np.r_[(x.T @ change).ravel() / len(x), 2 * vector[-m:]] + 0.1 * vector
    >>> pg.check_fisher_product(product, "gaussian").cause
    'damping'
    >>> pg.check_fisher_product(product, "gaussian", damping=0.1).passed
    True
    """
    damping = linear.read_options(policy, damping)

    def measure(old: LinearPolicy, vector: Array) -> Comparison:
        inputs = {"theta": old.theta, "observations": old.observations, "vector": vector}
        contract = f"{linear.layout(old)} It must return the product, as a flat array like theta."
        return compare(f, inputs, old.fisher @ vector + damping * vector, contract)

    cases = {name: (old, measure(old, vector)) for name, old, vector in _cases(linear.KINDS[policy])}
    comparisons = {name: seen for name, (_, seen) in cases.items()}
    finding = None
    if not all(seen.right for seen in comparisons.values()):
        finding = _explain(list(cases.values()), damping, measure)
    return Verdict(comparisons, "The product is right in every case", decided(finding))


def _cases(kind: type[LinearPolicy]) -> Iterator[tuple[str, LinearPolicy, Array]]:
    """Yield a policy on a batch, and a vector. Small observations make F small, so that any damping shows."""
    rng = np.random.default_rng(0)
    sizes = [(1, 1, 3), (1, 2, 2), (2, 1, 2), (3, 3, 3), (7, 2, 5), (20, 4, 2), (64, 5, 4), (1500, 3, 6)]
    if kind is linear.Normal:
        sizes.insert(4, (5, 3, 1))
    for i, (samples, d, m) in enumerate(sizes):
        for scale, length in [(1, 1), (0.03, 20), (12, 0.01)]:
            observations = scale * rng.normal(0.3, 1, (samples, d))
            observations[2::3, 0] = 0
            old = kind.draw(observations, m, rng)
            if i % 2 and samples > 1:  # a confident policy, as late in training
                old = kind(5 * old.theta, observations)
            vector = length * rng.normal(size=old.theta.size)
            if scale < 1:  # The part of F for log_std is never small.
                vector[d * m :] = 0
            yield f"observations [{samples}, {d}] of size {scale:g}, m={m}", old, vector


def _explain(
    cases: list[tuple[LinearPolicy, Comparison]],
    declared: float,
    measure: Callable[[LinearPolicy, Array], Comparison],
) -> Finding | None:
    """Return the matrix, the factor and the damping that reproduce every result."""
    if not all(seen.finite for _, seen in cases):
        return None
    results = [seen.mean for _, seen in cases]
    vectors = [np.asarray(seen.inputs["vector"]) for _, seen in cases]
    for candidates in zip(*(linear.candidate_fishers(old) for old, _ in cases), strict=True):
        products = [F @ vector for (_, F), vector in zip(candidates, vectors, strict=True)]
        if fit := _fit(results, products, vectors, declared):
            factor, damping = fit
            return combine([candidates[0][0], _wrong_factor(factor), linear.wrong_damping(damping, declared)])
    if _uses_one_action(cases[0][0], measure):
        return linear.EMPIRICAL
    return BATCH if all(seen.right for old, seen in cases if len(old.observations) == 1) else None


def _fit(
    results: list[Array], products: list[Array], vectors: list[Array], declared: float
) -> tuple[float, float] | None:
    """Return the factor and the damping for which  result = factor * product + damping * vector,  if any."""
    sizes = [np.abs(r).max() + 1e-2 * np.abs(p).max() + 1e-30 for r, p in zip(results, products, strict=True)]
    result, product, vector = (
        np.concatenate([x / size for x, size in zip(part, sizes, strict=True)])
        for part in (results, products, vectors)
    )
    fitted = np.linalg.lstsq(np.c_[product, vector], result, rcond=None)[0]
    for factor in (1, 0, rounded(fitted[0], 4)):
        for damping in (declared, 0, rounded(fitted[1], 4)):
            if np.abs(factor * product + damping * vector - result).max() < 1e-3:
                return factor, damping
    return None


def _wrong_factor(factor: float) -> Finding | None:
    text = f"The Fisher matrix is multiplied by {factor:g}. It is the Hessian of the mean KL divergence, "
    text += "with no further factor."
    known: dict[float, Finding | None] = {1: None, 0: linear.NOT_DETACHED, -1: WRONG_SIGN}
    return known.get(factor, Finding("scale", text))


def _uses_one_action(old: LinearPolicy, measure: Callable[[LinearPolicy, Array], Comparison]) -> bool:
    """Return whether the matrix for one observation is random, or has rank 1 apart from damping."""
    matrices = np.array([[measure(old, unit).mean for unit in np.eye(old.theta.size)] for _ in range(4)])
    if not np.isfinite(matrices).all():
        return False
    first, others = matrices[0], matrices[1:]
    size = np.abs(first).max()
    if np.abs(others - first).max() > 1e-3 * size:
        return True
    *rest, largest = np.linalg.eigvalsh(first)
    return bool(np.abs(first - first.T).max() + np.ptp(rest) < 1e-4 * size < largest - rest[-1])
