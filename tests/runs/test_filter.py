"""The filter for each architecture, run on a small model of the kernel's BPF machine."""

import struct
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.errors import RsiError
from rsi.runs.bpf import ALLOW, compile_filter
from rsi.runs.seccomp import ABSENT, policy
from rsi.runs.syscalls import architecture

KILL = 0x80000000
RULES = policy(1, "gateway", metered=True)
MACHINES = st.sampled_from(["x86_64", "aarch64"])
ARGUMENT = st.sampled_from(sorted({arg.value for rule in RULES for arg in rule.when}))


@cache
def program(machine):
    return list(struct.iter_unpack("HBBI", compile_filter(RULES, architecture(machine))))


def verdict(machine, number, args=(0,) * 6, audit_code=None):
    data = struct.pack("IIQ6Q", number, audit_code or architecture(machine).audit_code, 0, *args)
    at = value = 0
    while True:
        operation, if_true, if_false, operand = program(machine)[at]
        at += 1
        match operation:
            case 0x06:
                return operand
            case 0x20:
                [value] = struct.unpack_from("I", data, operand)
            case 0x54:
                value &= operand
            case 0x05:
                at += operand
            case 0x15:
                at += if_true if value == operand else if_false
            case 0x35:
                at += if_true if value >= operand else if_false


@given(MACHINES, st.lists(ARGUMENT, min_size=6, max_size=6))
def test_the_first_matching_rule_decides_each_call(machine, args):
    for name, number in architecture(machine).numbers.items():
        matching = (
            rule.action
            for rule in RULES
            if name in rule.calls.split()
            and all(args[a.index] & a.mask == a.value for a in rule.when)
        )
        assert verdict(machine, number, args) == next(matching, ALLOW)


def test_every_call_in_the_policy_has_its_numbers():
    names = {name for rule in RULES for name in rule.calls.split()}
    assert names <= architecture("x86_64").numbers.keys()
    legacy = {"chmod", "chown", "lchown", "open", "utime", "utimes", "futimesat"}
    assert names - architecture("aarch64").numbers.keys() == legacy


def test_newer_calls_and_other_instruction_sets_are_shut():
    assert verdict("aarch64", 452) == verdict("x86_64", 0x40000000 + 41) == ABSENT
    assert verdict("x86_64", 1, audit_code=0x40000003) == KILL
    with pytest.raises(RsiError, match="riscv64"):
        architecture("riscv64")
