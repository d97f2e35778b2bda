// Names on the map, placed one after another wherever there is still room.

import { element } from "./elements.js";

const LINE = 14;
const CELL = 8;
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [0.7, -0.7], [-0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]];
const ruler = document.createElement("canvas").getContext("2d");

export class Labels {
  // `dots` are the places of all the journals in view.
  constructor(width, height, font, dots) {
    Object.assign(this, { width, height, font, taken: [], texts: [], leaders: [] });
    this.columns = Math.floor(width / CELL) + 1;
    this.crowd = new Uint32Array(this.columns * (Math.floor(height / CELL) + 1));
    for (const [x, y] of dots) this.crowd[Math.floor(y / CELL) * this.columns + Math.floor(x / CELL)]++;
  }

  keepFree(x, y, reach) {
    this.taken.push([x - reach, y - reach, x + reach, y + reach]);
  }

  // At the least of the `distances` that has room, on the side that hides fewest dots. Gives
  // whether there was room.
  add(text, x, y, { kind = "", distances, margin = 1, mostHidden = Infinity }) {
    ruler.font = `${kind ? "600 " : ""}12px ${this.font}`;
    const [across, up] = [ruler.measureText(text).width / 2, LINE / 2];
    for (const distance of distances) {
      const places = SIDES.map(([right, down]) => {
        const end = [x + right * distance, y + down * distance];
        const wanted = end[0] + Math.sign(right * distance) * across;
        // Above or below its point, a name may slide inwards from the edge.
        const middleX = right ? wanted : Math.min(Math.max(wanted, across + 3), this.width - across - 3);
        const middleY = end[1] + Math.sign(down * distance) * up;
        return { end, middleX, middleY, box: [middleX - across, middleY - up, middleX + across, middleY + up] };
      });
      const free = places.filter(({ box }) => this.#isFree(box, margin)).map((place) => ({ ...place, hidden: this.#dotsIn(place.box) }));
      const [best] = free.filter(({ hidden }) => hidden <= mostHidden).sort((a, b) => a.hidden - b.hidden);
      if (!best) continue;
      this.taken.push(best.box);
      this.texts.push(element("text", { x: best.middleX.toFixed(1), y: best.middleY.toFixed(1), class: kind }, text));
      if (distance > distances[0]) this.leaders.push(element("line", { x1: x, y1: y, x2: best.end[0], y2: best.end[1] }));
      return true;
    }
    return false;
  }

  #dotsIn(box) {
    const [left, top, right, bottom] = box.map((edge) => Math.round(edge / CELL));
    let dots = 0;
    for (let row = top; row < bottom; row++) for (let column = left; column < right; column++) dots += this.crowd[row * this.columns + column];
    return dots;
  }

  #isFree([left, top, right, bottom], margin) {
    if (left < 2 || top < 2 || right > this.width - 2 || bottom > this.height - 2) return false;
    return this.taken.every((other) =>
      left - margin > other[2] || right + margin < other[0] || top - margin > other[3] || bottom + margin < other[1]);
  }
}
