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

function select(lines, clicked = null) {
  selected = lines;
  light();
  for (const pane of byId('panes').querySelectorAll('.scroll')) {
    const first = pane.querySelector('.lit');
    if (first && !pane.contains(clicked)) pane.scrollTop = first.offsetTop - pane.clientHeight / 3;
  }
}

function tie(element, lines) {
  if (lines.length === 0) return;
  ties.set(element, lines);
  element.classList.add('tied');
  element.addEventListener('click', () => select(lines, element));
}

function addPane(id, title, text, sourceLinesOf) {
  if (text === undefined) return;
  const section = add(byId('panes'), 'section', {id});
  add(section, 'h2', {}, title);
  const code = add(add(section, 'div', {class: 'scroll'}), 'div', {class: 'code'});
  linesOf(text).forEach(
      (line, n) => tie(add(code, 'div', {'data-number': n + 1}, line), sourceLinesOf(line, n)));
  const label = add(byId('toggles'), 'label');
  add(label, 'input', {type: 'checkbox', checked: ''}).addEventListener('change', (event) => {
    section.hidden = !event.target.checked;
  });
  label.append(title);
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
    const end = {x: to.x + side * to.width / 2, y: to.y + 8 + 6 * (number % 4)};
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
  for (const id of ['remarks', 'diff', 'graphs']) byId(id).replaceChildren();
  for (const element of ties.keys())
    if (!element.isConnected) ties.delete(element);
  for (const remark of step.remarks) add(byId('remarks'), 'li', {}, remark);
  const kinds = {'+': 'added', '-': 'removed', '@': 'hunk'};
  for (const line of linesOf(step.diff))
    add(byId('diff'), 'div', {class: kinds[line[0]] ?? ''}, line);
  step.graphs.forEach(drawGraph);
  light();
}

// `#line=12&step=3` after the page's address opens it there.
function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  showStep((Number(wanted.get('step')) || data.steps.length) - 1);
  select(statementAt(Number(wanted.get('line'))));
}

document.title = byId('title').textContent = `${data.file} for ${data.target}`;
addPane('source', 'Source', data.source, (_, n) => statementAt(n + 1));
addPane('defir', 'Definition IR', data.stages.defir, placeOf);
addPane('gtir', 'GTIR', data.stages.gtir, placeOf);
addPane('oir', 'OIR', data.stages.oir, placeOf);
addPane('output', 'Output', data.output, (_, n) => statementAt(data.origins[n]));
data.steps.forEach(
    (step, n) =>
        add(byId('steps'), 'li', {}, step.name).addEventListener('click', () => showStep(n)));
byId('previous').addEventListener('click', () => showStep(current - 1));
byId('next').addEventListener('click', () => showStep(current + 1));
window.addEventListener('hashchange', followAddress);
followAddress();
