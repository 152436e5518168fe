import base64
import json

import numpy as np
import pytest
from helpers import noise, pgm
from markupsafe import Markup
from PIL import ImageColor
from seeing import pictures as pictures_in

from facepca.report import blocks, live, pictures


def send(control, name, content):
    text = None if content is None else base64.b64encode(content).decode()
    control.children[1].value = json.dumps({"name": name, "content": text})
    return control.value


def test_an_upload_arrives_whole_and_leaves_the_widget_state():
    control = live.upload("Photograph")
    for image in (noise(30, 20), noise(20, 30)):
        photo = send(control, "é.pgm", pgm(image))
        assert photo.name == "é.pgm" and np.array_equal(photo.image, image)
        assert control.children[1].value == ""
    assert "too large to send" in send(control, "a.heic", None).problem
    assert send(control, "a.jpg", b"no").image is None


@pytest.mark.parametrize(
    ("threshold", "errors"), [(2.99, [True, False]), (3.0, [False, False]), (3.01, [False, True])]
)
def test_a_claim_at_the_threshold_is_drawn_as_accepted(threshold, errors):
    chart = live.claims(np.array([1.0, 3.0]), np.array([3.01, 7.0]), threshold, 7.0)
    both = (np.asarray(picture.convert("RGB")) for _, picture in pictures_in(chart))
    assert [(rgb == ImageColor.getrgb(pictures.ORANGE)).all(axis=2).any() for rgb in both] == errors


def test_a_view_that_fails_replaces_the_last_picture(monkeypatch):
    outputs, panels = [], []
    for module in (live, blocks):
        monkeypatch.setattr(module, "display", lambda bundle, raw: outputs.append(bundle))
    box = live.ipywidgets.VBox
    monkeypatch.setattr(live.ipywidgets, "VBox", lambda parts: panels.append(parts) or box(parts))
    control = live.slider("N", 0, 4, 2)
    live.view(lambda n: Markup("<b>is {}</b>").format(8 // n), n=control)
    screen = panels[0][-1]

    assert "is 4" in outputs[1]["text/html"] and "A still. N: 2." in outputs[1]["text/html"]
    control.value = 4
    assert "is 2" in screen.value
    control.value = 0
    assert "ZeroDivisionError" in screen.value and "is 2" not in screen.value
