"""Instances and answers from files, for `rsi solve` and `rsi grade`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from rsi.errors import TaskError, UsageError
from rsi.tasks.adapters.dataset import DataSet
from rsi.tasks.adapters.examples import read_cases
from rsi.tasks.builtin.stated import bare, posed
from rsi.tasks.faults import Malformed, blaming, shown
from rsi.tasks.formats.format import Format, format_of
from rsi.tasks.json_values import json_values, read_text
from rsi.tasks.task import Invalid, Problem, Task, Wrong, json_copy
from rsi.text import one_line

MAX_MB = 64


@dataclass(frozen=True)
class NamedInstance:
    name: str
    instance: JsonValue
    path: Path
    reference: JsonValue = None


@dataclass(frozen=True)
class Appraisal:
    valid: bool
    objective: float | None
    """In the problem's own unit; None for an invalid answer, or an example with no expected one."""
    reason: str = ""


def read_instances(task: Task, path: Path) -> list[NamedInstance]:
    with blaming(path):
        if isinstance(task, DataSet):
            instances = [
                NamedInstance(f"{one_line(path.stem)}:{number}", instance, path, expected)
                for number, instance, expected in read_cases(path, task.examples)
            ]
        else:
            text, form = read_text(path, MAX_MB), format_of(task)
            instances = _built_in(task, form, path, text) if form else _users_own(task, path, text)
            _refuse_repeats(named.name for named in instances)
        if not instances:
            raise Malformed("it has a header and nothing else; add the rows to solve")
        return instances


def read_answers(task: Task, path: Path, instances: Sequence[NamedInstance]) -> list[JsonValue]:
    """One answer for each instance, in their order."""
    with blaming(path):
        text = read_text(path, MAX_MB)
        form = format_of(task)
        if form and form.parse_answer and not _is_json(path, text):
            answers = [form.parse_answer(text)]
        else:
            answers = json_values(text)
        if records := _solve_records(answers):
            return _matched_by_name(records, instances)
        if len(answers) != len(instances):
            raise Malformed(
                f"it holds {len(answers)} answer(s) for {len(instances)} instance(s); "
                "give one for each, on its own line"
            )
        return answers


def appraise(task: Task, named: NamedInstance, answer: JsonValue) -> Appraisal:
    if isinstance(task, DataSet) and named.reference is None:
        return Appraisal(True, None)
    try:
        if form := format_of(task):
            return Appraisal(True, form.objective(bare(task, named.instance), answer))
        return Appraisal(True, task.measure(Problem(named.instance, named.reference), answer))
    except Wrong as why:
        return Appraisal(True, task.failure, why.reason)
    except Invalid as why:
        return Appraisal(False, None, why.reason)
    except TaskError as error:
        raise UsageError(
            f"{named.path}: check that {named.name} is like the generator's instances, for {error}"
        ) from error


def _is_json(path: Path, text: str) -> bool:
    return path.suffix in (".json", ".jsonl") or text.lstrip().startswith(("{", "["))


def _built_in(task: Task, form: Format, path: Path, text: str) -> list[NamedInstance]:
    parse = None if _is_json(path, text) else form.parse
    listed = parse(text) if parse else _unpacked(json_values(text))
    instances = []
    for name, fields in zip(_default_names(path, len(listed)), listed, strict=True):
        if isinstance(fields, dict) and isinstance(fields.get("name"), str):
            name = one_line(fields["name"]) or name
        try:
            instances.append(NamedInstance(name, posed(task, form.to_instance(fields)), path))
        except Malformed as fault:
            raise Malformed(f"in {name}, {fault}") from None
    return instances


def _unpacked(values: list[JsonValue]) -> Sequence[object]:
    """Instances may also come as one array, or as one object that names them."""
    match values:
        case [[_, *_] as array]:
            return array
        case [dict(named)] if named:
            inner = {name: fields for name, fields in named.items() if isinstance(fields, dict)}
            if len(inner) == len(named):
                return [{**fields, "name": name} for name, fields in inner.items()]
    return values


def _users_own(task: Task, path: Path, text: str) -> list[NamedInstance]:
    values = json_values(text)
    wanted = _kind(task.draw(0).instance)
    match values:
        case [[_, *_] as array] if task.reference or wanted != "an array":
            values = list(array)
    instances = []
    for name, value in zip(_default_names(path, len(values)), values, strict=True):
        problem = _problem(task, name, value)
        if (found := _kind(problem.instance)) != wanted:
            raise Malformed(f"{name} is {found}; an instance of {task.name!r} must be {wanted}")
        instances.append(NamedInstance(name, problem.instance, path, problem.reference))
    return instances


def _problem(task: Task, name: str, value: JsonValue) -> Problem:
    try:
        value = json_copy(value)
    except (ValueError, RecursionError):
        raise Malformed(f"{name} holds NaN, an infinity or deep nesting; remove it") from None
    if not task.reference:
        return Problem(value)
    if isinstance(value, dict) and value.keys() == {"instance", "reference"}:
        return Problem(value["instance"], value["reference"])
    raise Malformed(
        f"{task.name!r} grades against a reference answer; "
        f'write {name} as {{"instance": ..., "reference": ...}}'
    )


def _kind(value: JsonValue) -> str:
    kinds = {dict: "an object", list: "an array", str: "a string", bool: "a boolean"}
    return "null" if value is None else kinds.get(type(value), "a number")


def _default_names(path: Path, count: int) -> list[str]:
    stem = one_line(path.stem)
    return [stem] if count == 1 else [f"{stem}:{place + 1}" for place in range(count)]


def _refuse_repeats(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise Malformed(f"{shown(name)} appears {count} times; use each name once")


def _solve_records(values: list[JsonValue]) -> list[tuple[str, JsonValue]]:
    """Names and answers, if these are the objects that `rsi solve --json` prints."""
    listed = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    records = [
        (str(value["instance"]), value["answer"])
        for value in listed
        if isinstance(value, dict) and "instance" in value and "answer" in value
    ]
    return records if len(records) == len(listed) else []


def _matched_by_name(
    records: list[tuple[str, JsonValue]], instances: Sequence[NamedInstance]
) -> list[JsonValue]:
    _refuse_repeats(name for name, _ in records)
    answers, names = dict(records), [named.name for named in instances]
    if strangers := answers.keys() - names:
        raise Malformed(
            f"it answers {shown(min(strangers))}, which is not among {shown(names)}; "
            "grade it against the file that was solved"
        )
    if missing := [name for name in names if name not in answers]:
        raise Malformed(f"it has no answer for {shown(missing[0])}; give one for each instance")
    return [answers[name] for name in names]
