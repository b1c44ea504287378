"""Which operation supplies which input, and the order that follows from it."""

from assay.api.plan.inputs import Input
from assay.api.plan.model import Binding, Edge, Phase, Plan, Step
from assay.api.plan.planner import make_plan
from assay.api.plan.roles import Role

__all__ = ["Binding", "Edge", "Input", "Phase", "Plan", "Role", "Step", "make_plan"]
