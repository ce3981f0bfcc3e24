"""[notify]: how the operator is told."""

from rsi.settings.table import Table


class NotifySettings(Table):
    pass
