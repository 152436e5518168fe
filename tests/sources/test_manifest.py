import numpy as np
import pytest
from helpers import noise, write

from facepca import InputError, load_faces

IMAGES = noise(2, 6, 5)


def load(folder, text):
    write(folder, {"a/x.pgm": IMAGES[0], "b/y z.pgm": IMAGES[1], "list.csv": text})
    return load_faces(folder / "list.csv")


@pytest.mark.parametrize(
    "text",
    [
        "path,subject\na/x.pgm,007\nb/y z.pgm,Zoë",
        "\ufeffPath;SUBJECT\r\na\\x.pgm;007\r\n.\\b\\y z.pgm;Zoë\r\n",
        "subject\tpath\tnote\n007\ta/x.pgm\t1,2;3\nZoë\tb/y z.pgm\t\n",
        "Faces, spring term\n\n path , subject ,\n\na/x.pgm, 007,\n,,\n b/y z.pgm ,Zoë,\n\n",
        'sep=;\n"path";"subject"\n"a/x.pgm";"007"\n"b/y z.pgm";"Zoë"\n',
        "a/x.pgm;007\nb/y z.pgm;Zoë\n",
        "path,subject\ra/x.pgm,007\rb/y z.pgm,Zoe\u0308\r",
    ],
)
def test_as_people_save_it(tmp_path, text):
    faces = load(tmp_path, text)
    assert (faces.people, faces.names.tolist()) == (["007", "Zoë"], ["a/x.pgm", "b/y z.pgm"])
    np.testing.assert_array_equal(faces.images, IMAGES)


def test_spaces_that_look_alike_are_one_label(tmp_path):
    assert load(tmp_path, "path,subject\na/x.pgm,A\xa0L\nb/y z.pgm,A  L").people == ["A L"]


def test_further_columns_are_labels(tmp_path):
    faces = load(tmp_path, "file,person,image number,Sex,Hair colour\na/x.pgm,a,4,f,red")
    labels = {kind: list(values) for kind, values in faces.conditions.items()}
    assert faces.numbers.tolist() == [4] and labels == {"sex": ["f"], "hair_colour": ["red"]}


def test_numbers_views_and_conditions(tmp_path):
    faces = load(
        tmp_path, "path,subject,number,view,expression\na/x.pgm,a,9,left,sad\nb/y z.pgm,a,4.0,,glad"
    )
    assert (faces.numbers.tolist(), list(faces.views)) == ([4, 9], [None, "left"])
    assert list(faces.conditions["expression"]) == ["glad", "sad"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,subject\na/x.pgm,a\nc.pgm,b", "line 3: there is no file c.pgm"),
        ("path,subject\na/x.pgm,", "line 2: the subject is empty"),
        ("path,subject\na/x.pgm,a\n./a/x.pgm,b", "repeats the image of line 2"),
        ("path,subject,number\na/x.pgm,a,1\nb/y z.pgm,a,01", "repeats the subject and number"),
        ("path,subject,number\na/x.pgm,a,one", "not a whole number"),
        ("path,subject\na/x.pgm,Lovelace, Ada", "3 values for 2 columns"),
        ("path,subject,subject\na/x.pgm,a,b", "more than one column"),
        ("path,subject,left_eye_x,left_eye_y\na/x.pgm,a,1,2", "Alignment needs"),
        ('path,subject\na/x.pgm,"a\nb/y z.pgm,b\n', "quote"),
        ("path,subject\na/x.pgm,Ada\nb/y z.pgm,ada", "'Ada' for a/x.pgm but 'ada'"),
        ("path,subject,view\na/x.pgm,a,left\nb/y z.pgm,b,Left.", "The view is 'left'"),
        ("path,subject\n", "lists no images"),
        ("filename,person_id,label\na/x.pgm,7,sad", "no header with the columns"),
        ("one,two\n1,2", "no header"),
        ("path,subject\na/x.pgm,Zoë".encode("cp1252"), "not UTF-8"),
        ("path,subject\na/x.pgm,a".encode("utf-16"), "not UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
