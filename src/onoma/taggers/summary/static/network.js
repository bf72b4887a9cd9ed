// Draws a network. Each node has its own grid cell, so that labels never overlap at any width.

const MIN_CELL_WIDTH = 112;
const MAX_COLUMN_COUNT = 6;
const CELL_HEIGHT = 68;
const CELLS_PER_NODE = 1.3;
const MAX_SWAP_ROUNDS = 20;

/** Return the centers of a grid's cells, those nearest to the middle first. */
function createCells(columnCount, rowCount, cellWidth) {
  const cells = [];
  for (let row = 0; row < rowCount; row++) {
    for (let column = 0; column < columnCount; column++) {
      cells.push({ x: (column + 0.5) * cellWidth, y: (row + 0.5) * CELL_HEIGHT });
    }
  }
  const middle = { x: (columnCount * cellWidth) / 2, y: (rowCount * CELL_HEIGHT) / 2 };
  return cells.sort((a, b) => measureDistance(a, middle) - measureDistance(b, middle));
}

function measureDistance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Reorder `cells`, whose first ones belong to the nodes, by swaps that shorten the edges. */
function optimizeLayout(cells, nodeCount, edges) {
  const computeCost = () =>
    edges.reduce(
      (sum, { source, target, count }) =>
        sum + Math.sqrt(count) * measureDistance(cells[source], cells[target]),
      0,
    );
  let cost = computeCost();
  for (let round = 0; round < MAX_SWAP_ROUNDS; round++) {
    const initialCost = cost;
    for (let i = 0; i < nodeCount; i++) {
      for (let j = i + 1; j < cells.length; j++) {
        [cells[i], cells[j]] = [cells[j], cells[i]];
        const newCost = computeCost();
        if (newCost < cost) cost = newCost;
        else [cells[i], cells[j]] = [cells[j], cells[i]];
      }
    }
    if (cost === initialCost) break;
  }
}

/** Create a curve, since a straight line would pass through the other cells of its row. */
function createEdgePath(svg, from, to, strokeWidth) {
  const controlX = (from.x + to.x) / 2 + (to.y - from.y) * 0.2;
  const controlY = (from.y + to.y) / 2 + (from.x - to.x) * 0.2;
  const path = document.createElementNS(svg.namespaceURI, "path");
  path.setAttribute("d", `M${from.x} ${from.y}Q${controlX} ${controlY} ${to.x} ${to.y}`);
  path.setAttribute("stroke-width", strokeWidth);
  return path;
}

/** Emphasize the edges and neighbors of the node at `index`, or of none if it is null. */
function highlightNode(index, nodes, edges, paths) {
  const connected = new Set([index]);
  for (const [edgeIndex, { source, target }] of edges.entries()) {
    const isIncident = source === index || target === index;
    paths[edgeIndex].classList.toggle("highlighted", isIncident);
    if (isIncident) connected.add(source).add(target);
  }
  for (const [nodeIndex, node] of nodes.entries()) {
    node.classList.toggle("dimmed", index !== null && !connected.has(nodeIndex));
  }
}

/**
 * Draw a network in the element `#network`.
 *
 * @param {HTMLElement[]} nodes The label of each node.
 * @param {{source: number, target: number, count: number}[]} edges Node indices and weights.
 */
globalThis.drawNetwork = (nodes, edges) => {
  const container = document.getElementById("network");
  const svg = document.getElementById("edges");
  const width = container.clientWidth;
  const cellCount = Math.ceil(nodes.length * CELLS_PER_NODE);
  const fittingColumnCount = Math.max(Math.floor(width / MIN_CELL_WIDTH), 1);
  const columnCount = Math.min(fittingColumnCount, MAX_COLUMN_COUNT, cellCount);
  const rowCount = Math.ceil(cellCount / columnCount);
  const cells = createCells(columnCount, rowCount, width / columnCount);
  optimizeLayout(cells, nodes.length, edges);

  const maxCount = Math.max(...edges.map((edge) => edge.count), 2);
  const paths = edges.map(({ source, target, count }) =>
    createEdgePath(svg, cells[source], cells[target], 1 + (6 * count) / maxCount),
  );
  for (const [index, node] of nodes.entries()) {
    node.style.left = `${cells[index].x}px`;
    node.style.top = `${cells[index].y}px`;
    for (const type of ["mouseenter", "focus"]) {
      node.addEventListener(type, () => highlightNode(index, nodes, edges, paths));
    }
    for (const type of ["mouseleave", "blur"]) {
      node.addEventListener(type, () => highlightNode(null, nodes, edges, paths));
    }
  }
  container.style.height = `${rowCount * CELL_HEIGHT}px`;
  container.style.setProperty("--cell-width", `${width / columnCount}px`);
  svg.replaceChildren(...paths);
  document.getElementById("nodes").replaceChildren(...nodes);
};
