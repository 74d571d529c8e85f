// One pane: a room's points, with boxes, edges, labels and arrows over them.
const $ = id => document.getElementById(id);
const bytes = text => Uint8Array.from(atob(text), c => c.charCodeAt(0));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, i) => value - b[i]);
const paint = (node, alpha) => `rgb(${node.color.join(' ')} / ${alpha})`;
const facing = node => [Math.cos(node.yaw), Math.sin(node.yaw), 0];
const named = node => !node.shell && node.label !== 'object';
const BOX_LINES = [0, 1, 2, 3].flatMap(i => [[i, (i + 1) % 4], [i + 4, (i + 1) % 4 + 4], [i, i + 4]]);

// Panes share `state`: the orbit, whose target is in the world's frame, and the selected id.
function viewer(pane, scene, state) {
  const xyz = new Int16Array(bytes(scene.xyz).buffer), rgb = bytes(scene.rgb);
  const nodes = new Map(scene.nodes.map(node => [node.id, node])), marked = new Set(scene.marked);
  const [points, overlay] = pane.querySelectorAll('canvas'), pen = overlay.getContext('2d');
  const drawPoints = pointRenderer(points, xyz, rgb, scene.unit);
  let total = 0;
  const runs = scene.runs.map(([id, count, sparse]) => ({ id, count, sparse, start: (total += count) - count }));
  const floor = scene.nodes.find(node => node.label === 'floor');
  const ground = floor ? floor.center[2] : -scene.extent[2] / 2;
  const orbit = state.orbit ??= firstView();
  const faded = node => selected ? node !== selected : marked.size && !marked.has(node.id);
  let camera, selected = null, tags = [];

  // Look at the named objects, from the side that faces the largest wall.
  function firstView() {
    const things = scene.nodes.filter(named).length > 3 ? scene.nodes.filter(named) : scene.nodes;
    const middle = axis => things.map(node => node.center[axis]).sort((a, b) => a - b);
    const span = axis => [0.1, 0.9].map(q => middle(axis)[Math.floor(q * things.length)] || 0);
    const [xs, ys] = [span(0), span(1)];
    const wall = scene.nodes.filter(node => node.label === 'wall').sort((a, b) => b.size[1] - a.size[1])[0];
    const size = Math.max(Math.hypot(xs[1] - xs[0], ys[1] - ys[0]) * 1.25, Math.hypot(...scene.extent) * 0.72, 1);
    const target = [(xs[0] + xs[1]) / 2, (ys[0] + ys[1]) / 2, ground + Math.min(0.3, scene.extent[2] / 4)];
    const busy = (scene.arrows || []).flat(), [low, high] = [Math.min, Math.max].map(f => [0, 1, 2].map(k => f(...busy.map(p => p[k]))));
    const view = { target, yaw: (wall ? wall.yaw : -1.6) - 0.6, pitch: 0.72, distance: 1.35 * size * Math.max(1, 1.25 * overlay.clientHeight / overlay.clientWidth) ** 1.5 };
    if (busy.length) Object.assign(view, { target: low.map((v, k) => (v + high[k]) / 2), distance: 1.7 * Math.hypot(...minus(high, low)) + 4 });
    return { ...view, target: view.target.map((value, i) => value + scene.middle[i]) };
  }

  function project(point) {
    const [x, y, z] = camera.axes.map(axis => dot(axis, minus(point, camera.eye)));
    if (z < 0.1) return null;
    return [overlay.clientWidth / 2 + camera.focal * x / z, overlay.clientHeight / 2 - camera.focal * y / z, z];
  }

  function stroke(segments, style, width, dash = []) {
    Object.assign(pen, { strokeStyle: style, lineWidth: width }).setLineDash(dash);
    pen.beginPath();
    for (const [a, b] of segments.map(ends => ends.map(project))) {
      if (a && b) { pen.moveTo(a[0], a[1]); pen.lineTo(b[0], b[1]); }
    }
    pen.stroke();
  }

  function draw() {
    selected = nodes.get(state.selected) || null;
    const [width, height] = [overlay.clientWidth, overlay.clientHeight];
    for (const canvas of [overlay, points]) {
      [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [cy, sy, cp, sp] = [Math.cos(orbit.yaw), Math.sin(orbit.yaw), Math.cos(orbit.pitch), Math.sin(orbit.pitch)];
    const axes = [[-sy, cy, 0], [-cy * sp, -sy * sp, cp], [-cy * cp, -sy * cp, -sp]];
    const eye = orbit.target.map((value, i) => value - scene.middle[i] - orbit.distance * axes[2][i]);
    camera = { axes, eye, focal: 1.5 * Math.min(height, width * 0.8) };
    if (drawPoints) drawPoints(camera, scene.voxel, runs.map(styled));
    const shown = scene.nodes.filter(node => named(node) || node === selected || marked.has(node.id) || (!node.shell && $('unnamed').checked));
    if ($('path').checked) stroke(scene.path.slice(1).map((p, i) => [scene.path[i], p]), '#6cc5ffcc', 1.5);
    if ($('path').checked) (scene.arrows || []).forEach(drawArrow);
    if ($('edges').checked) drawEdges(new Set(shown));
    for (const node of $('boxes').checked ? shown : []) {
      const alpha = faded(node) ? 0.3 : 0.95;
      stroke(BOX_LINES.map(line => line.map(i => node.corners[i])), paint(node, alpha), node === selected || marked.has(node.id) ? 2.5 : 1.3);
    }
    drawLabels($('labels').checked ? shown : []);
  }

  // In cutaway, the ceiling goes, and walls between the eye and the room are cut down to a stub.
  function styled(run) {
    const node = nodes.get(run.id), tinted = node && (node === selected || $('tint').checked);
    let roof = $('cutaway').checked && !(node && named(node)) ? ground + 2.2 : 1e9;
    if ($('cutaway').checked && node && node.label === 'wall' && dot(facing(node), minus(camera.eye, node.center)) < 0) {
      roof = ground + 0.15;
    }
    const hue = !node ? [0, 0, 0] : node.label === 'object' ? [0, 2, 4].map(k => 170 + 70 * Math.sin(node.id * 2.4 + k)) : node.color;
    const light = selected && node !== selected ? 0.55 : 1;
    return { ...run, roof, light, tint: [...hue.map(c => c / 255), tinted ? (node === selected ? 0.3 : 0.9) : 0] };
  }

  function drawArrow([from, to]) {
    const rise = 0.25 * Math.hypot(...minus(to, from));
    const arc = [...Array(21).keys()].map(i => from.map((v, k) => v + (to[k] - v) * i / 20 + (k === 2) * rise * Math.sin(i / 20 * Math.PI)));
    stroke(arc.slice(1).map((point, i) => [arc[i], point]), '#ffd75e', 2.5);
    const [tail, tip] = arc.slice(-2).map(project);
    if (!tail || !tip) return;
    const back = Math.atan2(tail[1] - tip[1], tail[0] - tip[0]);
    pen.beginPath();
    for (const [length, turn] of [[0, 0], [14, 0.4], [14, -0.4]]) pen.lineTo(tip[0] + length * Math.cos(back + turn), tip[1] + length * Math.sin(back + turn));
    Object.assign(pen, { fillStyle: '#ffd75e' }).fill();
  }

  function drawEdges(shown) {
    for (const node of shown) {
      if (!node.foot) continue;
      stroke([[node.center, node.foot]], '#ffffffcc', 1.5);
      const middle = project(node.center);
      if (!middle) continue;
      pen.beginPath();
      pen.arc(middle[0], middle[1], 3.5, 0, 7);
      Object.assign(pen, { fillStyle: paint(node, 1) }).fill();
    }
    const wanted = ([a, predicate, b]) => selected ? a === selected.id : predicate === 'close by' && a < b;
    const pairs = scene.edges.filter(wanted).map(([a, , b]) => [nodes.get(a), nodes.get(b)]);
    stroke(pairs.filter(pair => pair.every(n => shown.has(n))).map(pair => pair.map(n => n.center)), '#ffffffaa', 1.2, [4, 4]);
  }

  // Larger objects get their labels first, and a label that would cover another is left out.
  function drawLabels(shown) {
    const volume = node => (node === selected || marked.has(node.id)) * 1e9 + named(node) * 1e6 + node.size[0] * node.size[1] * node.size[2];
    Object.assign(pen, { font: '600 12px Inter, system-ui, sans-serif', textBaseline: 'middle' });
    tags = [];
    for (const node of [...shown].sort((a, b) => volume(b) - volume(a))) {
      const at = project([node.center[0], node.center[1], node.center[2] + node.size[2] / 2]);
      if (!at) continue;
      const text = node.label.slice(0, 40), w = pen.measureText(text).width + 14, [x, y] = [at[0] - w / 2, at[1] - 26];
      if (tags.some(tag => x < tag.x + tag.w && tag.x < x + w && Math.abs(y - tag.y) < 20)) continue;
      tags.push({ node, x, y, w });
      pen.beginPath();
      pen.roundRect(x, y, w, 19, 9);
      Object.assign(pen, { fillStyle: paint(node, faded(node) ? 0.55 : 1) }).fill();
      Object.assign(pen, { fillStyle: '#10131a' }).fillText(text, x + 7, y + 10);
    }
  }

  // The label under the pointer, or else the object of the nearest point under it.
  function pick(x, y) {
    const tag = tags.find(t => x > t.x && x < t.x + t.w && y > t.y && y < t.y + 19);
    let best = tag && tag.node, nearest = tag ? 0 : Infinity;
    for (const run of runs.filter(r => nodes.has(r.id) && !nodes.get(r.id).shell)) {
      for (let i = run.start; i < run.start + run.count; i += 3) {
        const at = project([0, 1, 2].map(k => xyz[3 * i + k] * scene.unit));
        if (at && Math.hypot(at[0] - x, at[1] - y) < 8 && at[2] < nearest) [best, nearest] = [nodes.get(run.id), at[2]];
      }
    }
    return best;
  }

  // An object that no camera saw is drawn from its points.
  function sketch(canvas) {
    const node = nodes.get(+canvas.dataset.sketch), run = runs.find(r => r.id === node.id), ink = canvas.getContext('2d');
    const scale = 118 / Math.hypot(...node.size), [cos, sin] = facing({ yaw: node.yaw + 0.6 }), dots = [];
    for (let i = run ? run.start : 0; run && i < run.start + run.count; i++) {
      const [x, y, z] = minus([0, 1, 2].map(k => xyz[3 * i + k] * scene.unit), node.center), near = cos * x + sin * y;
      dots.push([0.87 * near + 0.5 * z, 84 + scale * (cos * y - sin * x), 64 - scale * (0.87 * z - 0.5 * near), i]);
    }
    const size = Math.max(1.5, 1.3 * scale * scene.voxel);
    for (const [, u, v, i] of dots.sort((a, b) => a[0] - b[0])) {
      Object.assign(ink, { fillStyle: `rgb(${rgb.subarray(3 * i, 3 * i + 3).join(' ')})` }).fillRect(u, v, size, size);
    }
  }

  return { scene, nodes, overlay, draw, pick, sketch, webgl: !!drawPoints, camera: () => camera };
}
