// Draws the page from the address, and turns what the reader does into a new address.

const PAGES_PRINTED = 10;
const THEME_KEY = "qualint-theme";
const NO_POSITION = Object.fromEntries(POSITIONS.map((name) => [name, ""]));
const form = document.getElementById("filters");

// Only one page of each list is in the document, however long the list is.
const LISTS = [
  {
    anchor: "findings",
    pageKey: "page",
    itemKey: "finding",
    pageSize: 20,
    noun: "finding",
    all: data.findings,
    filtered: (findings) => findings,
    cardOf: findingCard,
    remark: " Errors come first.",
  },
  {
    anchor: "duplicates",
    pageKey: "groups-page",
    itemKey: "group",
    pageSize: 4,
    noun: "group",
    all: data.duplicates,
    filtered(findings) {
      const groups = new Set(findings.map((finding) => finding.group));
      return data.duplicates.filter((group) => groups.has(group.id));
    },
    cardOf: duplicateCard,
    remark: " Lines that differ are marked.",
  },
].filter((list) => list.all.length);

function drawList(list, state, findings, forPrint) {
  const section = document.getElementById(list.anchor);
  const id = state[list.itemKey];
  const items = id ? list.all.filter((item) => item.id === id) : list.filtered(findings);
  const size = list.pageSize * (forPrint ? PAGES_PRINTED : 1);
  const pages = Math.max(Math.ceil(items.length / size), 1);
  const page = forPrint ? 1 : Math.min(Math.max(parseInt(state[list.pageKey], 10) || 1, 1), pages);
  const shown = items.slice((page - 1) * size, page * size);
  const range = pages > 1 ? ` Showing ${number((page - 1) * size + 1)} to ${number((page - 1) * size + shown.length)}.` : "";
  section.querySelector(".status").replaceChildren(...statusOf(list, state, items.length), range);
  section.querySelector(".cards").replaceChildren(...shown.map(list.cardOf));
  section.classList.toggle("empty", !items.length);
  const pager = section.querySelector(".pager");
  const [previous, position, next] = pager.children;
  pager.hidden = pages < 2;
  pager.dataset.page = page;
  previous.disabled = page === 1;
  next.disabled = page === pages;
  position.textContent = `Page ${number(page)} of ${number(pages)}`;
}

function statusOf(list, state, count) {
  const all = counted(list.all.length, list.noun);
  if (state[list.itemKey]) {
    const back = link("screen-only", { anchor: list.anchor, [list.itemKey]: "" }, "Back to the list");
    return [count ? `1 of ${all}. ` : `The linked ${list.noun} is not in this report. `, back];
  }
  const filters = state.finding ? "the selected finding" : describeFilters(state);
  return [filters ? `${number(count)} of ${all} for: ${filters}.` : `${all}.${list.remark}`];
}

function draw(forPrint = false) {
  if (!form) return;
  const state = currentState();
  const findings = state.finding ? data.findings.filter(({ id }) => id === state.finding) : matching(state);
  for (const select of form.querySelectorAll("select")) fillSelect(select, state);
  if (form.elements.search.value !== state.search) form.elements.search.value = state.search;
  for (const list of LISTS) drawList(list, state, findings, forPrint);
  document.body.classList.toggle("filtered", Boolean(state.finding || state.group || describeFilters(state)));
  document.body.classList.toggle("one-group", Boolean(state.group && state.anchor === "duplicates"));
}

/** Scrolls to the address's anchor, which the browser cannot find when a query follows it. */
function reveal() {
  const target = document.getElementById(currentState().anchor);
  if (!target) return;
  const folded = target.closest("details");
  if (folded) folded.open = true;
  (target.querySelector("h1, h2") ?? target).focus({ preventScroll: true });
  target.scrollIntoView();
}

function go(state, { replace = false } = {}) {
  const address = addressOf(state);
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  draw();
}

function followLink(event) {
  const clicked = event.target.closest('a[href^="#"]');
  if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const target = stateOf(clicked.hash);
  // The links to sections keep the filters.
  go("keepFilters" in clicked.dataset ? { ...currentState(), anchor: target.anchor } : target);
  reveal();
}

function setUpFilters() {
  form.addEventListener("input", ({ target }) => {
    const state = currentState();
    // One search is one step in the history, not a step for each key.
    const replace = target.name === "search" && Boolean(state.search && target.value);
    go({ ...state, ...NO_POSITION, anchor: "findings", [target.name]: target.value }, { replace });
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("clear").addEventListener("click", () => go({ anchor: "findings" }));
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    form.elements.search.focus();
  });
  form.hidden = false;
}

function setUpPager({ anchor, pageKey }) {
  const pager = document.querySelector(`#${anchor} .pager`);
  pager.addEventListener("click", ({ target }) => {
    if (!target.dataset.step) return;
    const page = Number(pager.dataset.page) + Number(target.dataset.step);
    go({ ...currentState(), anchor, [pageKey]: page > 1 ? page : "" });
    reveal();
  });
}

/** Runs a function that uses localStorage, which a sandboxed page is denied. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function setUpTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = withStorage((storage) => storage.getItem(THEME_KEY));
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    button.textContent = isDark() ? "Light theme" : "Dark theme";
  };
  button.addEventListener("click", () => {
    chosen = isDark() ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, chosen));
    apply();
  });
  system.addEventListener("change", apply);
  apply();
  button.hidden = false;
}

function preparePrint() {
  const folded = document.querySelectorAll("details.team:not([open])");
  const setOpen = (open) => folded.forEach((details) => (details.open = open));
  const restore = () => {
    setOpen(false);
    draw();
  };
  setOpen(true);
  draw(true);
  addEventListener("afterprint", restore, { once: true });
}

function showAddress() {
  draw();
  reveal();
}

setUpTheme(document.getElementById("theme"));
indexFindings();
if (form) setUpFilters();
LISTS.forEach(setUpPager);
document.addEventListener("click", followLink);
addEventListener("beforeprint", preparePrint);
addEventListener("hashchange", showAddress);
showAddress();
