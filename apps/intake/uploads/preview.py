"""A table and its mapping as the preview shows them: each column with the controls that apply to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from apps.intake.uploads import options
from apps.intake.uploads.control import Control
from apps.intake.uploads.options import CHOOSE, Group, Options
from ml.clinical.catalogue import VARIABLES, Variable
from ml.sources.tabular.editing import UNKNOWN, commonest_words
from ml.sources.tabular.mapping import FieldMapping, TableMapping, VariableMapping
from ml.sources.tabular.plausibility import as_numbers, likeliest_unit
from ml.sources.tabular.questions import Question, doubts, open_questions, values_by_name
from ml.sources.tabular.reading_rows import rules_for
from ml.sources.tabular.roles import ROLES
from ml.sources.tabular.samples import Sample
from ml.sources.tabular.suggest import holds_counts

_SAMPLE_ROWS = 5
_EXAMPLES = 4
_WORDS = 20
_NAMES = 400


class Line(NamedTuple):
    name: str
    examples: list[str]
    use: Control
    # What else the mapping takes from this column.
    also: list[str]
    details: list[Control]
    questions: list[Question]


class TablePreview:
    def __init__(self, position: int, mapping: TableMapping, sample: Sample) -> None:
        self.position, self.mapping, self.sample = position, mapping, sample
        self.questions = open_questions(mapping, sample)
        self.doubts = doubts(mapping, sample)
        self._cells = sample.cells(mapping)
        self._values = values_by_name(self._cells, sample.columns) if mapping.layout != "unused" else {}

    @property
    def rows(self) -> list[tuple[int, list[str]]]:
        head = self.sample.rows.head(_SAMPLE_ROWS).iter_rows(named=True)
        return [(row["line"], [row[name] or "" for name in self.sample.columns]) for row in head]

    @property
    def general_questions(self) -> list[Question]:
        named = {*self.sample.columns, *self._values}
        return [question for question in self.questions if question.about not in named]

    def settings(self) -> Iterator[Control]:
        mapping, asked = self.mapping, {question.about for question in self.questions}
        yield self._control("Each row is", "layout", mapping.layout, options.LAYOUTS)
        if mapping.layout == "unused":
            return
        for label, name, choices in (
            ("Order of dates", "date_order", options.DATE_ORDERS),
            ("Decimal mark", "decimal_mark", options.DECIMAL_MARKS),
        ):
            offered = (CHOOSE, *choices[1:]) if name in asked else choices
            yield self._control(label, name, getattr(mapping, name), offered)
        if mapping.layout == "stays" and any(rule.variable for rule in mapping.variables):
            yield self._control("Values were known by hour", "hour", f"{mapping.hour:g}")

    def further_settings(self) -> Iterator[Control]:
        mapping = self.mapping
        yield self._control("Time zone, if not the site's", "time_zone", mapping.time_zone)
        yield self._control("Also means missing, such as -999", "missing", " ".join(mapping.missing))
        columns = (("", "Keep every row"), *((name, name) for name in self.sample.columns))
        yield self._control("Choose rows by", "filter_column", next(iter(mapping.keep_rows), ""), columns)
        for column, kept in mapping.keep_rows.items():
            for word in (
                commonest_words(self.sample, column)[:_WORDS] if column in self.sample.columns else ()
            ):
                choices = (("keep", "Keep"), ("", "Leave out"))
                yield self._control(word, "filter_word", "keep" * (word in kept), choices, column, word)

    def columns(self) -> Iterator[Line]:
        layout = self.mapping.layout
        groups = options.uses(layout, roles=True, variables=layout in ("stays", "wide"))
        for name in self.sample.columns:
            rules = [] if layout == "long" else rules_for(self.mapping, name)
            yield self._line(name, "column", groups, self.sample.filled(name), rules)

    def names(self) -> list[Line]:
        """The variables of a long table: those with a question, then the commonest."""
        if self.mapping.layout != "long":
            return []
        asked = {question.about for question in self.questions}
        ordered = sorted(self._values, key=lambda name: -self._values[name].height)
        shown = [name for rank, name in enumerate(ordered) if rank < _NAMES or name in asked]
        groups = options.uses("long", roles=False, variables=True)
        written = pl.concat_str("text", "unit", separator=" ", ignore_nulls=True)
        return [
            self._line(
                name,
                "name",
                groups,
                self._values[name].select(written).to_series(),
                rules_for(self.mapping, name),
            )
            for name in shown
        ]

    def _line(
        self,
        name: str,
        setting: str,
        groups: tuple[Group, ...],
        text: pl.Series,
        rules: Sequence[VariableMapping],
    ) -> Line:
        used: list[str] = []
        details: list[Control] = []
        for role, field in self.mapping.fields.items() if setting == "column" else ():
            if (field.column or "").casefold() == name.casefold():
                used.append(f"field:{role}")
                details += self._about_field(role, field, text)
            elif (field.clock_column or "").casefold() == name.casefold():
                used.append(f"clock:{role}")
        if used == ["field:died_at", "field:followed_until"]:
            used, details = ["survival"], [*details[:-1], self._who_died()]
        used += dict.fromkeys(_use_of(rule) for rule in rules if rule.variable)
        if len(rules) == 1 and rules[0].variable:
            details += self._about_variable(name, rules[0])
        labels = {value: label for group in groups for value, label in group.options}
        also = [labels.get(use, use) for use in used[1:]]
        if (
            any(name in field.only_if for field in self.mapping.fields.values())
            or name in self.mapping.keep_rows
        ):
            also.append("Decides which rows count")
        address = {"table": self.position, "setting": setting, "subject": name}
        use = Control(f"Use {name} as", address, used[0] if used else "", groups)
        questions = [question for question in (*self.questions, *self.doubts) if question.about == name]
        examples = text.head(200).unique(maintain_order=True).head(_EXAMPLES).to_list()
        return Line(name, examples, use, also, list({each.id: each for each in details}.values()), questions)

    def _about_field(self, name: str, field: FieldMapping, text: pl.Series) -> Iterator[Control]:
        role = ROLES[name]
        if role.kind == "time" and name != "admitted_at" and (field.counts or holds_counts(text)):
            chosen, choices = (field.counts or "") + "+" * bool(field.add), options.COUNTS
            if field.before_admission or field.add not in (0, 1):
                choices = ((chosen, "As the mapping file says"), *choices)
            yield self._control(f"{role.label}, in", "counts", chosen, choices, name)
        if role.kind == "choice":
            meanings = (CHOOSE, *((c, c.replace("_", " ")) for c in role.choices if c), (UNKNOWN, "unknown"))
            for word in text.unique().sort().head(3 * _WORDS):
                if role.choice(word) is None:
                    meant = field.values.get(word, "")
                    yield self._control(
                        f"“{word}” means",
                        "field_word",
                        UNKNOWN if meant is None else meant,
                        meanings,
                        name,
                        word,
                    )
        system = self.mapping.fields.get("system")
        if name == "code" and not (system and system.column):
            systems = (CHOOSE, *((choice, choice) for choice in ROLES["system"].choices))
            yield self._control("Coding system", "system", system.constant if system else None, systems)

    def _who_died(self) -> Control:
        def says_who_died(column: str) -> bool:
            words = self.sample.filled(column).unique()
            return len(words) == 2 and set(map(ROLES["hospital_death"].choice, words)) == {"yes", "no"}

        chosen = next(iter(self.mapping.fields["died_at"].only_if), "")
        columns = [(name, name) for name in self.sample.columns if name == chosen or says_who_died(name)]
        return self._control("Who died is in", "died_if", chosen, (CHOOSE, *columns), "died_at")

    def _about_variable(self, name: str, rule: VariableMapping) -> Iterator[Control]:
        if rule.is_site:
            moments = [
                (f"{hour}", f"Hour {hour} of the stay" if hour else "At admission") for hour in (0, 24, 48)
            ]
            chosen = rule.known_at if isinstance(rule.known_at, str | None) else f"{rule.known_at:g}"
            if self.mapping.layout != "stays":
                moments = [("row_time", "At the row's time")]
            if chosen and chosen not in dict(moments):
                moments.append((chosen, f"Hour {chosen} of the stay"))
            yield self._control("First known", "known_at", chosen, (CHOOSE, *moments), name)
            return
        entry, rows = VARIABLES[rule.variable or ""], self._values.get(name)
        if rows is None:
            return
        if entry.divisors and rows["unit"].has_nulls():
            asked = any(question.about == name for question in self.questions)
            likely = likeliest_unit(entry, as_numbers(rows["text"])) if asked else None
            units = [
                (unit, unit + " (fits the values)" * (unit == likely))
                for unit in entry.accepted_units
                if unit
            ]
            if rule.unit and rule.unit not in dict(units):
                units.append((rule.unit, rule.unit))
            unstated = (
                CHOOSE
                if asked or entry.needs_unit
                else ("", " or ".join(u or "fraction" for u in entry.unlabelled or [entry.unit]))
            )
            yield self._control("Unit", "unit", rule.unit, (unstated, *units), name)
        if rule.otherwise is None:
            yield from self._translations(name, rule, entry, rows["text"])

    def _translations(
        self, name: str, rule: VariableMapping, entry: Variable, text: pl.Series
    ) -> Iterator[Control]:
        if levels := ("no", "yes") if entry.kind == "flag" else entry.levels:
            plain = {*levels, *map(str, range(len(levels))), "true", "false", "y", "n"}
            meanings = (CHOOSE, *((str(n), level) for n, level in enumerate(levels)), (UNKNOWN, "unknown"))
            for word in text.unique().sort().head(_WORDS):
                if word in rule.values or word.lower().removesuffix(".0") not in plain:
                    meant = rule.values.get(word, "")
                    chosen = UNKNOWN if meant is None else meant if isinstance(meant, str) else f"{meant:g}"
                    yield self._control(f"“{word}” means", "word", chosen, meanings, name, word)

    def _control(
        self,
        label: str,
        setting: str,
        value: str | None,
        choices: Options = (),
        subject: str = "",
        word: str = "",
    ) -> Control:
        address = {"table": self.position, "setting": setting, "subject": subject, "word": word}
        return Control(label, address, value or "", (Group("", choices),) if choices else None)


def _use_of(rule: VariableMapping) -> str:
    if rule.is_site:
        return "categories" if rule.categories else "site"
    return "pair" if rule.part else f"variable:{rule.variable}"
