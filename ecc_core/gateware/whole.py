"""All that stands behind a core's two streams."""

from ..designs.plan import Plan
from .cluster import cluster_or_processor
from .reset import ResetWiper
from .vault.vault import Vault


def processors(plan: Plan) -> ResetWiper:
    """As many processors as the plan has, with what stands before them."""
    return ResetWiper(Vault(plan) if plan.hashes else cluster_or_processor(plan))
