"""What each column is for, judged by its name first and by its values second."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from gmmviz.arrays import Floats
from gmmviz.data.column import Column
from gmmviz.data.readers.meaning.headings import words_of
from gmmviz.data.readers.options import Role
from gmmviz.language import _

_UNITS_OF_STUDY = (
    "sample|row|case|subject|patient|participant|record|obs|observation|specimen|serial|item|individual"
    "|respondent|student|customer|employee|person|user"
)
_ID = re.compile(
    rf"(.* )?(id|uid|uuid)|id .*|idx|index|no|nr|#|№|row ?names?|rowid|unnamed 0( \d)?|(index )?level 0"
    rf"|zip( code)?|postcode|({_UNITS_OF_STUDY}|s|sl|sr) ?(id|no|nr|num|number|index|#)|.*(编号|序号|学号)"
)
_MAYBE_ID = re.compile(rf"{_UNITS_OF_STUDY}|name|number|nummer|numero|número|num|key|[ps]id")
_LABEL = re.compile(
    r"(.* )?(class|label|group|cluster|species|category|type|sex|gender|component|variety|cultivar)( id| no| code)?"
    r"|component (name|\d+)"
    r"|classification|labels|classes|target|outcome|diagnosis|digit|speaker|predicted|treatment|condition|batch|.*(类别|标签|分类|性别)"
)
# These are labels where their numbers are a few codes, each used repeatedly.
_MAYBE_LABEL = re.compile(
    r"region|site|wave|cohort|cond|grp|gruppe|groupe|grupp?o|groep|[ck]lass?e|geschlecht|sex[eo]|sesso|typ|tipo"
)
# In a long table these repeat, with a row for each trial or visit.
_PERSON = re.compile(r"subj(ect)?|patient|participant|respondent|individual|[ps]id")
_RESULT = re.compile(r"(posterior|expected) .*|(uncertainty|log density)( \d+)?")
_GENERIC = re.compile(r"|y|(x|v|var|col|column)? ?\d+")
_DATE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|\d{1,2}:\d\d.*|(\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,)[- ]\d{2,4}"
)
_MOST_CLASSES = 100
_MOST_CODES = 10
_MOST_BRACKETS = 20
_ROWS_JUDGED = 5000


def with_roles_by_values(columns: Sequence[Column], headings: Sequence[str], fixed: Collection[str]) -> list[Column]:
    """The columns, with another role and a note for each feature whose values show it to be no measurement.

    `headings` are the names as the file gives them. The `fixed` columns, and any with errors, stay as they are.
    """
    words = list(map(words_of, headings))
    numbers = {at: one.numbers for at, one in enumerate(columns) if one.role == "feature" and one.numbers is not None}
    owners = {one.error.of for one in columns if one.error}
    free = [at for at in numbers if columns[at].name not in {*fixed, *owners}]
    if any(one.role == "count" for one in columns):
        free = [at for at in free if columns[at].bounds is None and not _is_whole(numbers[at])]
    guessed: dict[int, tuple[Role, str]] = {}
    for at in free:
        if _is_in_margin(columns[at], headings, at):
            guessed[at] = (
                "text",
                _("Column '{name}' looks like a few figures beside the table, so it is text, not a feature."),
            )
        elif is_bracketed(columns[at]):
            guessed[at] = (
                "label",
                _("Column '{name}' has a few ranges that name groups, so it is a label, not a feature."),
            )
        elif _counts_rows(numbers[at], at == 0 and not headings[at]):
            guessed[at] = "id", _("Column '{name}' counts the rows, so it is an id, not a feature.")
    measured = {at: values for at, values in numbers.items() if at not in guessed}
    if not measured:  # ranges are then the measurement or, failing those, whatever there is
        guessed = {at: guess for at, guess in guessed.items() if guess[0] != "label"}
        guessed = guessed if len(guessed) < len(numbers) else {}
    for at in _class_codes(measured, words) if len(columns) == len(words) else ():
        if at in free and columns[at].bounds is None:
            guessed[at] = "label", _("Column '{name}' looks like class codes, so it is a label, not a feature.")
    return [
        one.with_role(guessed[at][0], guessed[at][1].format(name=one.name)) if at in guessed else one
        for at, one in enumerate(columns)
    ]


def roles_by_name(columns: Sequence[Column], headings: Sequence[str]) -> list[Role]:
    """The role that each column's heading and kind of cell give it."""
    words = list(map(words_of, headings))
    has_corner = any(headings) and _holds_row_names(columns[0], headings)
    roles = [_by_name(column, words[at], has_corner and at == 0) for at, column in enumerate(columns)]
    if "component" in words:  # rows that gmmviz labelled: its results are not measurements
        first = words.index("component")
        roles = ["text" if at > first and _RESULT.fullmatch(words[at]) else role for at, role in enumerate(roles)]
    return roles


