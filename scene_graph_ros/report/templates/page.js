// The pointer, the switches and the selected object's card, for every pane of a page.
const state = {}, scenes = JSON.parse($('scenes').textContent);
const panes = [...document.querySelectorAll('.pane')].map((pane, i) => viewer(pane, scenes[i], state));
const { orbit } = state;
let queued = false, dragged = 0;

function redraw() {
  if (!queued) requestAnimationFrame(() => { queued = false; panes.forEach(pane => pane.draw()); });
  queued = true;
}

function select(pane, node) {
  state.selected = node?.id;
  const card = $('card'), add = (tag, text) => card.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  card.replaceChildren();
  card.hidden = !node;
  if (node) {
    const picture = document.querySelector(`#node-${node.id} img`), relations = new Map();
    if (picture) card.append(picture.cloneNode());
    add('h2', `${node.label} ${node.id}`);
    for (const [a, predicate, b] of pane.scene.edges) {
      if (a === node.id) relations.set(predicate, [...relations.get(predicate) || [], `${pane.nodes.get(b).label} ${b}`]);
    }
    for (const [predicate, others] of relations) {
      add('p', others.join(', ')).prepend(add('small', `${predicate} `));
    }
  }
  redraw();
}

for (const pane of panes) {
  const { overlay } = pane;
  overlay.onpointerdown = event => { dragged = 0; overlay.setPointerCapture(event.pointerId); };
  overlay.onpointermove = ({ buttons, shiftKey, movementX: x, movementY: y }) => {
    if (!buttons) return;
    dragged += Math.hypot(x, y);
    if (buttons === 1 && !shiftKey) {
      orbit.yaw -= x / 200;
      orbit.pitch = Math.max(-0.2, Math.min(1.56, orbit.pitch + y / 200));
    } else {
      const camera = pane.camera(), step = orbit.distance / camera.focal;
      orbit.target = orbit.target.map((value, i) => value + step * (y * camera.axes[1][i] - x * camera.axes[0][i]));
    }
    redraw();
  };
  overlay.onclick = event => dragged < 4 && select(pane, pane.pick(event.offsetX, event.offsetY));
  overlay.oncontextmenu = event => event.preventDefault();
  overlay.onwheel = event => { event.preventDefault(); orbit.distance *= Math.exp(event.deltaY / 900); redraw(); };
}
for (const chip of document.querySelectorAll('[data-node]')) {
  chip.onclick = () => {
    const pane = panes.findLast(one => one.nodes.has(+chip.dataset.node)), node = pane.nodes.get(+chip.dataset.node);
    select(pane, node);
    orbit.target = node.center.map((value, i) => value + pane.scene.middle[i]);
    scrollTo({ top: 0, behavior: 'smooth' });
  };
}
document.querySelector('nav').onchange = onresize = redraw;
document.querySelectorAll('[data-sketch]').forEach(panes[0].sketch);
if (!panes[0].webgl) document.querySelector('nav small').textContent = 'This browser has no WebGL, so only the boxes are drawn';
panes.forEach(pane => pane.draw());
