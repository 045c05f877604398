import pytest

from spacy_hmm.formats import CorpusError, read_gazetteer

ENTRIES = [("New Haven", "LOC"), ("Washington, D.C.", "LOC"), ("Åsa Berg", "PER")]
TSV = "New Haven\tLOC\nWashington, D.C.\tLOC\nÅsa Berg\tPER\n"
CSV = 'New Haven,LOC\n"Washington, D.C.",LOC\nÅsa Berg,PER\n'


def read(tmp_path, text, name="names.txt"):
    (tmp_path / name).write_bytes(text.encode())
    return [entry[1:] for entry in read_gazetteer(tmp_path / name)]


@pytest.mark.parametrize("name", ["names.txt", "names.csv"])
@pytest.mark.parametrize(
    "text",
    [
        TSV,
        CSV,
        "\ufeff" + TSV.replace("\n", "\r\n\r\n\t\r\n"),
        "\ufeffName,Type\r\n" + CSV.replace("\n", ",\r\n,,\r\n"),
        "sep=;\n" + TSV.replace("\t", ";"),
        "Our places,\n\nentity,label\n" + CSV,
        "Our places,\n,\n" + CSV,
        "Our places\n\n" + TSV,
        "# checked in May\n" + TSV.replace("\t", " \t "),
        TSV.replace("\t", "  "),
        TSV.replace("D.C.\tLOC", "D.C.\tloc"),
        "LOC\tNew Haven\nLOC\tWashington, D.C.\nPER\tÅsa Berg",
        'id,type,name\n1,LOC,New Haven\n2,LOC,"Washington, D.C."\n3,PER,"Åsa Berg"',
    ],
)
def test_every_way_of_saving_a_list_gives_the_same_names(tmp_path, text, name):
    assert read(tmp_path, text, name) == ENTRIES


@pytest.mark.parametrize(
    "names",
    [
        ["Portland, OR", "Salem, OR"],
        ["Smith, John", "Berg, Åsa"],
        ['"Weird Al" Yankovic', "#MeToo"],
    ],
)
def test_commas_and_quotes_in_plain_names_stay(tmp_path, names):
    assert read(tmp_path, "\n".join(names)) == [(name, "") for name in names]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize(
    "entries",
    [
        [("Text", "APP"), ("Oslo", "LOC")],
        [("Word", "product"), ("Oslo", "place")],
        [("Term", "film"), ("Alien", "film")],
        [("Oslo", "LOC"), ("Lima", "LOC"), ("Name", "TYPE")],
    ],
)
def test_a_name_that_could_be_a_heading_stays(tmp_path, entries, delimiter):
    assert read(tmp_path, "\n".join(map(delimiter.join, entries))) == entries


def test_headers_that_name_no_type(tmp_path):
    assert read(tmp_path, "name,population\nOslo,7\nLima,90") == [("Oslo", ""), ("Lima", "")]
    assert [name for name, _ in read(tmp_path, "Oslo\nName\nLima")] == ["Oslo", "Name", "Lima"]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_quoted_cell_may_hold_a_line_break(tmp_path, delimiter):
    text = '"New\r\n\r\nHaven",LOC\r\n"Heroes,SONG\r\nOslo,LOC'.replace(",", delimiter)
    assert read(tmp_path, text) == [("New Haven", "LOC"), ('"Heroes', "SONG"), ("Oslo", "LOC")]


def test_one_column_of_a_spreadsheet_and_types_on_some_lines_only(tmp_path):
    assert read(tmp_path, 'Name\nOslo\n"Paris, Texas"', "a.csv") == [
        ("Oslo", ""),
        ("Paris, Texas", ""),
    ]
    assert read(tmp_path, "Oslo\n" * 3 + "Åsa\tPER")[2:] == [("Oslo", ""), ("Åsa", "PER")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Oslo\tLOC\n\n\tPER", "line 3: expected a name"),
        ("Oslo\t120", "line 1: expected a name, then perhaps a tab and its type"),
        ("Oslo\tLOC\tNorway", "line 1: expected a name"),
        ("Word\tPRODUCT\told\nOslo\tLOC\tnew", "line 1: expected a name"),
        ('{"label": "LOC", "pattern": "Oslo"}', "line 1: this is JSON"),
        ("name,type\n\n", "holds no names"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    with pytest.raises(CorpusError, match=f"names.txt.*{cause}"):
        read(tmp_path, text)
