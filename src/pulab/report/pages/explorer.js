// Ranks the methods on the part of the study that the reader chooses, by the rules of the table over all datasets.
(() => {
  const study = JSON.parse(document.getElementById("explorer-data").textContent);
  const form = document.getElementById("explorer");
  const kinds = new Map(study.kinds), inLatex = new Map(study.latex);
  const mean = values => values.reduce((sum, value) => sum + value, 0) / values.length;
  const number = value => Number.isNaN(value) ? "" : value.toFixed(1).replace(/^-(0\.0)$/, "$1");

  function choice() {
    const given = new FormData(form), metric = given.get("metric");
    const cutColumn = given.get("threshold") === "prior" && study.at_prior[metric];
    return {
      metric,
      column: study.columns.indexOf(cutColumn || metric),
      isAtPrior: Boolean(cutColumn) || study.is_at_prior,
      setting: study.settings[given.get("setting")],
      scenario: given.get("scenario"),
      c: given.get("c"),
      kinds: given.getAll("kind"),
      leftOut: given.has("in_view") ? [] : study.in_view,
    };
  }

  function cellsOf(chosen) {
    return study.cells.filter(cell =>
      cell.setting === chosen.setting
      && (!chosen.scenario || cell.scenario === chosen.scenario)
      && (!chosen.c || cell.c === Number(chosen.c))
      && chosen.kinds.includes(kinds.get(cell.dataset))
      && !chosen.leftOut.includes(cell.dataset));
  }

  // Each method with its mean on each dataset, which is NaN where a run failed or is lacking.
  function linesOf(cells, datasets, column) {
    const byDataset = datasets.map(dataset => cells.filter(cell => cell.dataset === dataset));
    const has = method => cell => Object.hasOwn(cell.scores, method.title);
    return study.methods.filter(method => cells.some(has(method))).map(method => ({
      ...method,
      apart: method.apart || !cells.every(has(method)),
      means: byDataset.map(own => mean(own.map(cell => cell.scores[method.title]?.[column] ?? NaN))),
    }));
  }

  // Equals share their ranks, and a failure ranks last.
  function meanRank(line, ranked) {
    return mean(line.means.map((_, dataset) => {
      const score = other => Number.isNaN(other.means[dataset]) ? -1 : Math.round(1e7 * other.means[dataset]);
      const above = ranked.filter(other => score(other) > score(line)).length;
      return above + (ranked.filter(other => score(other) === score(line)).length + 1) / 2;
    }));
  }

  function gain(line, reference) {
    if (!reference || line === reference) return "";
    const gains = line.means.map((value, dataset) => value - reference.means[dataset]), centre = mean(gains);
    const error = Math.sqrt(mean(gains.map(value => (value - centre) ** 2)) / (gains.length - 1));
    const margin = study.t[gains.length - 2] * error;
    return error > 1e-9 ? `${number(centre)} (${number(centre - margin)} to ${number(centre + margin)})` : number(centre);
  }

  // `spell` is for the user's own names. All other words are the same in LaTeX.
  function tableOf(chosen, spell) {
    const cells = cellsOf(chosen), datasets = [...new Set(cells.map(cell => cell.dataset))];
    const lines = linesOf(cells, datasets, chosen.column);
    const ranked = lines.filter(line => !line.apart), reference = lines.find(line => line.title === study.reference);
    for (const line of ranked) line.rank = meanRank(line, ranked);
    const row = line => [
      spell(line.title) + (line.system ? " (system)" : ""), number(line.rank ?? NaN), number(mean(line.means)), gain(line, reference),
    ];
    const scenarios = [...new Set(cells.map(cell => study.scenarios[cell.scenario]))];
    const frequencies = study.frequencies.filter(([c]) => cells.some(cell => cell.c === c)).map(([, text]) => text);
    const caption = [
      `${study.metrics[chosen.metric]} in percent${chosen.isAtPrior ? " at the prior's threshold" : ""},`,
      `on ${scenarios.join(" and ")} data at ${frequencies.join(" and ")}${chosen.setting && `, ${spell(chosen.setting)}`}.`,
      `Means over ${datasets.length} dataset${datasets.length > 1 ? "s" : ""}`,
      `(${[...new Set(datasets.map(dataset => kinds.get(dataset)))].join(", ")}),`,
      "with intervals of 95 percent over them. Systems and bounds are not ranked.",
      spell(study.notes).trim(),
    ];
    return {
      caption: cells.length ? caption.join(" ") : "No run fits this choice.",
      header: ["Method", "Mean rank", study.metrics[chosen.metric], `Above ${spell(study.reference)}`],
      groups: [[...ranked].sort((a, b) => a.rank - b.rank), lines.filter(line => line.apart)]
        .filter(group => group.length).map(group => group.map(row)),
    };
  }

  function latexOf({caption, header, groups}) {
    const line = cells => `${cells.join(" & ")} \\\\`;
    const withMinus = ([name, ...numbers]) => [name, ...numbers.map(text => text.replaceAll("-", () => "$-$"))];
    return [
      "\\begin{table}", "\\centering", `\\caption{${caption}}`, "\\begin{tabular}{lrrr}", "\\toprule", line(header),
      ...groups.flatMap(rows => ["\\midrule", ...rows.map(row => line(withMinus(row)))]),
      "\\bottomrule", "\\end{tabular}", "\\end{table}", "",
    ].join("\n");
  }

  function rowOf(tag, texts, className = "") {
    const cell = (textContent, column) => Object.assign(document.createElement(tag), {textContent, className: column ? "n" : ""});
    const row = Object.assign(document.createElement("tr"), {className});
    row.append(...texts.map(cell));
    return row;
  }

  const [source, note, button] = ["pre", "output", "button"].map(tag => form.querySelector(tag));

  function show() {
    const {caption, header, groups} = tableOf(choice(), text => text);
    form.querySelector("p.caption").textContent = caption;
    form.querySelector("thead").replaceChildren(rowOf("th", header));
    form.querySelector("tbody").replaceChildren(...groups.flatMap(rows => rows.map((row, i) => rowOf("td", row, i ? "" : "group"))));
    source.textContent = latexOf(tableOf(choice(), text => inLatex.get(text)));
    button.disabled = !groups.length;
    note.value = "";
  }

  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      note.value = "Copied. It needs the package booktabs.";
    } catch {
      source.hidden = false;
      note.value = "The browser keeps its clipboard closed. Copy it from below.";
    }
  };
  form.onchange = show;
  show();
})();
