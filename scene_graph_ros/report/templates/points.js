// Draws the room's points with WebGL. Returns null where the browser has none.
function pointRenderer(canvas, xyz, rgb, unit) {
  const gl = canvas.getContext('webgl', { antialias: true, preserveDrawingBuffer: true });
  if (!gl) return null;
  const program = gl.createProgram();
  const sources = [
    [gl.VERTEX_SHADER, `
      attribute vec3 position, color;
      uniform mat3 axes; uniform vec3 eye; uniform vec2 focal; uniform vec4 tint;
      uniform float unit, size, roof, light;
      varying vec3 shade;
      void main() {
        vec3 world = position * unit, p = (world - eye) * axes;
        gl_Position = world.z > roof ? vec4(2, 2, 2, 1) : vec4(p.xy * focal, p.z - 0.1, p.z);
        gl_PointSize = clamp(size / p.z, 1.0, 40.0);
        shade = light * mix(pow(color, vec3(0.85)), tint.rgb * (0.55 + 0.6 * color.g), tint.a);
      }`],
    [gl.FRAGMENT_SHADER, `
      precision mediump float;
      varying vec3 shade;
      void main() {
        if (length(gl_PointCoord - 0.5) > 0.55) discard;
        gl_FragColor = vec4(shade, 1);
      }`],
  ];
  for (const [type, source] of sources) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  for (const [name, data, type] of [['position', xyz, gl.SHORT], ['color', rgb, gl.UNSIGNED_BYTE]]) {
    const location = gl.getAttribLocation(program, name);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, 3, type, name === 'color', 0, 0);
  }
  gl.enable(gl.DEPTH_TEST);
  const names = ['axes', 'eye', 'focal', 'tint', 'unit', 'size', 'roof', 'light'];
  const at = Object.fromEntries(names.map(name => [name, gl.getUniformLocation(program, name)]));

  return (camera, voxel, runs) => {
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const focal = camera.focal * devicePixelRatio;
    gl.uniformMatrix3fv(at.axes, false, camera.axes.flat());
    gl.uniform3fv(at.eye, camera.eye);
    gl.uniform2f(at.focal, 2 * focal / canvas.width, 2 * focal / canvas.height);
    gl.uniform1f(at.unit, unit);
    for (const run of runs) {
      gl.uniform1f(at.size, 1.5 * voxel * run.sparse * focal);
      gl.uniform4fv(at.tint, run.tint);
      gl.uniform1f(at.roof, run.roof);
      gl.uniform1f(at.light, run.light);
      gl.drawArrays(gl.POINTS, run.start, run.count);
    }
  };
}
