// Live charts with tooltips, a sign on whatever scrolls sideways, and anchors that show their code.
(() => {
  const REACH = 30; // pixels from a mark within which a finger or pointer means it
  const LEAST_SCALE = 10 / 11; // labels are set in 11 px, and stay legible down to 10
  const SCROLLERS =
    ".pggirl-chart, .pggirl-scroll, .pst-scrollable-table-container, pre, div.math mjx-container";
  const tooltip = Object.assign(document.createElement("dl"), { id: "pggirl-tooltip", hidden: true });

  // Swap the still image for its live chart. If that fails, the image stays.
  async function draw(holder) {
    const still = holder.querySelector("img");
    const spec = holder.querySelector("script");
    await still.decode();
    holder.style.setProperty("--least-width", `${Math.ceil(still.naturalWidth * LEAST_SCALE)}px`);
    if (!spec) return;
    const live = document.createElement("div");
    const options = { renderer: "svg", actions: false, tooltip: () => {} };
    const { view } = await window.vegaEmbed(live, JSON.parse(spec.textContent), options);
    // A chart with a control keeps its still image, which prints at the paper's value.
    const controls = live.querySelector(".vega-bindings");
    if (controls) still.after(live);
    else still.replaceWith(live);
    controls?.parentElement.prepend(controls);
    const svg = live.querySelector("svg");
    svg.style.minWidth = `${Math.ceil(svg.width.baseVal.value * LEAST_SCALE)}px`;
    const explain = (event) => {
      const toChart = svg.querySelector(":scope > g").getScreenCTM().inverse();
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(toChart);
      showTooltip(factsAt(marksIn(view.scenegraph().root, 0, 0), point), event);
    };
    svg.addEventListener("mousemove", explain);
    svg.addEventListener("click", explain);
    // Not mouseleave, which may follow a tap as the browser returns to its resting cursor.
    svg.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && showTooltip(null));
    holder.classList.add("drawn");
  }

  // Each mark that has a tooltip, with its box in the whole chart. A line has one for each point.
  function* marksIn(mark, left, top) {
    for (const item of mark.items) {
      const [x, y] = [left + (item.x ?? 0), top + (item.y ?? 0)];
      if (item.tooltip && item.defined !== false) {
        yield { item, x, y, width: item.width ?? 0, height: item.height ?? 0 };
      }
      for (const child of item.items ?? []) yield* marksIn(child, x, y);
    }
  }

  // Vega's own tooltips need a direct hit, and give a whole line the values of its first point.
  function factsAt(marks, point) {
    const gap = (at, start, size) => Math.max(start - at, 0, at - start - size);
    let [nearest, least] = [null, REACH];
    for (const mark of marks) {
      const distance = Math.hypot(gap(point.x, mark.x, mark.width), gap(point.y, mark.y, mark.height));
      if (distance < least) [nearest, least] = [mark, distance];
    }
    return nearest?.item.datum.cells ? cellAt(nearest, point) : nearest?.item.tooltip;
  }

  // A heatmap is one raster, which carries its table of people by rounds.
  function cellAt(mark, point) {
    const { index, columns, data } = (mark.item.table ??= JSON.parse(mark.item.datum.cells));
    const place = (share, { length }) => Math.max(0, Math.min(length - 1, Math.floor(share * length)));
    const row = place((point.y - mark.y) / mark.height, index);
    const column = place((point.x - mark.x) / mark.width, columns);
    const value = data[row][column]?.toFixed(3) ?? "not played";
    return { Person: index[row], Round: columns[column], [mark.item.datum.channel]: value };
  }

  function showTooltip(facts, event) {
    tooltip.hidden = !facts;
    if (!facts) return;
    const text = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    tooltip.replaceChildren(
      ...Object.entries(facts).flatMap(([name, value]) => [text("dt", name), text("dd", value)]),
    );
    // Above the finger, and inside the screen.
    const room = document.documentElement.clientWidth - tooltip.offsetWidth;
    tooltip.style.left = `${Math.max(0, Math.min(room, event.clientX - tooltip.offsetWidth / 2))}px`;
    tooltip.style.top = `${Math.max(0, event.clientY - tooltip.offsetHeight - 16)}px`;
  }

  function markOverflow(box) {
    const unseen = box.scrollWidth - box.clientWidth;
    box.classList.toggle("pggirl-wide", unseen > 2);
    box.classList.toggle("pggirl-more", unseen - box.scrollLeft > 2);
  }

  // Bring a verdict or a finding into view with as much of its cell's code as fits above it.
  function land() {
    const card = document.querySelector(".cell .pggirl-claim:target");
    if (!card) return;
    const cell = card.closest(".cell");
    cell.querySelector("details.above-input")?.setAttribute("open", "");
    cell.querySelectorAll("pre").forEach(markOverflow);
    const header = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) || 0;
    const above = card.getBoundingClientRect().top - cell.getBoundingClientRect().top;
    const room = innerHeight - header - card.offsetHeight - 24;
    card.style.scrollMarginTop = `${Math.max(0, Math.min(above, room))}px`;
    card.scrollIntoView({ behavior: "instant" });
  }

  addEventListener("hashchange", land);
  addEventListener("scroll", () => showTooltip(null), true);
  addEventListener("touchstart", () => showTooltip(null));
  addEventListener("load", async () => {
    document.body.append(tooltip);
    // Sphinx takes every page that can search for the search page, and highlights nothing there.
    if (typeof SphinxHighlight !== "undefined" && !document.getElementById("search-results")) {
      SphinxHighlight.highlightSearchWords();
    }
    await Promise.allSettled([window.MathJax?.startup?.promise]);
    const charts = [...document.querySelectorAll(".pggirl-chart")].map(draw);
    Promise.allSettled(charts).then(() => {
      for (const box of document.querySelectorAll(`article :is(${SCROLLERS})`)) {
        markOverflow(box);
        box.addEventListener("scroll", () => markOverflow(box));
        new ResizeObserver(() => requestAnimationFrame(() => markOverflow(box))).observe(box);
      }
      // After Back or Reload, the browser restores the reader's own place.
      if (performance.getEntriesByType("navigation")[0].type === "navigate") land();
      document.body.classList.add("pggirl-ready");
    });
    await Promise.all(charts); // so that a failure shows in the console
  });
})();
