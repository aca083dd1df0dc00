import csv
import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import requests
from fastapi.testclient import TestClient
from image_files import generate_noise_image
from PIL import ExifTags, Image

from emt_model import UserError
from emt_model.data.caption_rows import Caption
from emt_model.data.captions import read_captions
from emt_model.data.report import ValidationReport
from emt_model.server.collect import scheduler
from emt_model.server.collect.caption_file import CaptionFile, open_caption_file
from emt_model.server.collect.collection import Collection
from emt_model.server.collect.image_catalog import ImageCatalog, compute_image_id
from emt_model.server.collect.routes import create_collect_application

IMAGE_NAMES = [f"-{index}.jpg" for index in range(12)]


@pytest.fixture
def image_directory(tmp_path):
    (directory := tmp_path / "images").mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = "private", 6
    for index, name in enumerate(IMAGE_NAMES):
        generate_noise_image(index).save(directory / name, exif=exif, comment="private")
    (directory / "notes.txt").write_text("private")
    return directory


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "captions.csv"


@pytest.fixture
def create_client(image_directory, output_path):
    def create_test_client(source=image_directory, **options):
        collection = Collection(ImageCatalog(source), CaptionFile(output_path), "cy", **options)
        client = TestClient(create_collect_application(collection, "k"))
        client.params = {"key": "k"}
        return client

    return create_test_client


def get_task(client, speaker="a"):
    return client.post("/api/task", json={"speaker": speaker}).json()["task"]


def post_caption(client, image_id, caption, speaker="a"):
    fields = {"speaker": speaker, "image_id": image_id, "caption": caption}
    return client.post("/api/captions", json=fields)


def read_output(path):
    rows = read_captions([path], report := ValidationReport())
    report.raise_on_errors()
    return [(row.image, row.lang, row.caption) for row in rows]


def test_captions_stay_text_in_a_spreadsheet_and_read_back_unchanged(create_client, output_path):
    texts = ["=1+1", "-5 gradd", "@ci", "+a", "'=b", "'tis", '"Ci", cath;=2', "NA", "007", "1.0"]
    texts += ["<b>ci</b> &amp; cath", "\u200fمی\u200cرود  e\u0301"]
    client = create_client()
    for name, text in zip(IMAGE_NAMES, texts, strict=True):
        assert post_caption(client, compute_image_id(name), text).status_code == 200
    assert read_output(output_path) == list(zip(IMAGE_NAMES, ["cy"] * 12, texts, strict=True))
    records = csv.reader(io.StringIO(output_path.read_text("utf-8-sig")))
    assert not any(cell.startswith(tuple("=+-@")) for cells in records for cell in cells)


@pytest.mark.parametrize("text", ["", " \u200b", "a" * 1001, "a\0", None], ids=range(5))
def test_invalid_caption_is_rejected(text, create_client, output_path):
    response = post_caption(create_client(), compute_image_id(IMAGE_NAMES[0]), text)
    assert response.status_code == 400 and "caption" in response.json()["error"]
    assert CaptionFile(output_path).read_rows() == []


def test_every_route_requires_the_key_and_writes_require_the_origin(create_client):
    client = create_client()
    fields = {"speaker": "a", "image_id": get_task(client)["image_id"], "caption": "ci"}
    for path in ("/", f"/images/{fields['image_id']}"):
        assert client.get(path, params={"key": "x"}).status_code == 403
    for path in ("/api/task", "/api/skip", "/api/captions"):
        assert client.post(path, json=fields, params={"key": "x"}).status_code == 403
        assert client.post(path, json=fields, headers={"Origin": "null"}).status_code == 403


@pytest.mark.parametrize("source_format", ["directory", "zip", "gztar"])
def test_only_upright_pixels_of_given_images_are_served(
    source_format, create_client, image_directory
):
    source = image_directory
    if source_format != "directory":
        source = source.parent / shutil.make_archive(str(source), source_format, source)
    client = create_client(source)
    contents = {client.get(f"/images/{compute_image_id(name)}").content for name in IMAGE_NAMES}
    assert len(contents) == len(IMAGE_NAMES)
    assert all(b"private" not in content for content in contents)
    assert Image.open(io.BytesIO(contents.pop())).size == (90, 120)
    for image_id in (compute_image_id("notes.txt"), "notes.txt", "..%2Fcaptions.csv"):
        assert client.get(f"/images/{image_id}").status_code == 404


