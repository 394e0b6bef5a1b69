"""All that stands behind a core's two streams."""

from ..designs.plan import Plan
from .cluster import cluster_or_processor
from .reset import ResetWiper
from .vault.vault import Vault


def processors(plan: Plan) -> ResetWiper:
    """As many processors as the plan has, with what stands before them."""
    has_own_vault = plan.design.is_serial and plan.design.cores == 1
    if not plan.hashes or has_own_vault:
        return ResetWiper(cluster_or_processor(plan))
    # The reset has further to go here, as the vault lies beside the processor.
    return ResetWiper(Vault(plan), copies_for=plan.target)
