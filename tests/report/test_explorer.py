import base64
import json

import numpy as np
import pytest
from helpers import distinct_people, encoded
from markupsafe import Markup

from facepca import Eigenfaces, InputError
from facepca.photos import samples
from facepca.report import Explorer, blocks, live


@pytest.fixture(scope="module")
def explorer(split_a):
    return Explorer(split_a)


def test_a_move_refits_nothing(explorer, monkeypatch):
    monkeypatch.setattr(Eigenfaces, "fit", None)
    assert "error 0.0" in explorer.rebuild(1, 159) and "error 0.0" not in explorer.rebuild(1, 20)
    assert explorer.walk(1, 2.0).assets[2].uri != explorer.walk(1, -2.0).assets[2].uri
    near, far = (explorer.morph("s1", "s2", share).assets[1].uri for share in (0.2, 0.8))
    assert near != far
    assert sum("Right" in explorer.nearest(n, "mahalanobis", 50) for n in range(1, 81)) == 71
    assert "100.0% of the true claims are refused, and 0.0% of" in explorer.threshold(0.0)


def test_k_follows_the_rule():
    split = distinct_people(3, 2).split()
    assert Explorer(split).model.n_components_ == 2
    with pytest.raises(InputError, match="above the rank"):
        Explorer(split, 3)


def test_a_test_image_with_no_gallery_image_is_not_called_wrong():
    split = distinct_people().split(gallery="7-10 except subject=s1")
    view = Explorer(split).nearest(1, "euclidean", 3)
    assert "The gallery has no image of s1" in view and "Wrong" not in view


@pytest.mark.slow
def test_a_photograph_is_shown_or_refused_under_its_name(explorer):
    for content, text, pictures in [
        (encoded(samples.portraits()["Grace Hopper"], "jpeg"), "its projection", 7),
        (b"no", "cannot be used", 0),
        (None, "too large to send", 0),
    ]:
        view = explorer.photograph(live.Upload("<me>.jpg", content))
        assert text in view and "&lt;me&gt;.jpg" in view and view.count("<img") == pictures


def test_an_upload_arrives_whole_and_leaves_the_widget_state():
    control, content = live.upload("Photograph"), np.random.default_rng(0).bytes(1000)
    box = control.children[1]
    box.value = json.dumps({"name": "é.png", "content": base64.b64encode(content).decode()})
    assert control.value == ("é.png", content) and box.value == ""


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
