import base64
import io
import json
import re

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert
from matplotlib import colormaps, image

from pggirl import Panel
from pggirl.charts import figures, heatmaps, images, theme
from pggirl.charts.artist import Artist
from pggirl.replication.layout import PIECES

HOSTILE = "</script><script>alert(1)</script>"
INTERPOLATION = 6 / 255
ROUNDING = 0.00051


def test_an_id_stays_text():
    frame = pd.DataFrame({"participant": HOSTILE, "round": [1, 2], "own": 0.5, "others": 0.5})
    spec = theme.specification(heatmaps.trajectories({HOSTILE: Panel(frame)}))
    html = str(PIECES.figure({"anchor": "f", "title": HOSTILE}, HOSTILE, "", None, spec))
    assert html.count("<script") == html.count("</script>") == 1
    assert json.loads(re.search(r'json">(.*)</script>', html)[1]) == spec


@pytest.mark.parametrize("title", ["Mine", alt.Title("Mine")])
def test_a_stamp_goes_above_a_charts_own_title(title):
    chart = alt.Chart(pd.DataFrame({"x": [1]}), title=title).mark_point()
    stamped = theme.specification(chart, "Simulated")
    assert stamped["title"] == {"text": "Simulated", "subtitle": "Mine"}


def test_the_artist_draws_what_we_would_and_may_die(monkeypatch):
    spec = theme.specification(
        heatmaps.trajectories({"all": Panel.from_arrays([[1, 0]], [[0, 0]])})
    )
    expected, artist = images.files(spec), Artist()
    monkeypatch.setattr(images, "files", lambda spec: "drawn here")
    drawn = artist.files(spec)
    assert drawn.keys() == expected.keys()
    assert drawn["png"] == expected["png"]
    artist._process.kill()
    artist._process.wait()
    assert artist.files(spec) == "drawn here"


def test_the_raster_has_the_most_generous_on_top_in_viridis():
    panel = Panel.from_arrays([[1, 0.47], [0]], [[0, 0], [0]])
    spec = theme.specification(heatmaps.trajectories({"all": panel}, ["own"]))
    encoded = re.search(r"base64,([^\"]+)", json.dumps(spec))[1]
    pixels = image.imread(io.BytesIO(base64.b64decode(encoded)))
    corners = pixels[[0, 0, -1], [0, -1, 0]]
    np.testing.assert_allclose(corners, colormaps["viridis"]([1.0, 0.47, 0.0]), atol=INTERPOLATION)
    assert pixels[-1, -1, 3] == 0, "a round that was not played is transparent"


def tiles_of(panel):
    spec = theme.specification(heatmaps.trajectories({"all": panel}, ["own"]))
    return pd.DataFrame(*spec["datasets"].values())


def test_rows_too_thin_to_see_are_averaged_in_the_tooltip_too():
    own = np.linspace(0, 1, 2 * heatmaps.MAX_ROWS)[:, None] * [1, 0.5]
    (cells,) = map(json.loads, tiles_of(Panel.from_arrays(own, own))["cells"])
    assert set(cells["index"]) == {"mean of 2"}
    np.testing.assert_allclose(cells["data"], ((own[::2] + own[1::2]) / 2)[::-1], atol=ROUNDING)


def panel_tops(node):
    if node.get("role") == "scope" and "cell" in node.get("name", ""):
        return [item["y"] for item in node["items"]]
    return [top for child in node.get("items", []) for top in panel_tops(child)]


def test_panels_line_up_with_their_axis_whatever_the_length_of_their_titles():
    frame = pd.DataFrame({"round": [1, 2], "own": [0, 1]})
    titles = ["a", "b\nb", "c\nc\nc", "d"]
    spec = theme.specification(figures.paths(dict.fromkeys(titles, frame), columns=2))
    tops = panel_tops(vl_convert.vegalite_to_scenegraph(spec, allowed_base_urls=[])["scenegraph"])
    assert len(tops) == 4
    assert len(set(tops)) == 2
