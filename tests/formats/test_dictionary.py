import pytest
from spacy.vocab import Vocab

from spacy_hmm.formats import CorpusError
from spacy_hmm.formats.dictionary import read_dictionary
from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter


@pytest.fixture
def file(tmp_path):
    return tmp_path / "words.txt"


@pytest.mark.parametrize(
    "word, lines",
    [
        (
            "云计算",
            ["云计算", "云计算 5", "云计算 n", "云计算 5 NN", " 云计算\u3000５  n ", "云计算\t\tn"],
        ),
        ("云计算", ["云计算,5,n", "云计算;5", '"云计算","5","n"', "云计算,,", "云计算, 5, n"]),
        ("Edu Trust认证", ["Edu Trust认证", "Edu Trust认证 20", "Edu Trust认证 20 nz"]),
        ("iPhone 15", ["iPhone 15 3", "iPhone 15\t3", "iPhone 15 3 nz", "iPhone 15,3,nz"]),
        ("học sinh", ["học sinh", "học sinh 5", "học sinh n"]),
        ("云计算", ["云计算\t1,200\tn", "云计算\t5.0", "云计算;1 200;n"]),
        ("卡拉OK", ["卡拉OK vn", "卡拉OK nrfg", "卡拉OK mine", "卡拉OK PER"]),
        ("hành vi", ["hành vi", "hành vi vn"]),
        ("C++", ["C++ nz", "C++ 3"]),
        ("1,000", ["1,000", "1,000 3 m"]),
        ("MP3", ["MP3,5,n", "MP3;5", "MP3,5"]),
        (",", [", 5 x"]),
    ],
)
def test_lines_as_people_write_them(file, word, lines):
    file.write_text("\ufeff# a comment\r\n\r\n" + "\r\n".join(lines), "utf-8", newline="")
    assert list(read_dictionary(file)) == [(3 + k, word, True) for k in range(len(lines))]


@pytest.mark.parametrize(
    "line",
    [
        "云计算 -5",
        "卡拉OK -5 n",
        "云计算 5 n x",
        ",5,n",
        "\t5\tn",
        "长" * 101,
    ],
)
def test_a_malformed_line_is_named_and_nothing_is_added(file, line):
    file.write_text(f"维特比\n{line}\n", "utf-8")
    segmenter = Segmenter(Vocab())
    with pytest.raises(CorpusError, match=r"words\.txt, line 2: "):
        segmenter.add_dictionary(file)
    assert not segmenter.knows("维特比")


def test_lines_are_read_as_jieba_reads_them(file):
    jieba = pytest.importorskip("jieba")
    words = ["维生素 C", "iPhone 15 Pro", "华为 P30", "蓝牙 5.0", "云 计算", "RTX 4090 D", "T恤"]
    lines = [word + end for word in words for end in ("", " 5", " nz", " 5 nz", " 0", " 3 mine")]
    file.write_text("\n".join(lines), "utf-8")
    fields = [jieba.re_userdict.match(line).groups() for line in lines]
    expected = [(word, frequency != " 0") for word, frequency, _ in fields]
    assert [entry[1:] for entry in read_dictionary(file)] == expected
    segmenter = Segmenter(Vocab())
    file.write_text("维生素 C\n华为 P30 5 nz", "utf-8")
    segmenter.add_dictionary(file)
    assert {"维生素 C", "华为 P30"} <= {token.text for token in segmenter("维生素 C和华为 P30")}


@pytest.mark.parametrize(
    "header", ["word,freq,tag", "Word\tFrequency", "词语 词频 词性", "word", "我的词典\n\n词,词频"]
)
def test_column_names_are_not_words(file, header):
    file.write_text(f"{header}\n云计算\n词语", "utf-8")
    assert [word for _, word, _ in read_dictionary(file)] == ["云计算", "词语"]


def test_a_quoted_cell_may_hold_a_line_break(file):
    file.write_text('"học\nsinh";5\n"云 计算"\n', "utf-8")
    assert list(read_dictionary(file)) == [(1, "học sinh", True), (3, "云 计算", True)]


def test_a_header_says_which_column_is_which(file):
    file.write_text('Remarks,freq,word\nnew,5,"云\n计算"\n"old, gone",0,维特比', "utf-8")
    assert list(read_dictionary(file)) == [(2, "云 计算", True), (4, "维特比", False)]


def test_frequency_zero_withdraws_a_word(file):
    file.write_text("维特比 3\n隐马模型 3\n维特比 0\n", "gbk")
    segmenter = Segmenter(Vocab())
    with pytest.raises(CorpusError, match="line 1: this is not utf-8"):
        segmenter.add_dictionary(file)
    segmenter.add_dictionary(file, encoding="gbk")
    assert segmenter.knows("隐马模型") and not segmenter.knows("维特比")
