"""All that stands behind a core's two streams."""

from ..designs.plan import Plan
from .cluster import cluster_or_processor
from .reset import ResetWiper
from .vault.vault import Vault


def processors(plan: Plan) -> ResetWiper:
    """As many processors as the plan has, with what stands before them."""
    if not plan.hashes:
        return ResetWiper(cluster_or_processor(plan))
    # Before the reset reaches the hash, the script's restart joins it.
    return ResetWiper(Vault(plan), is_late=plan.target == "ecp5")
