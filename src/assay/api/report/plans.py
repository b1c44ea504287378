"""A plan as JSON, as a Mermaid chart, as a table, and as the reasons behind one step."""

from collections.abc import Iterator
from typing import Any

from assay.api.plan import Edge, Phase, Plan, Step
from assay.api.safety.verdicts import Verdicts
from assay.wording import counted

PHASE_TITLES = {
    Phase.AUTH: "Sign up and log in",
    Phase.USE: "Create and use",
    Phase.DELETE: "Delete, children first",
    Phase.WIPE: "Last: what destroys data",
    Phase.SESSION_END: "Last: what ends or changes the session",
    Phase.DISABLE: "Last: what may disable the server",
}
_REASONS = {
    "AUTH_FIRST": "it signs up or logs in, which comes before all else",
    "DEPENDENCY_FIRST": "it waits for what it depends on",
    "PRODUCER_FIRST": "it needs nothing and others need it",
    "HIGH_FAN_OUT": "more than two operations depend on it",
    "CYCLE_BREAK_FALLBACK": "one of its edges was dropped to break a cycle",
    "DELETE_CHILDREN_FIRST": "deletes run after all other use, children before parents",
    "DESTRUCTIVE_LAST": "it may destroy data that it does not name",
    "SESSION_END_LAST": "it may end or change the session",
    "DETERMINISTIC_TIE_BREAK": "ties fall to fan-out, number of dependencies, method and path",
}


def plan_json(plan: Plan, verdicts: Verdicts) -> dict[str, Any]:
    problems = [{"operation": p.operation, "message": p.message} for p in plan.spec.problems]
    return {
        "steps": [_step_json(step) | _verdict_json(step, verdicts) for step in plan.steps],
        "problems": problems,
    }


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "operation": step.operation.label,
        "role": step.role.name.lower(),
        "phase": step.phase.name.lower(),
        "reasons": step.reasons,
        "depends_on": [operation.label for operation in step.depends_on],
        "hints": [_edge_json(edge) for edge in step.hints],
        "dropped": [_edge_json(edge) for edge in step.dropped],
        "inputs": [
            {
                "name": binding.input.name,
                "in": binding.input.location,
                "required": binding.input.required,
                "producer": binding.producer.label,
                "value": binding.value,
                "rule": binding.rule,
                "confidence": binding.confidence,
                "why": binding.why,
                "alternatives": [operation.label for operation in binding.alternatives],
            }
            for binding in step.inputs
        ],
    }


def _verdict_json(step: Step, verdicts: Verdicts) -> dict[str, Any]:
    verdict = verdicts.forecast(step)
    rule = verdict.rule.name.lower() if verdict.rule else None
    return {"verdict": {"sent": verdict.is_sent, "rule": rule, "why": verdict.why}}


def _edge_json(edge: Edge) -> dict[str, Any]:
    return {"operation": edge.before.label, "rule": edge.rule, "confidence": edge.confidence, "why": edge.why}


def mermaid(plan: Plan) -> Iterator[str]:
    numbers = {step.operation: number for number, step in enumerate(plan.steps, 1)}
    yield "flowchart LR"
    for operation, number in numbers.items():
        label = "".join(c if c.isalnum() or c in " /{}._-" else f"#{ord(c)};" for c in operation.label)
        yield f'  n{number}["{number}. {label}"]'
    for step in plan.steps:
        for edge in step.edges:
            # An arrow from the login to every operation would hide the rest.
            if edge.rule != "auth" or step.phase is Phase.AUTH or len(step.edges) == 1:
                yield f"  n{numbers[edge.before]} {'-->' if edge.required else '-.->'} n{numbers[edge.after]}"


def table(plan: Plan, verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    """Lines with their styles. They are laid out here, since a table widget takes seconds on a large spec."""
    width = min(60, max((len(step.operation.label) for step in plan.steps), default=0))
    yield f"{plan.spec.title}: {counted(len(plan.steps), 'operation')}", "bold"
    phase, withheld = None, 0
    for number, step in enumerate(plan.steps, 1):
        if step.phase is not phase:
            phase = step.phase
            yield f"\n{PHASE_TITLES[phase]}", "bold"
        reasons = " ".join(step.reasons[:-1])
        yield f"{number:>4}  {step.operation.label:<{width}}  {reasons}".rstrip(), ""
        if not (verdict := verdicts.forecast(step)).is_sent:
            withheld += 1
            yield f"        withheld: {verdict.why}", "yellow"
        needed = [b for b in step.inputs if b.input.required]
        for binding in needed:
            yield f"        {binding.input.name or 'body'} <- {binding.producer.label}", "dim"
        if optional := [b.input.name for b in step.inputs if b not in needed and b.rule != "response"]:
            more = f" and {len(optional) - 6} more" if len(optional) > 6 else ""
            yield f"        optional: {', '.join(optional[:6])}{more}", "dim"
    yield f"\nA run sends {len(plan.steps) - withheld} of these and withholds {withheld}.", "bold"
    yield "A default run withholds more where existing rows show that a write may change them.", "dim"


def why(plan: Plan, step: Step, verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    operation = step.operation
    place = f"step {plan.steps.index(step) + 1} of {len(plan.steps)}"
    yield f"{operation.label}: {place}; it {step.role.value} ({operation.node.place})", "bold"
    inputs = []
    for b in step.inputs:
        need = "required" if b.input.required else "optional"
        inputs.append(f"{b.input.name} ({b.input.location}, {need}) <- {b.producer.label}  {b.value}")
        inputs.append(f"    {b.rule}, {b.confidence:.2f}: {b.why}")
        inputs += [f"    or else: {', '.join(op.label for op in b.alternatives)}"] if b.alternatives else []
    verdict = verdicts.forecast(step)
    sections = {
        "Safety": [f"{'sent' if verdict.is_sent else 'withheld'}: {verdict.why}"],
        "Its place": [f"{reason}: {_REASONS[reason]}" for reason in step.reasons],
        "Inputs": inputs,
        "Runs after": [*map(_edge_line, step.edges), *(f"{op.label}  (children first)" for op in step.after)],
        "Not enforced": list(map(_edge_line, step.hints)),
        "Dropped to break a cycle": list(map(_edge_line, step.dropped)),
        "Needed by": [other.operation.label for other in plan.steps if operation in other.depends_on],
    }
    for title, lines in sections.items():
        if lines:
            yield f"\n{title}", "bold"
            yield from ((f"  {line}", "") for line in lines)


def _edge_line(edge: Edge) -> str:
    return f"{edge.before.label}  ({edge.rule}, {edge.confidence:.2f}: {edge.why})"
