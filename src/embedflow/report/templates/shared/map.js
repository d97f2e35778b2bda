// The journal map of the report and the app. Its data is a `JournalMap` of report/document.py.

import { counted, element, fill } from "./elements.js";
import { Labels } from "./labels.js";
import { searchBox } from "./search.js";

const NEIGHBOURS = 5;
const IN_A_CLOSE_UP = 14;
const MOST_ZOOM = 400;
const MOST_TRIED = 500;
const FEW = 60; // in view, so that each gets its name and none is covered
const PIXELS_A_LABEL = 15000;
const STAR = "m0-10 2.9 6.1 6.6.8-4.9 4.6 1.3 6.6-5.9-3.3-5.9 3.3 1.3-6.6-4.9-4.6 6.6-.8z";

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const described = ({ publisher, articles }) => `${publisher ?? "Publisher unknown"} · ${counted(articles, "article")}`;

function extentOf(points) {
  const [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
  return { x: (xs[0] + xs.at(-1)) / 2, y: (ys[0] + ys.at(-1)) / 2, width: xs.at(-1) - xs[0], height: ys.at(-1) - ys[0] };
}

// `ranked` names the journals to number, `star` is a manuscript's place, `chosen` names the
// journal to start at, and `link` gives a journal's address.
export function journalMap(data, options = {}) {
  return new JournalMap(data, options).root;
}

class JournalMap {
  constructor({ journals, groups, regions }, { ranked = [], star = null, chosen = null, link = null }) {
    Object.assign(this, { groups, regions, star, link, chosen: null, neighbours: [], emphasised: null });
    this.journals = journals.toSorted((a, b) => b.articles - a.articles);
    this.whole = extentOf(journals);
    const named = new Map(journals.map((each) => [each.journal, each]));
    this.ranks = new Map(ranked.flatMap((name, place) => (named.has(name) ? [[named.get(name), place + 1]] : [])));
    this.#build();
    this.#listen();
    new ResizeObserver(() => {
      const [isFirst, width] = [!this.width, this.frame.clientWidth];
      if (!width || width === this.width) return;
      Object.assign(this, { width, height: Math.round(Math.min(Math.max(0.62 * width, 380), 620)) });
      if (isFirst) this.#start(named.get(chosen));
      requestAnimationFrame(() => this.#draw());
    }).observe(this.frame);
  }

  #build() {
    const button = (text, label, onclick) => element("button", { type: "button", "aria-label": label, onclick }, text);
    const key = ({ name, colour }, group) => {
      const own = this.journals.filter((each) => each.group === group);
      const swatch = element("svg", { viewBox: "0 0 10 10", "aria-hidden": "true" }, element("circle", { cx: 5, cy: 5, r: 5, fill: colour }));
      const toggle = () => this.#choose(this.emphasised?.publisher === name ? null : { publisher: name, journals: own });
      return element("button", { type: "button", onclick: toggle }, swatch, `${name} (${own.length.toLocaleString("en")})`);
    };
    this.svg = element("svg", { role: "img", tabindex: 0, "aria-label": "Map of journals. Arrow keys move it, and plus and minus zoom." });
    this.tip = element("div", { class: "map-tip", hidden: true });
    this.frame = element("div", { class: "map-frame" }, this.svg, this.tip);
    this.details = element("div", { class: "map-details", "aria-live": "polite", tabindex: -1 });
    const tools = [
      searchBox(this.journals, (found) => this.#choose(found), { label: "Find on the map", withPublishers: true }),
      button("+", "Zoom in", () => this.#zoom(2)),
      button("−", "Zoom out", () => this.#zoom(1 / 2)),
      button("All", "Show all journals", () => this.#show(this.whole)),
    ];
    const legend = element("div", { class: "map-legend" }, this.groups.map(key));
    this.root = element("div", { class: "journal-map" }, element("div", { class: "map-tools" }, tools), this.frame, this.details, legend);
  }

  #start(chosen) {
    if (chosen) return this.#choose(chosen);
    const centre = this.star ?? this.ranks.keys().next().value;
    if (!centre) return this.#show(this.whole);
    const reach = Math.max(this.whole.width, this.whole.height) / 5;
    const near = [...this.ranks.keys()].slice(0, NEIGHBOURS).filter((each) => apart(each, centre) < reach);
    this.#show(extentOf([centre, ...near, ...this.#nearest(centre, IN_A_CLOSE_UP)]));
  }

  #nearest(point, number) {
    return this.journals.filter((each) => each !== point).sort((a, b) => apart(a, point) - apart(b, point)).slice(0, number);
  }

  // A journal, a publisher with its `journals`, or null.
  #choose(found, { moves = true } = {}) {
    this.emphasised = found?.journals ? found : null;
    this.chosen = found?.journal ? found : null;
    const near = this.chosen ? this.#nearest(found, IN_A_CLOSE_UP) : [];
    this.neighbours = near.slice(0, NEIGHBOURS);
    fill(this.details, found && this.#detailsOf(found));
    if (!found || !moves) return this.#draw();
    const span = this.chosen && 2 * apart(found, near.at(-1));
    this.#show(this.chosen ? { ...found, width: span, height: span } : this.whole);
  }

  #detailsOf(found) {
    const go = (each) => {
      this.#choose(each);
      this.details.focus({ preventScroll: true });
    };
    const buttons = (journals) => journals.map((each) => element("button", { type: "button", onclick: () => go(each) }, each.journal));
    if (found.journals) {
      const heading = [element("strong", {}, found.publisher), ` ${counted(found.journals.length, "journal")} on the map`];
      return [element("p", {}, heading), element("p", {}, "The largest: ", buttons(found.journals.slice(0, NEIGHBOURS)))];
    }
    const name = this.link ? element("a", { href: this.link(found.journal) }, found.journal) : found.journal;
    return [element("p", {}, element("strong", {}, name), ` ${described(found)}`), element("p", {}, "Neighbours: ", buttons(this.neighbours))];
  }

  #scaleFor({ width, height }) {
    return Math.min((this.width - 50) / (width || 1e-6), (this.height - 50) / (height || 1e-6));
  }

  get #scale() {
    return this.view.zoom * this.#scaleFor(this.whole);
  }

  #show(extent) {
    this.#look(extent.x, extent.y, this.#scaleFor(extent) / this.#scaleFor(this.whole));
  }

  #look(x, y, zoom) {
    const within = (value, middle, span) => Math.min(Math.max(value, middle - span / 2), middle + span / 2);
    const { whole } = this;
    this.view = { x: within(x, whole.x, whole.width), y: within(y, whole.y, whole.height), zoom: Math.min(Math.max(zoom, 1), MOST_ZOOM) };
    this.pending ??= requestAnimationFrame(() => this.#draw());
  }

  #pan(right, down) {
    this.#look(this.view.x - right / this.#scale, this.view.y + down / this.#scale, this.view.zoom);
  }

  // The point stays where it is: by default the chosen journal, or else the middle.
  #zoom(factor, point = this.chosen && this.#isInView(this.chosen) ? this.chosen : this.view) {
    const { x, y, zoom } = this.view;
    const kept = zoom / Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
    this.#look(point.x + (x - point.x) * kept, point.y + (y - point.y) * kept, zoom / kept);
  }

  #pixels({ x, y }) {
    const scale = this.#scale;
    return [this.width / 2 + scale * (x - this.view.x), this.height / 2 - scale * (y - this.view.y)];
  }

  #pointAt({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    const [right, down] = [clientX - left - this.width / 2, clientY - top - this.height / 2];
    return { x: this.view.x + right / this.#scale, y: this.view.y - down / this.#scale };
  }

  #isInView(point) {
    const [x, y] = this.#pixels(point);
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  #journalAt(event) {
    const point = this.#pointAt(event);
    const nearest = this.journals.reduce((best, each) => (apart(each, point) < apart(best, point) ? each : best));
    return apart(nearest, point) * this.#scale < 18 ? nearest : null;
  }

  #listen() {
    const pointers = new Map();
    let dragged = 0;
    const spread = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    const release = (event) => pointers.delete(event.pointerId);
    const listeners = {
      pointerdown: (event) => {
        pointers.set(event.pointerId, event);
        this.svg.setPointerCapture(event.pointerId);
        dragged = 0;
      },
      pointermove: (event) => {
        const before = pointers.get(event.pointerId);
        this.#hover(before ? null : this.#journalAt(event));
        if (!before) return;
        const other = [...pointers.values()].find((each) => each !== before);
        pointers.set(event.pointerId, event);
        dragged += spread(event, before);
        if (event.pointerType === "touch" && !other && dragged < 30) return; // it may yet be a scroll
        this.#pan((event.clientX - before.clientX) / pointers.size, (event.clientY - before.clientY) / pointers.size);
        if (other) this.#zoom(spread(event, other) / spread(before, other), this.view);
      },
      pointerup: release,
      pointercancel: release,
      pointerleave: () => this.#hover(null),
      // One finger scrolls the page, and two move the map.
      touchmove: (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(),
      click: (event) => dragged < 6 && this.#choose(this.#journalAt(event), { moves: false }),
      dblclick: (event) => this.#zoom(2, this.#pointAt(event)),
      wheel: (event) => {
        // A plain scroll moves the page on. A pinch on a touchpad arrives with ctrlKey.
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.#zoom(Math.exp(-Math.min(Math.max(event.deltaY, -40), 40) / 100), this.#pointAt(event));
      },
      keydown: (event) => {
        const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
        const factor = { "+": 2, "=": 2, "-": 1 / 2 }[event.key];
        if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
        event.preventDefault();
        if (step) this.#pan(...step);
        else this.#zoom(factor);
      },
    };
    for (const [type, listener] of Object.entries(listeners)) this.svg.addEventListener(type, listener, { passive: false });
  }

  #hover(journal) {
    this.tip.hidden = !journal;
    if (!journal) return;
    fill(this.tip, element("strong", {}, journal.journal), described(journal));
    const [x, y] = this.#pixels(journal);
    const { offsetWidth, offsetHeight } = this.tip;
    this.tip.style.left = `${Math.min(Math.max(x - offsetWidth / 2, 0), this.width - offsetWidth)}px`;
    this.tip.style.top = `${y > offsetHeight + 12 ? y - offsetHeight - 12 : y + 12}px`;
  }

  #draw() {
    this.pending = null;
    const visible = this.journals.filter((each) => this.#isInView(each));
    const smallest = Math.min(Math.max(Math.sqrt((this.width * this.height) / (visible.length || 1)) / 11, 1.2), 4);
    const radius = ({ articles }) => smallest * (1 + 2 * Math.sqrt(articles / this.journals[0].articles));
    const dots = (journals, attributes, wider = 0) => {
      const outline = (journal) => {
        const [[x, y], r] = [this.#pixels(journal), +(radius(journal) + wider).toFixed(1)];
        return `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
      };
      return journals.length > 0 && element("path", { d: journals.map(outline).join(""), ...attributes });
    };
    const stressed = new Set(this.emphasised?.journals ?? (this.ranks.size ? this.ranks.keys() : visible));
    const coloured = (journals, kind) =>
      this.groups.map(({ colour }, group) => dots(journals.filter((each) => each.group === group), { fill: colour, class: kind })).reverse();
    const front = visible.filter((each) => stressed.has(each));
    const { labels, named } = this.#labels(visible, front, radius);
    const hasStar = this.star && this.#isInView(this.star);
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
    fill(
      this.svg,
      coloured(visible.filter((each) => !stressed.has(each)), "dots faded"),
      labels.leaders,
      coloured(front, this.ranks.size || this.emphasised ? "dots stressed" : "dots"),
      dots(named, { class: "named" }),
      this.chosen && dots([this.chosen], { class: "chosen" }, 3),
      hasStar && element("path", { class: "manuscript", d: `M${this.#pixels(this.star).join(" ")}${STAR}` }),
      labels.texts,
    );
  }

  // In order of importance: the chosen and the ranked, neighbours, regions, and then by size.
  #labels(visible, front, radius) {
    const labels = new Labels(this.width, this.height, getComputedStyle(this.svg).fontFamily, visible.map((each) => this.#pixels(each)));
    const isCrowded = visible.length > FEW;
    const longest = Math.min(Math.round(this.width / 13), 48);
    const cut = (name, most = longest) => (name.length > most ? `${name.slice(0, most - 1).trimEnd()}…` : name);
    const first = [...new Set([this.chosen, ...this.ranks.keys(), ...this.neighbours])].filter((each) => each && this.#isInView(each));
    for (const each of first) labels.keepFree(...this.#pixels(each), radius(each));
    if (this.star) labels.keepFree(...this.#pixels(this.star), 9);

    for (const each of first) {
      const [at, rank] = [this.#pixels(each), this.ranks.get(each)];
      const how = { kind: each === this.chosen ? "chosen" : "first", distances: [6, 18, 34, 52, 75, 100].map((gap) => gap + radius(each)) };
      const names = [each === this.chosen ? 2 * longest - 8 : longest, 20].map((most) => cut(each.journal, most));
      (rank ? [...names.map((name) => `${rank}. ${name}`), String(rank)] : names).some((text) => labels.add(text, ...at, how));
    }
    for (const each of isCrowded ? [] : visible) labels.keepFree(...this.#pixels(each), radius(each));
    const isOverview = this.view.zoom < 1.5 && !this.emphasised;
    for (const region of isOverview ? this.regions : []) {
      labels.add(cut(region.text), ...this.#pixels(region), { kind: "region", distances: [0], margin: 8 });
    }
    const room = ((this.width * this.height) / PIXELS_A_LABEL) * Math.min(Math.sqrt(this.view.zoom), 2);
    const others = (this.emphasised ? front : visible).filter((each) => !first.includes(each));
    const named = [...first];
    const how = { margin: isCrowded ? 9 : 2, mostHidden: this.emphasised ? Infinity : Math.max(visible.length / 150, 3) };
    for (const each of others.slice(0, MOST_TRIED)) {
      if ((isCrowded || this.ranks.size) && labels.texts.length >= room) break;
      const gaps = isCrowded ? [4] : [4, 16];
      if (labels.add(cut(each.journal), ...this.#pixels(each), { ...how, distances: gaps.map((gap) => gap + radius(each)) })) named.push(each);
    }
    return { labels, named };
  }
}
