// What the map shows. A small result has one scene, of all its nodes. A large one opens on its
// largest communities, and each community opens into a scene of its parts or its nodes.
//
// A scene has `nodes` and `groups`, each a set of discs, and `lines` between the discs of `linked`.
// A scope is a community, {depth, community}, or null for the whole network.

const LEGIBLE = 60; // So many discs can all have a label.
const MOST_PARTS = 200;
const MOST_ARRANGED = 300;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

class Discs {
  constructor(ids = [], fields = {}) {
    const [x, y, radii] = [0, 0, 1].map((value) => new Float64Array(ids.length).fill(value));
    Object.assign(this, { ids, x, y, radii }, fields);
  }

  /** The position of a node or community among the discs, or undefined. */
  place(id) {
    this.index ??= new Map(Array.from(this.ids, (each, at) => [each, at]));
    return this.index.get(id);
  }

  /** Put `count` discs in a spiral, the first in the middle. They reach 1.2 √count from it. */
  spiral(first, count, x, y, spacing = 1.2) {
    for (let turn = 0; turn < count; turn++) {
      const distance = count > 1 ? spacing * Math.sqrt(turn + 0.5) : 0;
      this.x[first + turn] = x + distance * Math.cos(turn * GOLDEN_ANGLE);
      this.y[first + turn] = y + distance * Math.sin(turn * GOLDEN_ANGLE);
    }
  }
}

function wholeScene({ layout, labels }) {
  const nodes = new Discs([...labels.keys()], { x: layout.x, y: layout.y, radii: layout.radii });
  const lines = Array.from(layout.sources, (from, at) => {
    return { from, to: layout.targets[at], width: 1.33 * layout.widths[at], opacity: layout.opacities[at], negative: layout.negative[at] };
  });
  return { scope: null, nodes, groups: new Discs(), linked: nodes, lines };
}

/** The communities that a scope opens into: those of the finest level at which they are few, but
 * never skipping the chosen level. Null for a community that opens into its nodes. */
function partsOf(network, scope, chosen) {
  if (scope && network.levels[scope.depth].sizes[scope.community] <= MOST_ARRANGED) return null;
  const top = scope?.depth ?? network.levels.length;
  let parts = null;
  for (let depth = top - 1; depth >= 0; depth--) {
    const level = network.levels[depth];
    const communities = level.bySize.filter((each) => !scope || level.ancestor(each, top) === scope.community);
    const count = communities.filter((each) => level.sizes[each] > 1).length;
    if (parts && count > LEGIBLE && (scope || parts.communities.length > 4)) break;
    if (!scope || communities.length > 1) parts = { level, communities };
    if (parts && depth === chosen) break;
  }
  return parts;
}

/** The communities that one opens, from the overview, to reach a scope. */
function trail(network, scope, chosen) {
  const steps = [];
  for (let step = null; scope && step?.depth !== scope.depth; steps.push(step)) {
    const depth = Math.max(partsOf(network, step, chosen)?.level.depth ?? 0, scope.depth);
    step = { depth, community: network.levels[scope.depth].ancestor(scope.community, depth) };
  }
  return steps;
}

/** The scope in which a node stands among few others. */
function homeOf(network, node, chosen) {
  for (let level = network.levels[chosen]; ; ) {
    const scope = { depth: level.depth, community: level.primary[node] };
    level = partsOf(network, scope, chosen)?.level;
    if (!level) return scope;
  }
}