def as_quoted(column: Column, *, is_corner: bool) -> Column:
    """A column of numbers in quotation marks, beside others without. So R saves its row names and its factors."""
    assert column.numbers is not None
    if is_corner:
        return column.with_role("id")
    is_plain = column.bounds is None and column.dirty is None and _is_whole(column.numbers)
    if not is_plain or not 1 < len(np.unique(column.numbers)) <= min(_MOST_CLASSES, len(column) / 2):
        return column
    note = _("Column '{name}' has its numbers in quotation marks, as R saves a factor, so it is a label.")
    return column.with_role("label", note.format(name=column.name))


def is_bracketed(column: Column) -> bool:
    """Whether the cells are mostly a few ranges, or the two sides of one cut, each used often, as age groups are."""
    if column.bounds is None or column.cells is None or len(column.cells.texts) > min(_MOST_BRACKETS, len(column) / 2):
        return False
    bounds = np.unique(column.bounds[:_ROWS_JUDGED][~np.isnan(column.bounds[:_ROWS_JUDGED, 0])], axis=0)
    divides = np.isfinite(bounds).all(axis=1).any() or np.isinf(bounds).any(axis=0).all()
    return bool(divides and 2 * len(bounds) >= len(column.cells.texts))


def _holds_row_names(first: Column, headings: Sequence[str]) -> bool:
    """R and pandas leave their row names unnamed. Read and saved again, R's are called X or ...1, and may have gaps."""
    if headings[0] != "X":
        return headings[0] in ("", "...1")
    is_coordinate = any(heading.casefold() == "y" for heading in headings) or len(headings) < 3
    return not is_coordinate and first.numbers is not None and len(first) >= 10 and _is_rising(first.numbers)


def _is_rising(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all())


def _is_in_margin(column: Column, headings: Sequence[str], at: int) -> bool:
    """Whether these are a spreadsheet's side calculations: a few cells with no name, or beyond a column with none."""
    return any(headings) and not all(headings[1 : at + 1]) and column.missing > 0.75 * len(column)


def _is_whole(values: Floats) -> bool:
    return all(bool(((part == np.floor(part)) | np.isnan(part)).all()) for part in (values[:100], values))


def _by_name(column: Column, words: str, is_corner: bool) -> Role:
    if column.role == "id" or (column.role == "label" and column.numbers is not None):
        return column.role
    if column.numbers is None or _only_looks_like_ranges(column, words):
        return _text_role(column, words, is_corner)
    if np.isnan(column.numbers[0]) and column.missing == len(column):
        return "text"
    if column.bounds is not None:
        return "feature"
    if not _is_whole(column.numbers) or np.isinf(column.numbers).any():
        return "feature"
    values = column.numbers[~np.isnan(column.numbers)]
    if _LABEL.fullmatch(words) and len(np.unique(values)) <= _MOST_CLASSES:
        return "label"
    if _MAYBE_LABEL.fullmatch(words) and _code_counts(values):
        return "label"
    if is_corner or _is_named_id(words, values):
        return "id"
    if _PERSON.fullmatch(words) and 1 < (people := len(np.unique(values))) <= len(values) / 2:
        return "label" if people <= _MOST_CLASSES else "id"
    if {"date", "datetime", "timestamp"} & set(words.split()) and values.min() > 10_000:
        return "text"  # a spreadsheet's day number, 20240105, or seconds since 1970
    written = column.take(slice(200)).text()
    if (
        any(re.fullmatch(r"0\d\d+|\d{17,}", cell) for cell in written)
        and len(set(map(len, filter(None, written)))) == 1
    ):
        return "id"  # a code of fixed length: as a number it would lose its zeros or its last digits
    return "feature"


def _only_looks_like_ranges(column: Column, words: str) -> bool:
    """Whether cells such as 555-1234 or 2019-2020 are codes or seasons."""
    if column.bounds is None or column.cells is None or np.isnan(column.bounds[:, 0]).mean() > 0.5:
        return False
    lower, upper = column.bounds[~np.isnan(column.bounds[:, 0])][:_ROWS_JUDGED].T
    is_season = lower.min() >= 1700 and upper.max() <= 2100 and (upper - lower).max() <= 10
    is_code = np.isfinite(upper).all() and lower.min() >= 1 and np.median(upper / lower) > 4 and _is_whole(upper)
    return bool(is_season or is_code or _ID.fullmatch(words) or _MAYBE_ID.fullmatch(words))


def _is_named_id(words: str, values: Floats) -> bool:
    """Some names need the numbers to agree: NO may be a gas, and an index a score."""
    if words == "no" or _MAYBE_ID.fullmatch(words):
        is_dense = np.ptp(values) < 2 * len(values)
        return _are_distinct(values) and bool(is_dense or (words == "no" and _is_rising(values)))
    if words.endswith((" #", " no", " nr")) and len(values) >= 10 and _is_rising(values):
        return True
    return _ID.fullmatch(words) is not None and (words != "index" or _are_distinct(values))