def test_images_with_references_come_first_and_set_the_length(create_client, output_path):
    output_path.write_text("lang,caption,image,split\nen,A dog runs.,-3.jpg,train\ncy,Ci,-4,train")
    client = create_client(
        reference_captions=[Caption("-7.png", "zh", "一只 狗 和 一只 猫 在 跑。")]
    )
    tasks = {task["image_id"]: task for task in (get_task(client, "a"), get_task(client, "b"))}
    short_task, long_task = (tasks[compute_image_id(name)] for name in ("-3.jpg", "-7.jpg"))
    assert short_task["word_count"] == 3 < long_task["word_count"]
    assert long_task["example"] == {"text": "A dog runs.", "language": "en"}
    state = post_caption(client, short_task["image_id"], "Ci\nbach").json()
    assert state["progress"] == {"saved_count": 2, "target_count": 12, "own_count": 1}
    assert read_output(output_path)[1:] == [("-4", "cy", "Ci"), ("-3.jpg", "cy", "Ci bach")]


def test_concurrent_speakers_complete_every_image(create_client, output_path):
    client = create_client(captions_per_image=2)

    def caption_images(speaker):
        task = get_task(client, speaker)
        while task:
            task = post_caption(client, task["image_id"], speaker, speaker).json()["task"]

    assert len({get_task(client, speaker)["image_id"] for speaker in "abcd"}) == 4
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(caption_images, "abcd"))
    rows = read_output(output_path)
    assert len(rows) == len(set(rows))
    assert all(sum(row[0] == name for row in rows) >= 2 for name in IMAGE_NAMES)


def test_lease_is_stable_until_it_expires(monkeypatch):
    image_scheduler = scheduler.ImageScheduler(["1", "2", "3"], (), 1)
    assert [image_scheduler.assign_image(speaker) for speaker in "aab"] == ["1", "1", "2"]
    monkeypatch.setattr(scheduler, "LEASE_SECONDS", -1)
    assert [image_scheduler.assign_image(speaker) for speaker in "ac"] == ["1", "1"]


def test_second_caption_by_a_speaker_replaces_the_first(create_client, output_path):
    first_id, second_id = map(compute_image_id, IMAGE_NAMES[:2])
    post_caption(create_client(), first_id, "Ci")
    post_caption(create_client(), second_id, "Cath")
    post_caption(create_client(), first_id, "=Ci du")
    assert read_output(output_path) == [("-0.jpg", "cy", "=Ci du"), ("-1.jpg", "cy", "Cath")]


def test_unusable_image_is_reported_and_skipped(create_client, image_directory, capsys):
    (image_directory / "bad.png").write_text("text")
    client = create_client(reference_captions=[Caption("bad.png", "en", "A dog.")])
    assert get_task(client)["image_id"] in map(compute_image_id, IMAGE_NAMES)
    assert "bad.png is not an image" in capsys.readouterr().err


def test_failed_write_is_reported_and_leaves_no_partial_row(
    create_client, output_path, monkeypatch
):
    def fail_to_sync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    client, content = create_client(), output_path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail_to_sync)
    assert post_caption(client, get_task(client)["image_id"], "Ci").status_code == 503
    assert output_path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a,b\n", "columns"), (b'image,lang,caption\n1,cy,"Ci', "line 2"), (b"\xff", "UTF-8")],
)
def test_unreadable_output_is_left_unchanged(content, message, create_client, output_path):
    output_path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        create_client()
    assert output_path.read_bytes() == content


def test_output_has_one_writer(output_path):
    with open_caption_file(output_path), pytest.raises(UserError, match="Another emt collect"):
        open_caption_file(output_path).__enter__()


@contextmanager
def start_command(image_directory, output_path):
    """Yield the process, the origin and the key of `emt collect`, and kill it afterwards."""
    command = [sys.executable, "-c", "from emt_model.cli import main; main()", "collect"]
    command += [image_directory, "--lang", "cym", "-o", output_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = process.stdout.readline() + process.stdout.readline()
            origin, key = re.search(r"(http://127\.0\.0\.1:\d+)/\?key=(\S+)", output).groups()
            yield process, origin, key
        finally:
            process.kill()


def test_command_resumes_with_the_same_key_after_a_kill(image_directory, output_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    fields = {"speaker": "a", "image_id": compute_image_id(IMAGE_NAMES[0]), "caption": "Ci"}
    with start_command(image_directory, output_path) as (_, origin, key):
        requests.post(f"{origin}/api/captions?key={key}", json=fields).raise_for_status()
    with start_command(image_directory, output_path) as (process, origin, _):
        state = requests.post(f"{origin}/api/task?key={key}", json=fields).json()
        assert state["progress"] == {"saved_count": 1, "target_count": 12, "own_count": 1}
        process.send_signal(signal.SIGINT)
        assert "1 of 12 captions in cy" in process.stdout.read()
        assert process.wait() == 0