function sceneOf(network, scope, chosen, aspect) {
  const parts = partsOf(network, scope, chosen);
  if (!parts) {
    const nodes = new Discs(network.levels[scope.depth].membersOf(scope.community));
    const few = nodes.ids.length <= MOST_ARRANGED;
    const links = few ? linksAmong(network, Array.from(nodes.ids, (node) => [node])) : [];
    if (few) arrange(nodes, links, 2.4, aspect);
    else nodes.spiral(0, nodes.ids.length, 0, 0, 1.8);
    return { scope, nodes, groups: new Discs(), linked: nodes, lines: linesOf(links, 12) };
  }

  const { level, communities } = parts;
  const groups = new Discs(communities.slice(0, scope ? MOST_PARTS : LEGIBLE), { level });
  const held = groups.ids.map((each) => level.membersOf(each).filter((node) => level.primary[node] === each));
  const largest = Math.max(...held.map((own) => own.length));
  held.forEach((own, at) => (groups.radii[at] = 1.2 * Math.sqrt(Math.max(own.length, largest / 12)) + 1.5));
  const links = linksAmong(network, held);
  const lines = linesOf(links, 2);
  arrange(groups, lines, 1.25, aspect);
  const nodes = new Discs(scope ? held.flatMap((own) => [...own]) : []);
  nodes.radii.fill(0.7);
  for (let at = 0, first = 0; first < nodes.ids.length; first += held[at++].length) {
    nodes.spiral(first, held[at].length, groups.x[at], groups.y[at]);
  }
  return { scope, parts, nodes, groups, linked: groups, lines };
}

/** The summed weights between lists of nodes. */
function linksAmong(network, lists) {
  const listOf = new Int32Array(network.labels.length).fill(-1);
  lists.forEach((nodes, at) => nodes.forEach((node) => (listOf[node] = at)));
  return lists.flatMap((nodes, from) => {
    const sums = new Float64Array(from);
    for (const node of nodes) {
      for (let at = network.starts[node]; at < network.starts[node + 1]; at++) {
        const to = listOf[network.neighbours[at]];
        if (to >= 0 && to < from) sums[to] += network.weights?.[at] ?? 1;
      }
    }
    return Array.from(sums, (weight, to) => ({ from, to, weight })).filter(({ weight }) => weight);
  });
}

/** The links that are among the `most` strongest of either end, with their looks. */
function linesOf(links, most) {
  const sorted = links.toSorted((a, b) => Math.abs(b.weight) - Math.abs(a.weight));
  const seen = new Int32Array(MOST_ARRANGED);
  const kept = sorted.filter(({ from, to }) => Math.min(seen[from]++, seen[to]++) < most);
  const even = kept.at(-1)?.weight === kept[0]?.weight;
  return kept.map((link) => {
    const share = even ? 0.15 : Math.abs(link.weight / kept[0].weight);
    return { ...link, width: 0.6 + 3 * share, opacity: 0.25 + 0.4 * share, negative: link.weight < 0 };
  });
}

/** Pull linked discs together and push all apart, until centres are `gap` times their radii apart. */
function arrange({ x, y, radii }, links, gap, aspect) {
  const [count, steps, degrees] = [x.length, 160, new Int32Array(x.length)];
  const pulling = links.filter(({ weight }) => weight > 0);
  for (const { from, to } of pulling) degrees[from]++, degrees[to]++;
  for (let at = 0, area = 0; at < count; area += radii[at++] ** 2) {
    x[at] = 1.5 * gap * Math.sqrt(area) * Math.cos(at * GOLDEN_ANGLE);
    y[at] = 1.5 * gap * Math.sqrt(area) * Math.sin(at * GOLDEN_ANGLE);
  }
  // Part two discs by what `amount` makes of their distance and their least one. The smaller yields.
  const part = (a, b, amount) => {
    const dx = x[a] - x[b], dy = y[a] - y[b];
    const distance = Math.sqrt(dx * dx + dy * dy) || 1;
    const share = amount(distance, gap * (radii[a] + radii[b])) / distance / (radii[a] + radii[b]);
    x[a] += dx * share * radii[b], y[a] += dy * share * radii[b];
    x[b] -= dx * share * radii[a], y[b] -= dy * share * radii[a];
  };
  for (let step = 0; step < steps; step++) {
    const heat = Math.max(1 - (1.2 * step) / steps, 0);
    for (const { from, to } of pulling) {
      part(from, to, (distance, least) => (0.5 * heat * (least - distance)) / Math.min(degrees[from], degrees[to]));
    }
    const push = (distance, least) => Math.max(least - distance, 0) + (0.06 * heat * least * least) / Math.max(distance, least);
    for (let a = 0; a < count; a++) {
      x[a] *= 1 - (0.07 * heat) / aspect;
      y[a] *= 1 - 0.07 * heat * aspect;
      for (let b = 0; b < a; b++) part(a, b, push);
    }
  }
}
