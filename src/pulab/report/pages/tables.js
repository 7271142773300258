// A click on a header sorts up, then down, then back. A long table gets a box that filters its rows.
const FEWEST_ROWS_TO_FILTER = 10;

function compare(first, second, sign) {
  const [a, b] = [first, second].map(Number.parseFloat);
  if (Number.isNaN(a) !== Number.isNaN(b)) return Number.isNaN(a) ? 1 : -1;  // blanks come last both ways
  return sign * (a - b || first.localeCompare(second, undefined, {numeric: true}));
}

function makeSortable(table, rows) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.textContent = header.textContent;
    header.replaceChildren(button);
    button.onclick = () => {
      const order = {ascending: "descending", descending: "none"}[header.getAttribute("aria-sort")] ?? "ascending";
      for (const other of headers) other.setAttribute("aria-sort", other === header ? order : "none");
      const sign = order === "ascending" ? 1 : -1;
      const byColumn = (a, b) => compare(a.cells[column].textContent, b.cells[column].textContent, sign);
      table.tBodies[0].append(...(order === "none" ? rows : [...rows].sort(byColumn)));
    };
  });
}

function addFilter(table, rows) {
  const box = Object.assign(document.createElement("input"), {type: "search", placeholder: "Filter rows"});
  box.setAttribute("aria-label", "Filter rows");
  box.oninput = () => {
    const wanted = box.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      // By the starts of words, so that "ss" does not find "loss".
      const words = [...row.cells].flatMap(cell => cell.textContent.toLowerCase().split(/[\s,]+/));
      const parts = words.flatMap(word => [word, ...word.split(/[_=-]/)]);
      row.hidden = !wanted.every(start => parts.some(part => part.startsWith(start)));
    }
  };
  table.parentElement.before(box);
}

for (const table of document.querySelectorAll("table:not(#explorer table)")) {
  const rows = [...table.tBodies[0].rows];
  makeSortable(table, rows);
  if (rows.length >= FEWEST_ROWS_TO_FILTER) addFilter(table, rows);
}
