from pathlib import Path

from mmtex.atomic import replacing


def test_two_ranks_may_write_one_result_at_once(monkeypatch):
    monkeypatch.setenv("RANK", "0")
    with replacing(Path("out/a.txt")) as first:
        first.write_text("whole")
        monkeypatch.setenv("RANK", "1")
        with replacing(Path("out/a.txt")) as second:
            second.write_text("whole")
    assert [file.read_text() for file in Path("out").iterdir()] == ["whole"]
