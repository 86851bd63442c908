// Draws a stretch of the recording, with its cuts.

const COLOURS = { model: "#a9c8ee", answer: "#9fdcbd", unplaced: "#d3d6dc" };
const [INK, DOUBT, PLAYHEAD] = ["#3c4656", "#e08a00", "#c9342b"];
const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 1800];
const TICK_PIXELS = 80;
const levels = Uint8Array.from(atob(session.levels), (letter) => letter.charCodeAt(0));

function drawWave(canvas, [from, to], cuts, chosen, playhead) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const x = (time) => ((time - from) / (to - from)) * width;
  const fill = (colour, ...box) => Object.assign(pen, { fillStyle: colour }).fillRect(...box);
  const shown = cuts.filter((cut) => cut.end > from && cut.start < to);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";

  for (const cut of shown) fill(COLOURS[cut.role], x(cut.start), 0, Math.max(x(cut.end) - x(cut.start), 1), height);
  const slice = (column) => Math.floor((from + ((to - from) * column) / width) * session.levels_a_second);
  for (let column = 0; column < width; column++) {
    const tall = (Math.max(0, ...levels.subarray(slice(column), slice(column + 1) + 1)) / 255) * (height - 30);
    fill(INK, column, (height - tall) / 2, 1, tall);
  }
  const step = TICKS.find((seconds) => x(from + seconds) > TICK_PIXELS) ?? TICKS.at(-1);
  for (let time = Math.ceil(from / step) * step; time < to; time += step) pen.fillText(`╵${clock(time)}`, x(time) - 3, height - 3);
  for (const cut of shown) {
    const [left, wide] = [x(cut.start), x(cut.end) - x(cut.start)];
    const name = cut.role === "model" ? `model: ${cut.target}` : cut.role;
    if (pen.measureText(name).width + 8 < wide && height > 100) Object.assign(pen, { fillStyle: INK }).fillText(name, left + 5, 16);
    if (cut.doubt) fill(DOUBT, left, 0, Math.max(wide, 3), 4);
    if (cut === chosen) for (const edge of [left, left + wide]) fill("#18202c", edge - 1, 0, 2, height);
  }
  if (playhead !== null) fill(PLAYHEAD, x(playhead), 0, 1.5, height);
}
