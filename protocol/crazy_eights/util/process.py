"""Child process trees that cannot outlive this process."""

import contextlib
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any


def quote_command(args: list[str]) -> str:
    """Join `args` into a command line, quoted for this platform's shell."""
    return subprocess.list2cmdline(args) if os.name == "nt" else shlex.join(args)


class ProcessTree:
    """A child process and its descendants, killed by `kill` or when this process exits or dies.

    They run in their own process group, so only the parent receives the terminal's Ctrl-C.
    """

    def __init__(self, command: str | list[str], **popen_options: Any) -> None:
        """Start `command`, through the shell if it is a string."""
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **popen_options,
        )
        self._kill_group = _kill_on_parent_exit(self.process.pid)
        self._kill_lock = threading.Lock()

    def kill(self, timeout: float = 0) -> None:
        """Wait up to `timeout` seconds for the child to exit, then kill the whole tree."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout)
        with self._kill_lock:
            self._kill_group()
            self._kill_group = lambda: None
        self.process.wait()


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    def _kill_on_parent_exit(pid: int) -> Callable[[], object]:
        """Assign `pid` to a kill-on-close job object. Return a function that closes its handle."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (class 9), zeroed except for LimitFlags.
        limits = (wintypes.DWORD * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        access = 0x0101  # PROCESS_SET_QUOTA | PROCESS_TERMINATE
        process = wintypes.HANDLE(kernel.OpenProcess(access, False, pid))
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)
        return lambda: kernel.CloseHandle(job)

else:

    def _kill_on_parent_exit(pid: int) -> Callable[[], object]:
        """Start a shell that kills group `pid` at EOF. Return a function that closes its pipe."""
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -s KILL -- -{pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return watchdog.communicate