def _are_distinct(values: Floats) -> bool:
    return bool(np.diff(np.sort(values)).all())


def _text_role(column: Column, words: str, is_corner: bool) -> Role:
    assert column.cells is not None
    distinct, filled = len(column.cells.texts), int((column.cells.codes >= 0).sum())
    if _LABEL.fullmatch(words) or (column.role == "label" and 1 < distinct < min(filled, _MOST_CLASSES)):
        return "label"
    if _ID.fullmatch(words) or (distinct == filled and (is_corner or _MAYBE_ID.fullmatch(words))):
        return "id"
    if not 1 < distinct <= min(_MOST_CLASSES, filled / 2) or re.search(r"comment|note|remark|备注", words):
        return "text"
    return "text" if all(map(_DATE.fullmatch, column.cells.strings())) else "label"


def _counts_rows(values: Floats, is_unnamed_first: bool) -> bool:
    """Whether these are the row numbers from 0 or 1 or, given enough rows to be sure, shuffled or from 1001, say."""
    if len(values) < (5 if is_unnamed_first else 10) or not _is_whole(values):
        return False
    first = values.min()
    is_serial = len(values) >= 20 and (first == 101 or first >= 1000) and not 1500 <= first <= 2100  # years are not
    if first not in (0, 1) and not is_serial:
        return False
    return bool((np.diff(values if len(values) < 20 else np.sort(values)) == 1).all())


def _code_counts(values: Floats) -> list[int]:
    """How often each code occurs, if the column runs from -1, 0 or 1, or is -1 and 1, each used repeatedly."""
    if not _is_whole(values) or not np.fmax.reduce(np.abs(values)) <= _MOST_CODES:
        return []
    codes, counts = (part.tolist() for part in np.unique(values[~np.isnan(values)], return_counts=True))
    is_run = codes == [-1, 1] or (codes[0] in (-1, 0, 1) and codes[-1] - codes[0] == len(codes) - 1)
    return counts if is_run and len(codes) > 1 and sum(counts) >= 3 * len(codes) else []


def _class_codes(measured: dict[int, Floats], words: Sequence[str]) -> list[int]:
    """The columns of small whole numbers that are classes, as against counts, ratings and pixels."""
    counts = {at: found for at, values in measured.items() if (found := _code_counts(values))}
    if all(map(_is_whole, measured.values())):  # -1, 0, 1 is then as likely a difference as classes with noise
        counts = {at: found for at, found in counts.items() if len(found) == 2 or np.nanmin(measured[at]) >= 0}
    others = [values for at, values in measured.items() if at not in counts]
    if not others:
        return []
    has_fractions = not all(map(_is_whole, others))
    stems = [re.sub(r"[\d ]+", "", word) for word in words]
    places = list(measured)
    neighbours = {places[0]: places[1], places[-1]: places[-2]} if len(places) > 1 else {}

    def is_class(at: int) -> bool:
        is_generic = _GENERIC.fullmatch(words[at]) is not None
        is_apart = at in neighbours and neighbours[at] not in counts
        if not is_generic and stems.count(stems[at]) > 1:
            return False  # one of a series, such as pixel_7
        if len(counts[at]) == 2:
            return not is_generic or is_apart or (has_fractions and len(counts) <= 2)
        if has_fractions and _separates(measured[at], others, is_apart):
            return True
        in_blocks = np.count_nonzero(np.diff(measured[at])) == len(counts[at]) - 1
        is_even = 3 * min(counts[at]) >= max(counts[at])
        if not is_generic:
            return is_apart and in_blocks and is_even and has_fractions
        return is_apart and (in_blocks or is_even) and (has_fractions or len(measured) > 3)

    return [at for at in counts if is_class(at)]


def _separates(codes: Floats, others: Sequence[Floats], is_at_edge: bool) -> bool:
    """Whether the codes divide a measurement into groups, as a class does, rather than rise with it, as a count may."""
    step = max(len(codes) // _ROWS_JUDGED, 1)
    for values in others[:50]:
        present = np.isfinite(codes[::step] + values[::step])
        x, y = codes[::step][present], values[::step][present]
        places = np.unique(x, return_inverse=True)[1]
        if len(x) < 20 or not places.any() or len(x) < 5 * (places.max() + 1) or y.min() == y.max():
            continue
        y = np.searchsorted(np.sort(y), y).astype(float)  # ranks, so that a few far values decide nothing
        means = np.bincount(places, y) / np.bincount(places)
        between, linear = means[places].var() / y.var(), np.corrcoef(x, y)[0, 1] ** 2
        if (between > 0.4 and between - linear > 0.35) or (is_at_edge and between > 0.7):
            return True
    return False
