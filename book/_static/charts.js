// Swap each still image for its live chart, which has tooltips. If that fails, the image stays.
document.addEventListener("DOMContentLoaded", () => {
  for (const holder of document.querySelectorAll(".pggirl-chart")) {
    const spec = JSON.parse(holder.querySelector("script").textContent);
    const still = holder.querySelector("img");
    const live = document.createElement("div");
    window.vegaEmbed(live, spec, { renderer: "svg", actions: false }).then(() => {
      still.replaceWith(live);
      holder.classList.add("drawn");
    });
  }
});
