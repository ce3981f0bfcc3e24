"""Compiles rules about system calls into a seccomp filter."""

import errno
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rsi.runs.syscalls import NEWEST, Architecture

ALLOW, ASK, _KILL = 0x7FFF0000, 0x7FC00000, 0x80000000
_LOAD, _AND, _JUMP, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x05, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_WHOLE = 0xFFFFFFFF

Instruction = tuple[int, int, int, int]
"""The operation, how far to skip if true and if false, and the operand."""


def fail(code: int) -> int:
    return 0x00050000 | code


@dataclass(frozen=True)
class Arg:
    """Holds if the masked low 32 bits of an argument equal a value."""

    index: int
    value: int
    mask: int = _WHOLE


@dataclass(frozen=True)
class Rule:
    calls: str
    """Names, separated by spaces."""
    action: int
    when: Sequence[Arg] = ()


def compile_filter(rules: Iterable[Rule], machine: Architecture) -> bytes:
    """The first rule that matches decides. A call that none matches is allowed."""
    by_call: dict[int, list[Rule]] = defaultdict(list)
    for rule in rules:
        for name in rule.calls.split():
            if name in machine.numbers:
                by_call[machine.numbers[name]].append(rule)
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, machine.audit_code),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, NEWEST + 1),  # the x32 calls too
        (_RETURN, 0, 0, fail(errno.ENOSYS)),
        *_search(sorted(by_call.items())),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _search(calls: Sequence[tuple[int, list[Rule]]]) -> list[Instruction]:
    """A binary search, since the kernel traces every call through the filter as it loads it."""
    if len(calls) > 12:
        half = len(calls) // 2
        low, high = _search(calls[:half]), _search(calls[half:])
        return [(_IF_AT_LEAST, 0, 1, calls[half][0]), (_JUMP, 0, 0, len(low)), *low, *high]
    code: list[Instruction] = []
    for number, rules in calls:
        body = _decide(rules)
        code += [(_IF_EQUAL, 0, len(body), number), *body]
    return [*code, (_RETURN, 0, 0, ALLOW)]


def _decide(rules: Sequence[Rule]) -> list[Instruction]:
    code: list[Instruction] = []
    for rule in rules:
        block = [(_RETURN, 0, 0, rule.action)]
        for arg in rule.when:
            masking = [(_AND, 0, 0, arg.mask)] if arg.mask != _WHOLE else []
            load = (_LOAD, 0, 0, _ARGUMENTS + 8 * arg.index)
            block = [load, *masking, (_IF_EQUAL, 0, len(block), arg.value), *block]
        code += block
        if not rule.when:
            return code
    return [*code, (_RETURN, 0, 0, ALLOW)]
