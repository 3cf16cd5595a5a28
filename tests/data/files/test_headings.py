"""Headers of several rows, merged cells, and what stands under a header and is no data."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from odf.opendocument import load
from odf.table import TableRow
from saving import ods, xlsx
from support import close, codes, refused, words_of

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")

# In 2023 each row is off by 1, and in 2024 by 10.
BY_YEARS = "Магазин;Факт;;Прогноз;\n;2023;2024;2023;2024\nА;110,5;250;111,5;240\nБ;320;170,5;319;180,5\n"
# Each row is off by 2.
SHOPS = "А;110,5;112,5\nБ;320;318\nВ;75;77\n"


@pytest.fixture(params=["csv", "xlsx"])
def evaluate(request, file):
    def call(text, **options):
        rows = [line.split(";") for line in text.splitlines()]
        return tm.evaluate(file(text if request.param == "csv" else xlsx(Data=rows)), **options)

    return call


def merged(rows, *ranges, hidden=()):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Other=[], Data=rows)))
    for cells in ranges:
        book["Data"].merge_cells(cells)
    for row in hidden:
        book["Data"].row_dimensions[row].hidden = True
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        BY_YEARS,
        "Отчёт о продажах;;;;\n" + BY_YEARS + "Итого;430,5;420,5;430,5;420,5\n",
        BY_YEARS.replace("Факт", "Факт, шт.").replace("Прогноз", "Прогноз модели, шт."),
        BY_YEARS.replace("2024\n", "2024\n1;2;3;4;5\n"),
        BY_YEARS.replace("Факт;;Прогноз;", "Факт;Факт;Прогноз;Прогноз"),
        "Магазин;2023;;2024;\n;Факт;Прогноз;Факт;Прогноз\nА;110,5;111,5;250;240\nБ;320;319;170,5;180,5\n",
        "Магазин;Факт 2023;Прогноз 2023;Прогноз 2024;Факт 2024\nА;110,5;111,5;240;250\nБ;320;319;180,5;170,5\n",
        "shop;actual_2023;actual_2024;forecast_2023;forecast_2024\nА;110,5;250;111,5;240\nБ;320;170,5;319;180,5\n",
    ],
)
def test_every_period_is_scored_and_can_be_a_segment(evaluate, text):
    assert evaluate(text).metric("mae").value == 5.5
    for name in ("period", "Период"):
        report = evaluate(text, by=name)
        assert [report.metric("mae", segment=year).value for year in (2023, 2024)] == [1, 10]


def test_headings_that_the_user_names(evaluate):
    text = BY_YEARS.replace("Факт", "Отгружено").replace("Прогноз", "План")
    assert evaluate(text, truth="отгружено", predicted="План").metric("mae").value == 5.5
    assert evaluate(text, truth="Отгружено 2024", predicted="План 2024").metric("mae").value == 10
    assert evaluate(BY_YEARS, where="период=2023").metric("mae").value == 1


def test_three_levels_and_the_header_that_pandas_writes(file):
    three = (
        "Магазин;2024;;;\n;Январь;;Февраль;\n;Факт;Прогноз;Факт;Прогноз\nА;110,5;111,5;250;240\nБ;320;319;170,5;180,5\n"
    )
    assert tm.evaluate(file(three), by="period").metric("mae", segment="Февраль").value == 10
    columns = pd.MultiIndex.from_product([["actual", "forecast"], [2023, 2024]])
    frame = pd.DataFrame(
        [[110.5, 250, 111.5, 240], [320, 170.5, 319, 180.5]], pd.Index(["a", "b"], name="shop"), columns
    )
    assert tm.evaluate(file(frame.to_csv()), by="shop").metric("mae", segment="a").value == 5.5


@pytest.mark.parametrize("last", ["Итого", "I квартал"])
def test_a_period_that_sums_the_others_is_not_counted_again(evaluate, last):
    header = f"Магазин;Январь;;Февраль;;{last};\n;Факт;Прогноз;Факт;Прогноз;Факт;Прогноз\n"
    report = evaluate(header + "А;110,5;111,5;250;240;360,5;351,5\nБ;320;319;170,5;180,5;490,5;499,5\n")
    assert (report.metric("mae").value, f'"{last}" are not used' in words_of(report)) == (5.5, True)


def test_different_quantities_are_not_pooled_unasked(evaluate):
    text = BY_YEARS.replace("2023", "шт.").replace("2024", "руб.")
    with refused("two_could_be_truth", "Факт шт.", "Факт руб."):
        evaluate(text)
    assert evaluate(text, truth="Факт шт.", predicted="Прогноз шт.").metric("mae").value == 1


def test_a_gap_is_named_by_its_row_and_period(evaluate):
    with refused("empty_cell", 'period "2024", row 4'):
        evaluate(BY_YEARS.replace("170,5", ""))


def test_a_name_that_is_merged_over_both_rows(evaluate):
    report = evaluate("Магазин;Продажи;\n;Факт;Прогноз\n" + SHOPS, by="Магазин")
    assert (report.metric("mae").value, sorted(report.segments)) == (2, ["А", "Б", "В"])


def test_unnamed_columns_of_remarks_make_no_second_header(evaluate):
    assert evaluate("actual;;pred;\n1,5;kg;2,5;kg\n3,5;kg;4,5;kg\n7;kg;8;kg\n").to_dict()["rows"]["used"] == 3


@pytest.mark.parametrize(
    "rows",
    [
        "1;2;3",
        "А;1;2",
        "гр. 1;гр. 2;гр. 3",
        ";тыс. руб.;тыс. руб.",
        "-;кВт·ч;кВт·ч",
        "string;float64;float64",
        ";т;т\n1;2;3",
    ],
)
def test_rows_that_describe_the_columns(evaluate, rows):
    document = evaluate(f"Магазин;Факт;Прогноз\n{rows}\n{SHOPS}").to_dict()
    assert (document["metrics"]["mae"]["value"], document["left_out"]) == (2, {"subheader": rows.count("\n") + 1})
    assert document["files"][0]["rows"] == document["rows"]["read"]


def test_a_header_of_two_rows_that_comes_again_on_each_page(evaluate):
    page = f"Магазин;Факт;Прогноз\n1;2;3\n{SHOPS}"
    document = evaluate(page * 2).to_dict()
    assert (document["metrics"]["mae"]["value"], document["left_out"]) == (2, {"subheader": 1, "repeated_header": 2})


@pytest.mark.parametrize("types", ["discrete;discrete;continuous", "no yes;no yes;continuous", "d;discrete;c"])
def test_oranges_rows(evaluate, types):
    report = evaluate(f"actual;pred;age\n{types}\nclass;meta;\nno;no;30\nyes;no;41\nyes;yes;52\n")
    assert report.matrix == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "id;actual;pred\n1;2;3\n2;3;3\n3;2;2\n",
        "actual;pred\n1;2\n2,5;3,5\n4;4,5\n",
        "actual;pred\nd;c\nc;m\nm;m\nd;d\n",
        "actual;pred\ntext;time\nimage;image\nsound;image\n",
    ],
)
def test_a_first_row_that_only_looks_so_is_data(evaluate, text):
    assert evaluate(text).to_dict()["left_out"] == {}


@pytest.mark.parametrize("first", ["Г;нет данных;нет данных", ";н/д;н/д", ";NA;NA"])
def test_a_first_row_without_values_is_a_gap(evaluate, first):
    with pytest.raises(tm.DataError, match="row 2"):
        evaluate(f"Магазин;Факт;Прогноз\n{first}\n{SHOPS}")


def test_a_row_that_may_number_the_columns(evaluate):
    assert "row_may_number_columns" in codes(evaluate("id;x;actual;pred\n1;2;3;4\n2;7;4;4\n3;1;3;3\n"))


def test_a_cell_merged_downwards_belongs_to_each_row(file):
    rows = [[], ["", "area", "actual", "pred"], ["", "N", 1.5, 2.5], ["", "", "", 3.5], ["", "N", 9, 5], ["", "", 1, 8]]
    report = tm.evaluate(file(merged(rows, "B3:B4", "C3:C4")), by="area")
    assert [report.metric("mae", segment=name).value for name in ("N", "")] == close([7 / 3, 7])
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([["actual", "pred"], [None, 2.5], [None, 3.5]]):
        for column, value in enumerate(cells):
            if value is not None:
                sheet.write(row, column, value)
    sheet.write_merge(1, 2, 0, 0, 1.5)
    book.save(saved := io.BytesIO())
    assert tm.evaluate(file(saved.getvalue())).metric("mae").value == 1.5


def test_a_group_named_in_its_first_row_alone(evaluate):
    report = evaluate("area;actual;pred\nN;1,5;2,5\n;4;7\nS;9;5\n;1;9\n", by="area")
    assert [report.metric("mae", segment=name).value for name in "NS"] == [2, 6]
    assert "read as the value above it" in words_of(report)
    assert "" in evaluate("area;actual;pred\nN;1,5;2,5\n;4;7\nS;9;5\n;1;9\nN;1;2\n;1;2\n", by="area").segments


def test_hidden_rows_are_read_and_that_is_said(file):
    rows = [["title"], ["actual", "pred"], [1.5, 2.5], [4, 7], [9, 4]]
    book = load(io.BytesIO(ods(Other=[[]], Data=rows)))
    book.getElementsByType(TableRow)[4].setAttribute("visibility", "filter")
    book.save(saved := io.BytesIO())
    for content in (merged(rows, hidden=[1, 4, 9]), saved.getvalue()):
        report = tm.evaluate(file(content))
        assert (
            report.metric("mae").value,
            "1 row is hidden or filtered out, starting at row 4" in words_of(report),
        ) == (3, True)
    assert "hidden_rows" not in codes(tm.evaluate(file(merged(rows, hidden=[1]))))


@pytest.mark.parametrize("states_size", [True, False])
def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(file, states_size):
    book = openpyxl.load_workbook(
        io.BytesIO(xlsx(Data=[["actual", "pred"], [1.5, 2.5]], Clean=[["y", "pred"], [1.5, 3.5]]))
    )
    book["Data"]["CL1000000"] = "x"
    # A cell that has a colour and no value takes no room.
    book["Clean"]["CL1000000"].fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(file(b"", "in.xlsx"), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"<dimension", b"<dimension" if states_size else b"<other"))
    with refused("workbook_too_large", "CL1000000", '"Data"'):
        tm.evaluate("in.xlsx")
    assert tm.evaluate("in.xlsx", sheet="Clean").metric("mae").value == 2


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1;0,91\n0;0,12\n1;0,35\n", ("1", "0,91")),
        ("1;0,91\n0;0,12\n1;0,35\n", ("A", "B")),
        ("a;b\na;a\nb;b\n", ("a", "b")),
    ],
)
def test_a_first_row_of_data_is_never_taken_for_names(evaluate, text, names):
    with refused("header_is_data", "--no-header"):
        evaluate(text, truth=names[0], predicted=names[1])
    document = evaluate(text, truth="A", predicted=2, no_header=True).to_dict()
    assert (document["rows"], document["files"][0]["header_row"]) == ({"read": 3, "used": 3}, None)


@pytest.mark.parametrize("header", ["0;1", "1;2", "2023;2024"])
def test_numbers_that_are_usual_as_names(evaluate, header):
    first, second = header.split(";")
    report = evaluate(f"{header}\n10,5;12,5\n30;28\n", truth=first, predicted=second)
    assert (report.metric("mae").value, codes(report)) == (2, set())


def test_a_header_that_may_be_data_after_all(evaluate):
    assert "header_may_be_data" in codes(evaluate("0;1\n0;0\n1;1\n", truth="0", predicted="1"))


def test_a_number_or_a_letter_names_a_column_unless_one_has_that_name(evaluate, file):
    text = "Отчёт;;\nshop;sold;B\n" + SHOPS.replace("А", "2")
    assert evaluate(text, truth=2, predicted="C", by="1").to_dict()["columns"]["truth"] == "sold"
    assert evaluate(text, truth="B", predicted="2").metric("bias").value == close(-2 / 3)
    for name in ("D", "4", "c"):
        with pytest.raises(tm.ColumnError):
            evaluate(text, truth="sold", predicted=name)
    offset = xlsx(Data=[[], ["", "", "sold", "plan"], ["", "", 1.5, 3.5]])
    assert tm.evaluate(file(offset), truth="C", predicted=4).metric("bias").value == 2
    with pytest.raises(tm.ColumnError):
        tm.evaluate({"a": [1.5], "b": [2.5]}, truth="A", predicted=2)


@pytest.mark.parametrize("value", ['office:value-type="float" office:value="1"', ""])
def test_a_stray_cell_in_ods(file, value):
    far = (
        '<table:table-row table:number-rows-repeated="999997"><table:table-cell/></table:table-row><table:table-row>'
        f'<table:table-cell table:number-columns-repeated="89"/><table:table-cell {value}/></table:table-row>'
    )
    saved = io.BytesIO(ods(Data=[["actual", "pred"], [1.5, 2.5]]))
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(file(b"", "in.ods"), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</table:table>", f"{far}</table:table>".encode()))
    if value:
        with refused("workbook_too_large", "row 1000000", '"Data"'):
            tm.evaluate("in.ods")
    else:
        assert tm.evaluate("in.ods").metric("mae").value == 1


@pytest.mark.parametrize(
    "header",
    [
        "Магазин;Факт;;Прогноз;\n;2022;2023;2023;2024\n",
        "Магазин;Факт;;Прогноз;\n;Январь-март;Март;Март;Январь-март\n",
        "Магазин;Факт;;Прогноз;\n;I квартал;Март;Март;I квартал\n",
    ],
)
def test_only_periods_that_have_a_pair_and_hold_no_others_are_scored(evaluate, header):
    report = evaluate(header + "А;500;110,5;111,5;700\nБ;900;320;319;600\n")
    assert (report.metric("mae").value, "are not used" in words_of(report)) == (1, True)


def test_years_that_are_merged_over_their_halves(evaluate):
    header = "Магазин;Факт;;;;Прогноз;;;\n;2023;;2024;;2023;;2024;\n" + ";1 пол.;2 пол." * 4 + "\n"
    assert evaluate(header + "А;10,5;20;30;40;11,5;22;33;44\nБ;50;60;70;80;55;66;77;88\n").metric("mae").value == 4.5


@pytest.mark.parametrize("columns", [("3", "5"), ("C", "E")])
def test_a_place_under_a_header_of_two_rows_is_the_files_own(evaluate, columns):
    text = "Магазин;Вес;Было;;Стало;\n;;2023;2024;2023;2024\nА;1;110,5;250;111,5;240\nБ;2;320;170,5;319;180,5\n"
    for names in (text, text.replace("Было", "Факт").replace("Стало", "Прогноз")):
        assert evaluate(names, truth=columns[0], predicted=columns[1]).metric("mae").value == 1


@pytest.mark.parametrize(
    ("row", "warned"), [(";2024;2024", set()), ("1;5;6", set()), (";тыс. руб.;млн руб.", {"units_differ"})]
)
def test_more_rows_that_describe_the_columns(evaluate, row, warned):
    report = evaluate(f"Магазин;Факт;Прогноз\n{row}\n{SHOPS}")
    assert (report.metric("mae").value, codes(report)) == (2, warned)


def test_a_truth_and_a_forecast_of_different_years(evaluate):
    assert codes(evaluate("Магазин;Факт 2023;Прогноз 2024\n" + SHOPS)) == {"periods_differ"}
    assert not codes(evaluate("Магазин;Факт 2024;Прогноз 2024\n" + SHOPS))
