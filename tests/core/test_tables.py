import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guise.core.domain.errors import InputError
from guise.core.tables import extend_table, file_of, read_table

ROWS = [{"file": "café, 1.jpg", "person": "Zoë"}, {"file": "b.jpg", "person": "007"}]
CLEAN = 'file,person\n"café, 1.jpg",Zoë\nb.jpg,007\n'


def read(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "t.csv", ["file", "person"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}\n```\n",
        CLEAN.replace("é", "e\u0301"),
        "sep=;\nFile;PERSON\ncafé, 1.jpg;Zoë\nb.jpg;007",
        "person\tfile\t\nZoë\tcafé, 1.jpg\t\n007\tb.jpg\t\n",
        'Our people,\n\n file , person\n"café, 1.jpg", Zoë \n,\nfile,person\nb.jpg,\u00a0007\n\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_few_foreign_letters_in_a_long_table_are_not_taken_for_a_code_page(tmp_path, encoding):
    rows = "b.jpg,Ann\n" * 50
    assert read(tmp_path, f"file,person\na,酷长继鞠\n{rows}".encode(encoding))[0]["person"] == "酷长继鞠"


@pytest.mark.parametrize("name", ["Zo\xeb.jpg", "Zoe\u0308.jpg"])
def test_a_row_finds_its_file_in_either_spelling_of_an_accent(tmp_path, name):
    (tmp_path / "caf\xe9").mkdir()
    (tmp_path / "caf\xe9" / name).touch()
    (row,) = read(tmp_path, f"file,person\n.\\caf\xe9\\{name},a")
    assert file_of(tmp_path / "t.csv", row).is_file()


def test_rows_know_their_line(tmp_path):
    assert [row.line for row in read(tmp_path, "title\nfile,person\na,b\n\nc\n")] == [3, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header line with the columns file, person"),
        ("file,who\na,b\n", "no header line"),
        ("file,person,person\na,b,c\n", "two columns named person"),
        ("file,person\na,Smith, J\n", "line 2: more cells"),
        ('file,person\na,"Smith\nb,Jones\n', "closing quote"),
        ('file,person,notes\na,Smith,"tall\nb,Jones,\n', "line 2: a closing quote"),
        (b"PK\3\4\0\0\0\x81\x8d", "not a text table"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_name_is_never_written_as_a_formula(tmp_path):
    extend_table(tmp_path / "t.csv", ["file", "person"], [["=cmd|x.jpg", "@a"], ["-1.jpg", "-1"]])
    assert (tmp_path / "t.csv").read_text("utf-8-sig").split()[1:] == ["'=cmd|x.jpg,'@a", "'-1.jpg,'-1"]


CELL = st.text("=+-@',;\"aé写 ", min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=3))
def test_what_is_written_is_read_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.unlink(missing_ok=True)
    extend_table(path, ["file", "person"], rows)
    assert [tuple(row.values()) for row in read_table(path, ["file", "person"])] == rows
