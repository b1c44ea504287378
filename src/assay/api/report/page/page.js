"use strict";
// Text from the report is only ever set as text; the page's policy forbids writing markup from here.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function make(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// --- Findings

function openLinkedFinding(id) {
  const card = document.getElementById(id);
  if (card?.matches("details")) card.open = true;
}

async function copy(button) {
  const line = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(line.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard of its own.
    getSelection().selectAllChildren(line);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// --- The table of operations

const rows = all("#operations tbody tr").map((row) => ({
  row,
  text: [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ").toLowerCase(),
}));

function filter(status = one(".filters [aria-pressed=true]").value) {
  const words = one("#search").value.toLowerCase().split(/\s+/);
  for (const button of all(".filters button")) button.setAttribute("aria-pressed", button.value === status);
  for (const { row, text } of rows) {
    row.hidden = !(["all", row.dataset.status].includes(status) && words.every((word) => text.includes(word)));
  }
  const shown = rows.filter(({ row }) => !row.hidden).length;
  one("#shown").value = shown === rows.length ? "" : `${shown} of ${rows.length}`;
  one("#none").hidden = shown > 0;
}

// --- The graph

const { operations, groups } = JSON.parse(one("#graph-data").textContent);
const byLabel = new Map(operations.map((operation) => [operation.label, operation]));
const rowOf = new Map(rows.map(({ row }) => [one("a", row.cells[1]).dataset.operation, row]));
let drawn = []; // the edges on show: two elements, and whether the edge is required

for (const operation of operations) operation.dependants = [];
for (const operation of operations) {
  operation.group = groups[operation.group];
  for (const need of operation.needs) {
    need.from = operations[need.from];
    need.from.dependants.push(operation);
  }
}
for (const group of groups) group.operations = group.operations.map((number) => operations[number]);

function reachable(start, next) {
  const found = new Set(next(start));
  for (const operation of found) for (const further of next(operation)) found.add(further);
  return found;
}

function mark(operation) {
  const element = make(`span.mark.${operation.status}`);
  element.title = `${operation.label}: ${operation.status}`;
  return element;
}

// Without `prefix`, which a whole list shares and would only repeat.
function label(operation, prefix = "") {
  const [method, ...words] = operation.label.split(" ");
  const path = words.join(" "), shown = prefix && path.startsWith(`${prefix}/`) ? `…${path.slice(prefix.length)}` : path;
  const pieces = shown.split(/(?=\/)/).flatMap((piece) => [make("wbr"), piece]);
  return [mark(operation), make("span.op", make("b", method), " ", pieces)];
}

// The longest start of a path that most of them have, if it is long enough to be worth leaving out.
function sharedPrefix(members) {
  const counts = new Map();
  for (const { label } of members) {
    const segments = label.slice(label.indexOf(" ") + 1).split("/");
    for (let end = 2; end < segments.length; end++) {
      const prefix = segments.slice(0, end).join("/");
      counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
    }
  }
  const common = [...counts].filter(([prefix, n]) => prefix.length > 16 && n > 1 && n > 0.7 * members.length);
  return common.map(([prefix]) => prefix).sort((a, b) => b.length - a.length)[0] ?? "";
}

function choice(selector, operation, prefix, ...more) {
  const button = make(selector, label(operation, prefix), ...more);
  button.dataset.operation = operation.label;
  button.setAttribute("aria-label", `${operation.label}, ${operation.status}`);
  return button;
}

function membersList(members) {
  const prefix = sharedPrefix(members);
  const items = members.map((member) => make("li", choice("button", member, prefix)));
  return make("ul.members", prefix && make("li.prefix", `… is ${prefix}`), items);
}

function branch(parent) {
  const size = (group) => group.operations.length + groups.filter((g) => groups[g.parent] === group).length;
  const children = groups.filter((group) => groups[group.parent] === parent);
  return children.sort((a, b) => size(b) - size(a)).map((group) => {
    const marks = make("span.marks", group.operations.map((operation) => {
      operation.mark = mark(operation);
      operation.mark.dataset.operation = operation.label;
      return operation.mark;
    }));
    group.button = make("button.resource", make("b", group.name), marks);
    group.button.setAttribute("aria-label", `${group.name}, ${plural(group.operations.length, "operation")}`);
    group.button.setAttribute("aria-expanded", false);
    group.button.addEventListener("click", (event) => {
      if (event.target.dataset.operation) return;
      if (group.members) expand(null);
      else choose(group.operations.find((operation) => operation.dependants.length) ?? group.operations[0]);
    });
    const inner = branch(group);
    return make("li", group.button, inner.length && make("ul.children", inner));
  });
}

function expand(chosen) {
  for (const group of groups) {
    if ((group === chosen) === Boolean(group.members)) continue;
    group.members?.remove();
    group.members = group === chosen ? membersList(group.operations) : null;
    if (group.members) group.button.after(group.members);
    group.button.setAttribute("aria-expanded", group === chosen);
  }
}

// Within its own scrolling box, leaving the page where it is.
function reveal(element, box) {
  const inner = element.getBoundingClientRect(), outer = box.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - 40;
}

// What it takes anything from, and what those cannot do without; in the plan's order, which has sources first.
function ancestry(chosen) {
  const needsOf = (operation) => operation.needs.filter((need) => need.required || operation === chosen);
  const requiredBy = (operation) => operation.needs.filter((need) => need.required).map((need) => need.from);
  const ancestors = reachable(chosen, (operation) => needsOf(operation).map((need) => need.from));
  const steps = [...operations.filter((operation) => ancestors.has(operation) && operation !== chosen), chosen];
  const edges = steps.flatMap((operation) => {
    // An edge that a longer way implies is left out, or the login would point at everything.
    const implied = new Set(requiredBy(operation).flatMap((source) => [...reachable(source, requiredBy)]));
    return needsOf(operation).filter((need) => !implied.has(need.from)).map((need) => [need.from, operation, need.required]);
  });
  return { steps, edges };
}

function chosenNode(operation) {
  const findings = all(".what > a", rowOf.get(operation.label) ?? make("tr")).map((link) => link.cloneNode(true));
  const outcome = operation.status + (operation.note && `: ${operation.note}`);
  return make("div.node.chosen", label(operation), make("small", outcome), findings);
}

function dependantsBox(operation) {
  return make("div.dependants", groups.map((group) => {
    const members = operation.dependants.filter((other) => other.group === group), prefix = sharedPrefix(members);
    const chips = make("div.chips", members.map((member) => choice("button", member, prefix)));
    return members.length && make("div", make("h4", group.name, prefix && make("span.prefix", prefix)), chips);
  }));
}

// Each step is set in further than the last, so that no edge passes behind a node at any width.
function choose(chosen) {
  const { steps, edges } = ancestry(chosen);
  const nodes = new Map(steps.map((operation) => {
    const need = chosen.needs.find(({ from }) => from === operation);
    const gives = need?.gives.length && make("small", `${need.required ? "gives" : "may give"} ${need.gives.join(", ")}`);
    const kind = need && !need.required ? "button.node.optional" : "button.node";
    const node = operation === chosen ? chosenNode(chosen) : choice(kind, operation, "", gives);
    if (need) node.title = need.why;
    return [operation, node];
  }));
  const box = chosen.dependants.length && dependantsBox(chosen);
  const stairs = [...nodes.values(), box].filter(Boolean);
  stairs.forEach((element, step) => (element.style.marginLeft = `calc(${step} * min(1.7rem, ${45 / stairs.length}%))`));
  drawn = edges.map(([from, to, required]) => [nodes.get(from), nodes.get(to), required]);
  if (box) drawn.push([nodes.get(chosen), box, true]);
  const direct = chosen.dependants.length, total = reachable(chosen, (operation) => operation.dependants).size;
  const needs = steps.length > 1 ? `Draws on ${plural(steps.length - 1, "operation")}` : "Needs nothing";
  const needed = direct ? `needed by ${direct}${total > direct ? `, and through them by ${total - direct} more` : ""}` : "nothing needs it";
  const lines = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  one("#focus").replaceChildren(make("p", `${needs}; ${needed}.`), make("div.canvas", lines, stairs));
  one("#focus").scrollTop = 0;
  reveal(nodes.get(chosen), one("#focus"));
  draw();

  expand(chosen.group);
  for (const operation of operations) operation.mark.classList.toggle("chosen", operation === chosen);
  for (const button of all("button", chosen.group.members)) button.setAttribute("aria-current", button.dataset.operation === chosen.label);
  reveal(one("[aria-current=true]", chosen.group.members), chosen.group.members);
  reveal(chosen.group.button, one("#tree"));
}

function draw() {
  const lines = one(".canvas svg");
  if (!lines) return;
  const origin = lines.getBoundingClientRect();
  lines.replaceChildren(...drawn.map(([from, to, required]) => {
    const a = from.getBoundingClientRect(), b = to.getBoundingClientRect();
    const x1 = a.left + 8 - origin.left, y1 = a.bottom - origin.top;
    const x2 = b.left - origin.left - 1, y2 = b.top - origin.top + 16;
    const path = document.createElementNS(lines.namespaceURI, "path");
    path.setAttribute("d", `M${x1} ${y1}V${y2 - 7}q0 7 7 7H${x2}m-5 -4l5 4l-5 4`);
    path.classList.toggle("optional", !required);
    return path;
  }));
}

// --- Events

document.addEventListener("click", ({ target }) => {
  const named = target.closest("[data-operation]"), link = target.closest("a[href^='#finding-']");
  const operation = named && byLabel.get(named.dataset.operation);
  if (operation) {
    const fromTree = named.closest("#tree");
    choose(operation);
    // The button that was pressed may be gone, and the keyboard must not start again from the top.
    if (!fromTree) setTimeout(() => one("#focus").focus({ preventScroll: true }));
  }
  if (link) openLinkedFinding(link.hash.slice(1));
  if (target.closest(".copy")) copy(target.closest(".copy"));
  if (target.closest(".filters button")) filter(target.closest("button").value);
  if (target.closest(".legend a")) filter(target.closest("a").dataset.status);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    one("#search").focus();
  }
});
one("#search").addEventListener("input", () => filter());
one("#pick").addEventListener("input", ({ target }) => byLabel.has(target.value) && choose(byLabel.get(target.value)));
one("#pick").addEventListener("keydown", ({ key, target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  const fitting = operations.filter((operation) => words.every((word) => operation.label.toLowerCase().includes(word)));
  if (key === "Enter" && fitting.length) choose(fitting.sort((a, b) => a.label.length - b.label.length)[0]);
});
addEventListener("hashchange", () => openLinkedFinding(location.hash.slice(1)));
new ResizeObserver(draw).observe(one("#focus"));

openLinkedFinding(location.hash.slice(1));
one("#labels").append(...operations.map((operation) => new Option(operation.label)));
one("#tree").append(...branch(undefined));
if (operations.length) {
  // Start where there is the most to see: a resource that both needs others and is needed.
  const interest = (o) => ancestry(o).steps.length ** 2 * Math.min(o.dependants.length, 8);
  choose(operations.map((o) => [interest(o), o]).reduce((best, next) => (next[0] > best[0] ? next : best))[1]);
}
