// The state of the page, which is all in the address, and the filters that it selects.
// An address looks like `#findings?rule=empty-catch&page=2`.

const FILTERS = ["severity", "check", "rule", "folder", "search"];
// What is shown of the filtered lists: a page of each, or a single finding or group of duplicates.
const POSITIONS = ["page", "finding", "groups-page", "group"];
const FOLDERS_OFFERED = 300;
const FILES_OFFERED = 20;

function stateOf(hash) {
  const [anchor, ...query] = hash.slice(1).split("?");
  const given = new URLSearchParams(query.join("?"));
  return { anchor, ...Object.fromEntries([...FILTERS, ...POSITIONS].map((name) => [name, given.get(name) ?? ""])) };
}

function currentState() {
  return stateOf(location.hash);
}

function addressOf({ anchor, ...values }) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#${anchor}${query && `?${query}`}`;
}

function isInside(path, folder) {
  return `${path}/`.startsWith(`${folder}/`);
}

function wordsOf(search) {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

/** Whether one of a finding's places is what the folder filter or the search asks for. */
function placeMatcher({ folder, search }) {
  const words = wordsOf(search);
  return ({ path, place }) =>
    (folder && isInside(path, folder)) || words.some((word) => place.toLowerCase().includes(word));
}

/** A file's folders, outermost first. */
function foldersOf(path) {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** A finding belongs to every file that holds one of its places, such as a copy of a duplicate. */
function indexFindings() {
  for (const finding of data.findings) {
    const places = [finding, ...finding.others];
    const texts = [...places, ...finding.flow].map(({ place }) => place);
    finding.files = [...new Set(places.map(({ path }) => path))];
    finding.folders = [...new Set(finding.files.flatMap(foldersOf))];
    finding.searchable = [...texts, finding.rule, finding.message].join(" ").toLowerCase();
  }
}

function matching({ severity, check, rule, folder, search }) {
  const words = wordsOf(search);
  return data.findings.filter(
    (finding) =>
      (!severity || finding.severity === severity) &&
      (!check || finding.check === check) &&
      (!rule || finding.rule === rule) &&
      (!folder || finding.files.some((path) => isInside(path, folder))) &&
      words.every((word) => finding.searchable.includes(word)),
  );
}

/** `[value, count]` pairs, the largest count first. */
function tally(findings, valuesOf) {
  const counts = new Map();
  for (const value of findings.flatMap(valuesOf)) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function optionsFor(counts) {
  return counts.map(([value, count]) => new Option(`${value} (${number(count)})`, value));
}

function byName([a], [b]) {
  return a.replaceAll("/", "\0") < b.replaceAll("/", "\0") ? -1 : 1;
}

function optionGroup(noun, counts, most) {
  const group = element("optgroup", "", ...optionsFor(counts.slice(0, most).sort(byName)));
  group.label = counts.length > most ? `Top ${most} of ${number(counts.length)} ${noun}; search for others` : `All ${noun}`;
  return counts.length ? [group] : [];
}

/** Each option's count is what choosing it would show, given the other filters. */
function fillSelect(select, state) {
  const { name } = select;
  const findings = matching({ ...state, [name]: "" });
  const options =
    name === "folder"
      ? [
          ...optionGroup("folders", tally(findings, (finding) => finding.folders), FOLDERS_OFFERED),
          ...optionGroup("files", tally(findings, (finding) => finding.files), FILES_OFFERED),
        ]
      : optionsFor(tally(findings, (finding) => finding[name]).sort(byName));
  select.replaceChildren(new Option("All", ""), ...options);
  if (![...select.options].some((option) => option.value === state[name])) {
    select.append(...optionsFor([[state[name], matching(state).length]]));
  }
  select.value = state[name];
}

function describeFilters(state) {
  return FILTERS.filter((name) => state[name]).map((name) => `${name} ${state[name]}`).join(", ");
}
