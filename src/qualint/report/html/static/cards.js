"use strict";
// The cards of findings and duplicates. Text from the repository is only ever added as text nodes.

const data = JSON.parse(document.getElementById("payload").textContent);
const reasons = new Map(data.reasons);
const OTHER_PLACES_SHOWN = 5;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** A link that changes part of the address and keeps the rest. */
function link(className, changes, ...children) {
  const made = element("a", className, ...children);
  made.href = addressOf({ ...currentState(), ...changes });
  return made;
}

function number(count) {
  return count.toLocaleString("en");
}

function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Text in which `this` is code. */
function prose(text) {
  const parts = text.split("`");
  if (parts.length % 2 === 0) return [text];
  return parts.map((part, index) => (index % 2 ? element("code", "", part) : part));
}

/** An excerpt's lines, without the indentation that they all share. */
function linesOf(excerpt) {
  if (!excerpt) return [];
  const [source, first, last] = excerpt;
  const texts = Array.from({ length: last - first + 1 }, (_, n) => data.sources[source][first + n] ?? "");
  const indent = Math.min(...texts.filter(Boolean).map((text) => text.search(/\S|$/)));
  return texts.map((text, n) => ({ line: first + n, text: text.slice(indent) }));
}

function listing(excerpt, isMarked, linesCut) {
  const rows = linesOf(excerpt).map((row) =>
    element("div", isMarked(row) ? "line marked" : "line", element("span", "gutter", row.line), element("code", "", row.text)),
  );
  if (linesCut) rows.push(element("p", "quiet", `and ${counted(linesCut, "more line")}`));
  return element("div", "listing", ...rows);
}

function badge(severity) {
  return element("span", `badge ${severity === "error" ? "fail" : "manual"}`, severity);
}

function findingCard(finding) {
  const [first, last] = finding.marked;
  const place = link("place", { anchor: "findings", finding: finding.id }, finding.place);
  place.title = "Link to this finding";
  const parts = [
    element("p", "head", badge(finding.severity), place, element("span", "rule", finding.rule)),
    element("p", "message", ...prose(finding.message)),
    finding.excerpt && listing(finding.excerpt, ({ line }) => first <= line && line <= last, finding.cut),
    finding.flow.length && flowOf(finding),
    finding.others.length && otherPlaces(finding),
    adviceFor(finding),
  ];
  return element("li", `card ${finding.severity}`, ...parts.filter(Boolean));
}

function flowOf(finding) {
  const steps = finding.flow.map((step) => {
    const head = element("p", "", element("span", "place", step.place), " ", ...prose(step.note));
    return element("li", "", head, step.excerpt ? listing(step.excerpt, () => false) : "");
  });
  return element("div", "flow", element("p", "label", "Data flow"), element("ol", "", ...steps));
}

/** The places that match the filters come first, so that the reason for a match is visible. */
function otherPlaces(finding) {
  const matches = placeMatcher(currentState());
  const places = [...finding.others.filter(matches), ...finding.others.filter((other) => !matches(other))];
  const shown = places.slice(0, OTHER_PLACES_SHOWN).map((other) => other.place).join(", ");
  const more = places.length > OTHER_PLACES_SHOWN ? ` and ${number(places.length - OTHER_PLACES_SHOWN)} more` : "";
  const line = element("p", "also", `Also in ${shown}${more}. `);
  if (finding.group) line.append(link("compare", { anchor: "duplicates", group: finding.group }, "Compare side by side"));
  return line;
}

function adviceFor(finding) {
  const advice = prose(data.advice[finding.advice]);
  const reason = reasons.get(finding.rule);
  if (!reason) return element("p", "advice", ...advice);
  const why = element("p", "", element("strong", "", "Why it matters. "), ...prose(reason));
  return element("details", "advice", element("summary", "", ...advice), why);
}

/** One copy, with the lines marked that the other copy lacks. */
function copyListing(copy, other) {
  const shared = new Set(linesOf(other.excerpt).map(({ text }) => text.trim()));
  return listing(copy.excerpt, ({ text }) => text && !shared.has(text.trim()), copy.cut);
}

function duplicateCard(group) {
  const [first, ...others] = group.copies;
  const choice = element("select", "", ...others.map((copy) => new Option(copy.place)));
  choice.setAttribute("aria-label", "The copy to compare with");
  choice.selectedIndex = Math.max(others.findIndex(placeMatcher(currentState())), 0);
  const left = element("div", "copy", element("p", "place", first.place), element("div"));
  const heading = others.length > 1 ? choice : others[0].place;
  const right = element("div", "copy", element("p", "place", heading), element("div"));
  const compare = () => {
    left.lastChild.replaceWith(copyListing(first, others[choice.selectedIndex]));
    right.lastChild.replaceWith(copyListing(others[choice.selectedIndex], first));
  };
  choice.addEventListener("change", compare);
  compare();
  const size = `${counted(group.lines, "line")} in ${counted(group.copies.length, "place")}`;
  const title = link("", { anchor: "duplicates", group: group.id }, element("strong", "", size));
  const head = element("p", "head", badge(group.severity), title, element("span", "rule", group.rule));
  const copies = element("div", "copies", left, right);
  copies.tabIndex = 0; // so that the keyboard can scroll it
  return element("li", "card", head, copies);
}
