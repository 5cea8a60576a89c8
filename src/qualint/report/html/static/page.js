"use strict";
// Text from the repository reaches the page only as text nodes.

const data = JSON.parse(document.getElementById("payload").textContent);
const reasons = new Map(data.reasons);
const FINDINGS_ON_A_PAGE = 20;
const DUPLICATES_ON_A_PAGE = 4;
const PAGES_PRINTED = 10;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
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
  return texts.map((text, n) => ({ number: first + n, text: text.slice(indent) }));
}

function listing(lines, isMarked) {
  const rows = lines.map((line) =>
    element(
      "div",
      isMarked(line) ? "line marked" : "line",
      element("span", "gutter", line.number),
      element("code", "", line.text),
    ),
  );
  return element("div", "listing", ...rows);
}

function badge(severity) {
  return element("span", `badge ${severity === "error" ? "fail" : "manual"}`, severity);
}

function findingCard(finding) {
  const [first, last] = finding.marked;
  const place = element("span", "place", finding.path + (finding.excerpt ? finding.position : ""));
  const card = element(
    "li",
    `card ${finding.severity}`,
    element("p", "head", badge(finding.severity), place, element("span", "rule", finding.rule)),
    element("p", "message", ...prose(finding.message)),
  );
  if (finding.excerpt) {
    card.append(listing(linesOf(finding.excerpt), ({ number }) => first <= number && number <= last));
  }
  if (finding.also.length) card.append(element("p", "advice", `Also: ${finding.also.join(", ")}`));
  card.append(adviceFor(finding));
  return card;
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
  const shown = listing(linesOf(copy.excerpt), ({ text }) => text && !shared.has(text.trim()));
  if (copy.cut) shown.append(element("p", "quiet", `and ${counted(copy.cut, "more line")}`));
  return shown;
}

function duplicateCard(group) {
  const [first, ...others] = group.copies;
  const choice = element("select", "", ...others.map((copy) => new Option(copy.place)));
  choice.setAttribute("aria-label", "The copy to compare with");
  const left = element("div", "copy", element("p", "place", first.place), element("div"));
  const heading = others.length > 1 ? choice : others[0].place;
  const right = element("div", "copy", element("p", "place", heading), element("div"));
  const compare = () => {
    left.lastChild.replaceWith(copyListing(first, others[choice.selectedIndex]));
    right.lastChild.replaceWith(copyListing(others[choice.selectedIndex], first));
  };
  choice.addEventListener("change", compare);
  compare();
  const size = element("strong", "", `${counted(group.lines, "line")} in ${counted(group.count, "place")}`);
  const head = element("p", "head", badge(group.severity), size, element("span", "rule", group.rule));
  const copies = element("div", "copies", left, right);
  copies.tabIndex = 0; // so that the keyboard can scroll it
  return element("li", "card", head, copies);
}

/** Keeps one page of a section's items in the document, however many there are. */
class PagedList {
  constructor(section, pageSize, cardOf, describe) {
    Object.assign(this, { section, pageSize, cardOf, describe, items: [], page: 0 });
    this.pager = section.querySelector(".pager");
    for (const button of this.pager.querySelectorAll("button")) {
      button.addEventListener("click", () => this.turn(Number(button.dataset.step)));
    }
    addEventListener("beforeprint", () => this.draw(0, pageSize * PAGES_PRINTED));
    addEventListener("afterprint", () => this.open(this.page));
  }

  show(items) {
    this.items = items;
    this.open(0);
  }

  turn(step) {
    this.open(this.page + step);
    focusHeading(this.section);
  }

  open(page) {
    const pages = Math.ceil(this.items.length / this.pageSize);
    const [previous, position, next] = this.pager.children;
    this.page = page;
    this.pager.hidden = pages < 2;
    previous.disabled = page === 0;
    next.disabled = page >= pages - 1;
    position.textContent = `Page ${page + 1} of ${pages.toLocaleString("en")}`;
    this.draw(page * this.pageSize, this.pageSize);
  }

  draw(start, most) {
    const shown = this.items.slice(start, start + most);
    const range = [start + 1, start + shown.length].map((n) => n.toLocaleString("en")).join(" to ");
    const part = shown.length < this.items.length ? ` Showing ${range}.` : "";
    this.section.querySelector(".status").textContent = this.describe(this.items.length) + part;
    this.section.querySelector(".cards").replaceChildren(...shown.map(this.cardOf));
  }
}

function focusHeading(section) {
  section.querySelector("h2").focus({ preventScroll: true });
  section.scrollIntoView();
}

function matcher({ severity, check, rule, folder, search }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = [
    severity && ((finding) => finding.severity === severity),
    check && ((finding) => finding.check === check),
    rule && ((finding) => finding.rule === rule),
    folder && ((finding) => `${finding.path}/`.startsWith(`${folder}/`)),
    ...words.map((word) => (finding) => finding.searchable.includes(word)),
  ].filter(Boolean);
  return (finding) => tests.every((test) => test(finding));
}

function setUpFindings(section) {
  const form = document.getElementById("filters");
  const chosen = () => Object.fromEntries(new FormData(form));
  const describe = (count) => {
    const filters = Object.values(chosen()).filter(Boolean).join(", ");
    const all = counted(data.findings.length, "finding");
    return filters ? `${count.toLocaleString("en")} of ${all} for: ${filters}.` : `${all}, errors first.`;
  };
  const list = new PagedList(section, FINDINGS_ON_A_PAGE, findingCard, describe);
  const update = () => list.show(data.findings.filter(matcher(chosen())));
  const showOnly = (name, value) => {
    form.reset();
    form.elements[name].value = value;
    update();
  };
  for (const finding of data.findings) {
    const { path, position, rule, message } = finding;
    finding.searchable = `${path}${position} ${rule} ${message}`.toLowerCase();
  }
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("clear").addEventListener("click", () => showOnly("search", ""));
  setUpShortcuts(section, showOnly);
  form.hidden = false;
  update();
}

function setUpShortcuts(section, showOnly) {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-filter]");
    if (!link) return;
    showOnly(link.dataset.filter, link.dataset.value);
    // After the jump, which would take the focus away again.
    setTimeout(() => focusHeading(section));
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    document.getElementById("search").focus();
  });
}

function setUpDuplicates(section) {
  const describe = (count) => `${counted(count, "group")} of copies. Lines that differ are marked.`;
  new PagedList(section, DUPLICATES_ON_A_PAGE, duplicateCard, describe).show(data.duplicates);
}

function setUpTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.textContent = dark ? "Light theme" : "Dark theme";
  };
  button.addEventListener("click", () => choose(document.documentElement.dataset.theme !== "dark"));
  system.addEventListener("change", () => choose(system.matches));
  choose(system.matches);
  button.hidden = false;
}

/** Folded tables open for a link that leads to them, and on paper. */
function setUpFolding() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#team-"]');
    if (link) document.querySelector(link.hash).parentElement.open = true;
  });
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("section > details:not([open])");
    const setOpen = (open) => folded.forEach((details) => (details.open = open));
    setOpen(true);
    addEventListener("afterprint", () => setOpen(false), { once: true });
  });
}

setUpTheme(document.getElementById("theme"));
setUpFolding();
if (data.findings.length) setUpFindings(document.getElementById("findings"));
if (data.duplicates.length) setUpDuplicates(document.getElementById("duplicates"));
