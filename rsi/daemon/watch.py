"""What the operator has set, as of the daemon's last look: rsi.toml and flags/."""

from contextlib import suppress

from rsi.errors import UsageError
from rsi.settings.file import Settings, read_settings
from rsi.store.flags import HALTS, Flag, Flags
from rsi.store.workspace import Workspace


class Watch:
    def __init__(self, workspace: Workspace) -> None:
        """Settings that are broken from the start are refused. Later, the last sound ones hold."""
        self._path, self._folder = workspace.settings, Flags(workspace)
        self._text = self._read_text()
        self.settings = self._read_settings()
        self.flags: list[Flag] = []
        self._misspelt: list[str] = []
        self._broken = ""

    @property
    def fault(self) -> str:
        return self._broken or "".join(self._misspelt[:1])

    @property
    def halt(self) -> str:
        for flag in HALTS:
            if flag in self.flags:
                with suppress(OSError):
                    if why := self._folder.why(flag):
                        return why
                return f"flags/{flag} is on"
        return ""

    def changed(self) -> bool:
        """Look again."""
        before = self._text, self.flags, self._misspelt
        self.flags, self._misspelt = self._folder.on(), self._folder.misspelt()
        if (text := self._read_text()) != self._text:
            self._text = text
            try:
                self.settings, self._broken = self._read_settings(), ""
            except UsageError as fault:
                self._broken = str(fault)
        return before != (self._text, self.flags, self._misspelt)

    def _read_text(self) -> bytes | None:
        with suppress(OSError):
            return self._path.read_bytes()
        return None

    def _read_settings(self) -> Settings:
        settings = read_settings(self._path)
        _ = settings.schedule.zone  # a machine may have none
        return settings
