"""Which system calls a confined program may make: all that Landlock leaves open is closed here.

ASK hands a call to the broker. Forks are never handed over: a signal interrupts a call that waits
for an answer, and shells do not expect that of fork.
"""

import errno
import fcntl
import os
import socket
from typing import Literal

from rsi.runs.bpf import ALLOW, ASK, Arg, Rule, fail
from rsi.runs.landlock import SIGNAL_ABI, TRUNCATE_ABI

Network = Literal["none", "gateway", "open"]

DENY, ABSENT, UNSUPPORTED = fail(errno.EPERM), fail(errno.ENOSYS), fail(errno.EOPNOTSUPP)
UNREACHABLE = fail(errno.ENETUNREACH)
SIGNAL_CALLS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
SCHEDULING_CALLS = "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler"

_NEW_USER_NAMESPACE, _SET_DUMPABLE, _SET_OWNER_EX, _SOCKET_TYPE = 0x10000000, 4, 15, 0xF
_FILE_SYSTEM_IOCTLS = (0x58, 0x66, 0x76, 0x94)
_TIOCSTI, _FIOSETOWN, _SIOCSPGRP = 0x5412, 0x8901, 0x8902


def policy(abi: int, network: Network, *, metered: bool) -> list[Rule]:
    return [*_files(abi), *_processes(abi), *_kernel(), *_network(network), *_meters(metered)]


def _files(abi: int) -> list[Rule]:
    rules = [
        Rule("chmod fchmod fchmodat utimensat", ASK),
        Rule("chown fchown lchown fchownat utime utimes futimesat", DENY),
        Rule("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", UNSUPPORTED),
        Rule("fcntl", DENY, [Arg(1, fcntl.F_SETLEASE)]),
        # These change a file's flags through a descriptor that was opened only to read.
        *(Rule("ioctl", fail(errno.ENOTTY), [Arg(1, k << 8, 0xFF00)]) for k in _FILE_SYSTEM_IOCTLS),
    ]
    if abi < TRUNCATE_ABI:
        rules += [Rule("truncate", DENY), Rule("openat2", ABSENT)]
        # O_TRUNC empties a file even when it is not opened to write.
        rules += [
            Rule(call, DENY, [Arg(index, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE)])
            for call, index in (("open", 1), ("openat", 2))
            for mode in (os.O_RDONLY, os.O_ACCMODE)
        ]
    return rules


def _processes(abi: int) -> list[Rule]:
    rules = [
        Rule("ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp", DENY),
        Rule("ioprio_set migrate_pages move_pages", DENY),
        Rule(SCHEDULING_CALLS, ALLOW, [Arg(0, 0)]),
        Rule(SCHEDULING_CALLS, ASK),
        Rule("setpriority", ALLOW, [Arg(0, os.PRIO_PROCESS), Arg(1, 0)]),
        Rule("setpriority", ASK, [Arg(0, os.PRIO_PROCESS)]),
        Rule("setpriority", DENY),
        # Unanswered once a run is over, so that nothing can slip from group to group as we kill.
        Rule("setsid setpgid", ASK),
        Rule("ioctl", DENY, [Arg(1, _TIOCSTI)]),
    ]
    if abi < SIGNAL_ABI:
        rules += [Rule(SIGNAL_CALLS, ASK), Rule("pidfd_send_signal", ABSENT)]
        # A descriptor's owner is sent signals.
        rules += [Rule("fcntl", DENY, [Arg(1, how)]) for how in (fcntl.F_SETOWN, _SET_OWNER_EX)]
        rules += [Rule("ioctl", DENY, [Arg(1, how)]) for how in (_FIOSETOWN, _SIOCSPGRP)]
    return rules


def _kernel() -> list[Rule]:
    return [
        Rule("shmget shmat shmctl semget semop semtimedop semctl", DENY),
        Rule("msgget msgsnd msgrcv msgctl mq_open mq_unlink add_key request_key keyctl", DENY),
        Rule("bpf perf_event_open userfaultfd fanotify_init syslog unshare setns", DENY),
        Rule("clone", DENY, [Arg(0, _NEW_USER_NAMESPACE, _NEW_USER_NAMESPACE)]),
        # A filter cannot see what these are asked to do. Libraries fall back on older calls.
        Rule("clone3 io_uring_setup", ABSENT),
    ]


def _network(network: Network) -> list[Rule]:
    # Unix sockets stay shut even to agents: Docker's or systemd's would run anything, unconfined.
    # Half of a datagram pair could write to one.
    rules = [
        Rule("socketpair", ALLOW, [Arg(0, socket.AF_UNIX), Arg(1, kind, _SOCKET_TYPE)])
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    ]
    if network == "open":
        families = (socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
        rules += [Rule("socket", ALLOW, [Arg(0, family)]) for family in families]
        return [*rules, Rule("socket socketpair", DENY)]
    if network == "gateway":
        stream = [Arg(0, socket.AF_INET), Arg(1, socket.SOCK_STREAM, _SOCKET_TYPE)]
        rules += [Rule("socket", ALLOW, [*stream, Arg(2, p)]) for p in (0, socket.IPPROTO_TCP)]
        rules += [
            Rule("connect", ASK),
            # Fast Open connects as it sends.
            Rule("sendto sendmmsg", DENY, [Arg(3, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)]),
            Rule("sendmsg", DENY, [Arg(2, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)]),
        ]
    return [*rules, Rule("socket socketpair connect bind listen", UNREACHABLE)]


def _meters(metered: bool) -> list[Rule]:
    """Ways to hold memory or disk unseen, or to watch other runs."""
    if not metered:
        return []
    return [
        Rule("memfd_create memfd_secret inotify_add_watch", ABSENT),
        Rule("fallocate", UNSUPPORTED),
        Rule("prctl", DENY, [Arg(0, _SET_DUMPABLE)]),
    ]
