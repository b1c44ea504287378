"""Lowering the parser's statements."""

from assay.scan.syntax import nodes as n
from assay.scan.syntax.expressions import ExpressionLowering, parts
from assay.scan.syntax.parser import Raw, parse

_LITERALS = ("string", "concatenated_string", "integer", "float", "true", "false", "none")
# By the kind of statement, its first part that has no place in its node.
_EVALUATES_MORE = {
    "raise_statement": 1,
    "assert_statement": 1,
    "delete_statement": 0,
    "type_alias_statement": 1,
}


def lower(data: bytes, start: int = 0, end: int | None = None) -> list[n.Node]:
    """The statements in a range of a file, or in all of it."""
    margin = data.rfind(b"\n", 0, start) + 1
    return Lowering(data).block(parse(data, margin if data[margin:start].isspace() else start, end))


def _is_literal(pattern: Raw) -> bool:
    if pattern.type in ("case_pattern", "union_pattern"):
        return all(_is_literal(child) for child in pattern.children if child.type != "|")
    return pattern.type in _LITERALS


class Lowering(ExpressionLowering):
    def block(self, raw: Raw | None) -> list[n.Node]:
        return self.statements(raw.named_children) if raw else []

    def statements(self, children: list[Raw]) -> list[n.Node]:
        body: list[n.Node] = []
        for child in children:
            kind = child.type
            if kind == "type_alias_statement" and self.data[parts(child)[0].start_byte] in b"([":
                body += self._assignment_to_type(child)
            elif kind in _EVALUATES_MORE:
                body += self._further_calls(child, _EVALUATES_MORE[kind])
            if (method := _STATEMENTS.get(kind)) and (statement := method(self, child)):
                body.append(statement)
        return body

    def _further_calls(self, raw: Raw, first: int) -> list[n.Node]:
        """What a statement evaluates besides its own value, such as the message of an `assert`."""
        written = [part for part in parts(raw)[first:] if b"(" in self.data[part.start_byte : part.end_byte]]
        return [n.Expression(*part.byte_range, self.lower(part)) for part in written]

    def _assignment_to_type(self, raw: Raw) -> list[n.Node]:
        """The grammar takes `type(a).b = c` for a type alias, and not with any other name."""
        start, end = raw.byte_range
        return self.block(parse(b"%b_%b" % (self.data[:start], self.data[start + 1 : end]), start, end))

    def body(self, raw: Raw | None) -> list[n.Node]:
        """The block of a compound statement, or of one of its clauses."""
        return self.block(next((c for c in raw.named_children if c.type == "block"), None)) if raw else []

    def target(self, raw: Raw) -> n.Node:
        target = self.lower(raw)
        if type(target) is n.Name:
            self.bound.append(target.id)
        elif type(target) is n.Sequence:
            self.bound += [node.id for node in n.walk(target) if type(node) is n.Name]
        return target

    def expression_statement(self, raw: Raw) -> n.Node | None:
        first = raw.named_children[0]
        kind = first.type
        if kind == "assignment":
            return self._assignment(first)
        if kind == "augmented_assignment":
            operator = self.word(first.child_by_field_name("operator"))[:-1]
            target = self.target(first.named_children[0])
            return n.Augment(raw.start_byte, raw.end_byte, operator, target, self.field(first, "right"))
        if kind == "string" and self.data[first.start_byte] in b"\"'" and raw.named_child_count == 1:
            return None
        value = self.lower(first) if raw.named_child_count == 1 else self.sequence(raw)
        return n.Expression(raw.start_byte, raw.end_byte, value)

    def _assignment(self, raw: Raw) -> n.Node:
        statement = n.Assign(raw.start_byte, raw.end_byte, [], None, self.optional(raw, "type"))
        value: Raw | None = raw
        while value and value.type == "assignment":
            statement.targets.append(self.target(value.named_children[0]))
            value = value.child_by_field_name("right")
        statement.value = self.lower(value) if value else None
        return statement

    def exit_statement(self, raw: Raw) -> n.Node:
        inside = parts(raw)
        value = self.lower(inside[0]) if inside else None
        return n.Exit(raw.start_byte, raw.end_byte, raw.type.removesuffix("_statement"), value)

    def assert_statement(self, raw: Raw) -> n.Node:
        return n.Assert(raw.start_byte, raw.end_byte, self.inner(raw))

    def print_statement(self, raw: Raw) -> n.Node:
        """Python 2's `print x` and `exec x`."""
        if raw.children[1].type == "chevron":  # `print >> file, x` is an expression in Python 3.
            return n.Expression(raw.start_byte, raw.end_byte, self.unknown(raw))
        callee = self.identifier(raw.children[0])
        call = n.Call(raw.start_byte, raw.end_byte, callee, [self.lower(part) for part in parts(raw)], [])
        return n.Expression(raw.start_byte, raw.end_byte, call)

    def import_statement(self, raw: Raw) -> n.Import:
        origin = self.word(raw.child_by_field_name("module_name")).replace(" ", "")
        prefix = origin + "." if origin.strip(".") else origin
        names = [("*", origin)] if raw.named_children[-1].type == "wildcard_import" else []
        for part in raw.children_by_field_name("name"):
            if part.type == "aliased_import":
                names.append((self.word(part.named_children[-1]), prefix + self.word(part.named_children[0])))
            else:
                first = self.word(part).partition(".")[0]
                names.append((first, prefix + first))
        return n.Import(raw.start_byte, raw.end_byte, names)

    def if_statement(self, raw: Raw) -> n.Node:
        branches = [
            n.Branch(arm.start_byte, arm.end_byte, self.optional(arm, "condition"), self.body(arm), [])
            for arm in (raw, *raw.children_by_field_name("alternative"))
        ]
        return n.If(raw.start_byte, raw.end_byte, branches)

    def loop(self, raw: Raw) -> n.Node:
        before, left = len(self.bound), raw.child_by_field_name("left")
        target = self.target(left) if left else None
        value, body = self.field(raw, "right" if left else "condition"), self.body(raw)
        rebinds, otherwise = self.bound[before:], self.body(raw.child_by_field_name("alternative"))
        return n.Loop(raw.start_byte, raw.end_byte, target, value, body, otherwise, rebinds)

    def try_statement(self, raw: Raw) -> n.Node:
        statement = n.Try(raw.start_byte, raw.end_byte, self.body(raw), [], [], [])
        for clause in raw.named_children:
            if clause.type == "except_clause":
                caught = clause.child_by_field_name("value")
                names = (
                    [self.word(caught.named_children[-1])] if caught and caught.type == "as_pattern" else []
                )
                test = self.lower(caught) if caught else None
                statement.handlers.append(n.Branch(*clause.byte_range, test, self.body(clause), names))
            elif clause.type == "else_clause":
                statement.otherwise = self.body(clause)
            elif clause.type == "finally_clause":
                statement.final = self.body(clause)
        return statement

    def with_statement(self, raw: Raw) -> n.Node:
        items = []
        for item in parts(parts(raw)[0]):
            value = parts(item)[0]
            while value.type == "parenthesized_expression":
                value = parts(value)[0]
            for member in parts(value) if value.type == "tuple" else [value]:
                alias = member.child_by_field_name("alias")
                items.append(
                    n.Clause(*member.byte_range, self.target(alias) if alias else None, self.lower(member))
                )
        return n.With(raw.start_byte, raw.end_byte, items, self.body(raw))

    def match_statement(self, raw: Raw) -> n.Node:
        subjects = [self.lower(subject) for subject in raw.children_by_field_name("subject")]
        subject = subjects[0] if len(subjects) == 1 else n.Sequence(*raw.byte_range, "tuple", subjects)
        arms = [arm for arm in parts(parts(raw)[-1]) if arm.type == "case_clause"]
        return n.Match(raw.start_byte, raw.end_byte, subject, [self._case(arm) for arm in arms])

    def _case(self, raw: Raw) -> n.Case:
        patterns = [part for part in raw.named_children if part.type == "case_pattern"]
        captures = [name for pattern in patterns for name in self._captures(pattern)]
        self.bound += captures
        arm = n.Branch(*raw.byte_range, None, self.body(raw), captures)
        if guard := raw.child_by_field_name("guard"):
            arm.test = self.inner(guard)
        if len(patterns) != 1:
            return n.Case(*raw.byte_range, None, False, arm)
        inside = patterns[0].children
        options = (
            [c for c in inside[0].children if c.type != "|"] if inside[0].type == "union_pattern" else inside
        )
        values = [self.lower(o) for o in options] if all(o.type in _LITERALS for o in options) else None
        return n.Case(*raw.byte_range, values, self.word(patterns[0]) in ("_", *captures), arm)

    def _captures(self, raw: Raw) -> list[str]:
        inside = parts(raw)
        if raw.type == "identifier":
            return [self.word(raw)]
        if raw.type == "as_pattern" and _is_literal(inside[0]):  # It can only be one of the constants.
            return []
        if raw.type in ("class_pattern", "keyword_pattern"):
            inside = inside[1:]
        elif raw.type == "dotted_name" and len(inside) > 1:
            return []
        return [name for part in inside for name in self._captures(part)]

    def function_definition(self, raw: Raw) -> n.Function:
        name = self.word(raw.child_by_field_name("name"))
        return n.Function(
            raw.start_byte,
            raw.end_byte,
            name,
            self.parameters(raw),
            [],
            self.body(raw),
            self.optional(raw, "return_type"),
        )

    def class_definition(self, raw: Raw) -> n.Class:
        name, listed = self.word(raw.child_by_field_name("name")), raw.child_by_field_name("superclasses")
        bases = (
            [self.lower(base) for base in parts(listed) if base.type != "keyword_argument"] if listed else []
        )
        given = [part for part in parts(listed) if part.type == "keyword_argument"] if listed else []
        keywords = [self.field(part, "value") for part in given]
        return n.Class(raw.start_byte, raw.end_byte, name, bases, [], self.body(raw), keywords)

    def decorated_definition(self, raw: Raw) -> n.Node:
        *decorators, last = parts(raw)
        node = (
            self.class_definition(last) if last.type == "class_definition" else self.function_definition(last)
        )
        node.start, node.decorators = raw.start_byte, [self.lower(decorator) for decorator in decorators]
        return node


_STATEMENTS = {
    "expression_statement": Lowering.expression_statement,
    "return_statement": Lowering.exit_statement,
    "raise_statement": Lowering.exit_statement,
    "break_statement": Lowering.exit_statement,
    "continue_statement": Lowering.exit_statement,
    "assert_statement": Lowering.assert_statement,
    "print_statement": Lowering.print_statement,
    "exec_statement": Lowering.print_statement,
    "import_statement": Lowering.import_statement,
    "import_from_statement": Lowering.import_statement,
    "if_statement": Lowering.if_statement,
    "for_statement": Lowering.loop,
    "while_statement": Lowering.loop,
    "try_statement": Lowering.try_statement,
    "with_statement": Lowering.with_statement,
    "match_statement": Lowering.match_statement,
    "function_definition": Lowering.function_definition,
    "class_definition": Lowering.class_definition,
    "decorated_definition": Lowering.decorated_definition,
}
