// Builds the page from the JSON beside it. All text goes in as text, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const byId = (id) => document.getElementById(id);

function add(parent, tag, attributes = {}, text = '') {
  const space = tag === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI;
  const element = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const linesOf = (text) => text.replace(/^\uFEFF/, '').replace(/\r?\n$/, '').split(/\r?\n/);
const range = (first, last) => Array.from({length: last - first + 1}, (_, n) => first + n);

// Counterparts

const ties = new Map();  // From an element to the lines of the source that it stands for.
let selected = [];

// A line of IR ends with its place. A statement with a block stands for its first line alone.
function placeOf(line) {
  const place = /(\{?) +@(\d+):\d+(?:-(\d+))?(?: +#.*)?$/.exec(line);
  if (!place || /^\s*\/\/|^\w/.test(line)) return [];
  const isWhole = place[3] && !place[1] && !/^\s*merged/.test(line);
  return range(+place[2], isWhole ? +place[3] : +place[2]);
}

// The lines of a statement that spans several go together.
const statements = new Map();
for (const line of linesOf(Object.values(data.stages).join(''))) {
  const lines = placeOf(line);
  if (lines.length > 1) lines.forEach((number) => statements.set(number, lines));
}
const statementAt = (number) => number > 0 ? statements.get(number) ?? [number] : [];

function light() {
  for (const [element, lines] of ties)
    element.classList.toggle('lit', lines.some((number) => selected.includes(number)));
}

function scrollToSelection(section) {
  const pane = section.querySelector('.scroll');
  const first = pane.querySelector('.lit');
  if (!first) return;
  pane.scrollTop +=
      first.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
}

function select(lines, clicked = null) {
  selected = lines;
  light();
  for (const id of Object.values(shown))
    if (!byId(id).contains(clicked)) scrollToSelection(byId(id));
}

function tie(element, lines) {
  if (lines.length === 0) return;
  ties.set(element, lines);
  element.classList.add('tied');
  element.addEventListener('click', () => select(lines, element));
}

// The two panes. Each has a tab for every view.

const views = [];
const shown = {
  left: 'source',
  right: 'output'
};

// If the other pane has that view, the two change places.
function show(side, id) {
  const other = side === 'left' ? 'right' : 'left';
  if (shown[other] === id) shown[other] = shown[side];
  shown[side] = id;
  for (const view of views) {
    const section = byId(view);
    const wasHidden = section.hidden;
    section.hidden = !Object.values(shown).includes(view);
    section.style.gridColumn = view === shown.left ? 1 : 2;
    if (wasHidden && !section.hidden) scrollToSelection(section);
  }
  for (const [name, view] of Object.entries(shown))
    for (const tab of byId(name).children) tab.setAttribute('aria-pressed', tab.value === view);
}

function addTabs(id, title) {
  views.push(id);
  for (const side of Object.keys(shown))
    add(byId(side), 'button', {value: id}, title).addEventListener('click', () => show(side, id));
}

function addLine(code, text, attributes) {
  const line = add(code, 'div', attributes, text);
  line.style.setProperty('--indent', /^[-+]? */.exec(text)[0].length);
  return line;
}

function addText(id, title, text, sourceLinesOf) {
  if (text === undefined) return;
  const section = add(byId('panes'), 'section', {id});
  const code = add(add(section, 'div', {class: 'scroll'}), 'div', {class: 'code'});
  linesOf(text).forEach(
      (line, n) => tie(addLine(code, line, {'data-number': n + 1}), sourceLinesOf(line, n)));
  addTabs(id, title);
}

// The graph. Each nest has a row, between one for the arrays that it is the first to read and one
// for those that it stores.

const box = {
  height: 34,
  gap: 14,
  pitch: 66,
  letter: 6.3,
  longest: 56
};

function layOut(graph) {
  const rows = [[]];
  const edges = [];
  const latest = new Map();
  const arrayNode = (number, row) => {
    const {name, type, storage, extent, temporary} = graph.arrays[number];
    const node = {
      texts: [`${name}: ${type}, ${storage}`, extent],
      kind: temporary ? 'array temporary' : 'array'
    };
    row.push(node);
    latest.set(number, node);
    return node;
  };
  for (const nest of graph.nests) {
    const node = {
      texts: [`${nest.title}:${nest.loops}`, nest.work],
      kind: 'nest',
      lines: nest.lines,
    };
    const isStored = (use) => nest.uses.some((other) => other.stores && other.array === use.array);
    const isOwn = (use) =>
        graph.arrays[use.array].temporary && isStored(use) && !latest.has(use.array);
    for (const use of nest.uses.filter((each) => !each.stores && !isOwn(each)))
      edges.push([latest.get(use.array) ?? arrayNode(use.array, rows.at(-1)), node, use.offsets]);
    rows.push([node], []);
    for (const use of nest.uses.filter((each) => each.stores))
      edges.push([node, arrayNode(use.array, rows.at(-1)), use.offsets]);
  }
  const filled = rows.filter((row) => row.length > 0);
  const widthOf = (row) => row.reduce((sum, node) => sum + node.width + box.gap, 0);
  for (const node of filled.flat())
    node.width =
        16 + box.letter * Math.min(box.longest, Math.max(...node.texts.map((text) => text.length)));
  const width = Math.max(...filled.map(widthOf), 0) + 160;
  filled.forEach((row, n) => {
    let x = (width - widthOf(row)) / 2;
    for (const node of row) {
      Object.assign(node, {x: x + node.width / 2, y: 8 + n * box.pitch});
      x += node.width + box.gap;
    }
  });
  return {nodes: filled.flat(), edges, width, height: filled.length * box.pitch};
}

function drawEdge(svg, from, to, offsets, width, number) {
  const x = to.x + Math.max(-to.width / 3, Math.min(to.width / 3, (from.x - to.x) / 3));
  const y = from.y + box.height;
  let path = `M${from.x} ${y} C${from.x} ${y + 18} ${x} ${to.y - 18} ${x} ${to.y}`;
  let tip = `${x},${to.y} ${x - 3},${to.y - 6} ${x + 3},${to.y - 6}`;
  let label = {x: (from.x + x) / 2, y: (y + to.y) / 2 + 3};
  // One that skips rows goes round them, and in at the side.
  if (to.y - from.y > box.pitch) {
    const side = from.x < width / 2 - box.gap ? -1 : 1;
    const lane = width / 2 + side * (width / 2 - 30 - 9 * (number % 5));
    const end = {x: to.x + side * to.width / 2, y: to.y + 5 + 12 * (number % 3)};
    path = `M${from.x} ${y} V${y + 8} H${lane} V${end.y} H${end.x}`;
    tip = `${end.x},${end.y} ${end.x + 6 * side},${end.y - 3} ${end.x + 6 * side},${end.y + 3}`;
    label = {x: (lane + end.x) / 2, y: end.y + 3};
  }
  add(svg, 'path', {d: path});
  add(svg, 'polygon', {points: tip});
  if (offsets) add(svg, 'text', {...label, class: 'offsets'}, offsets);
}

function drawGraph(graph) {
  const {nodes, edges, width, height} = layOut(graph);
  add(byId('graphs'), 'h3', {}, graph.kernel);
  const svg = add(byId('graphs'), 'svg', {viewBox: `0 0 ${width} ${height}`, width: '100%'});
  Object.assign(svg.style, {maxWidth: `${width}px`, minWidth: `${0.7 * width}px`, margin: 'auto'});
  edges.forEach(([from, to, offsets], n) => drawEdge(svg, from, to, offsets, width, n));
  for (const node of nodes) {
    const group = add(svg, 'g', {class: node.kind});
    add(group, 'title', {}, node.texts.join('\n'));
    add(group, 'rect', {
      x: node.x - node.width / 2,
      y: node.y,
      width: node.width,
      height: box.height,
      rx: node.lines ? 0 : 10
    });
    node.texts.forEach((text, n) => {
      const shown = text.length > box.longest ? `${text.slice(0, box.longest - 1)}\u2026` : text;
      add(group, 'text', {x: node.x, y: node.y + 14 + 14 * n}, shown);
    });
    tie(group, node.lines ?? []);
  }
}

// The history

let current = 0;

function showStep(number) {
  current = Math.max(0, Math.min(data.steps.length - 1, number));
  const step = data.steps[current];
  const items = [...byId('steps').children];
  items.forEach((item, n) => item.classList.toggle('current', n === current));
  items[current].scrollIntoView({block: 'nearest'});
  byId('change-title').textContent = `What ${step.name} changed`;
  byId('flow-title').textContent = `The dataflow after ${step.name}`;
  for (const id of ['remarks', 'diff', 'graphs']) byId(id).replaceChildren();
  for (const element of ties.keys())
    if (!element.isConnected) ties.delete(element);
  for (const remark of step.remarks) add(byId('remarks'), 'li', {}, remark);
  const kinds = {'+': 'added', '-': 'removed', '@': 'hunk'};
  for (const line of linesOf(step.diff)) addLine(byId('diff'), line, {class: kinds[line[0]] ?? ''});
  step.graphs.forEach(drawGraph);
  light();
}

// The step's effect must be on the screen.
function chooseStep(number) {
  showStep(number);
  if (!Object.values(shown).some((id) => id === 'change' || id === 'flow')) show('right', 'change');
}

// `#line=12&step=3&left=gtir&right=flow` after the page's address opens it there.
function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  if (Number(wanted.get('step')))
    chooseStep(Number(wanted.get('step')) - 1);
  else
    showStep(data.steps.length - 1);
  for (const side of Object.keys(shown))
    show(side, views.includes(wanted.get(side)) ? wanted.get(side) : shown[side]);
  select(statementAt(Number(wanted.get('line'))));
}

document.title = byId('title').textContent = `${data.file} for ${data.target}`;
addText('source', 'Source', data.source, (_, n) => statementAt(n + 1));
addText('defir', 'Definition IR', data.stages.defir, placeOf);
addText('gtir', 'GTIR', data.stages.gtir, placeOf);
addText('oir', 'OIR', data.stages.oir, placeOf);
addText('output', 'Output', data.output, (_, n) => statementAt(data.origins[n]));
addTabs('change', 'Changes');
addTabs('flow', 'Dataflow');
data.steps.forEach(
    (step, n) =>
        add(byId('steps'), 'li', {}, step.name).addEventListener('click', () => chooseStep(n)));
byId('previous').addEventListener('click', () => chooseStep(current - 1));
byId('next').addEventListener('click', () => chooseStep(current + 1));
window.addEventListener('hashchange', followAddress);
followAddress();
