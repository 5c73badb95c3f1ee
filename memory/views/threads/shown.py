"""What every panel is drawn from."""

from dataclasses import dataclass

from memory.models.executions import Execution, Load
from memory.models.tool_events import ToolEvent


@dataclass(frozen=True, slots=True)
class Shown:
    execution: Execution
    load: Load | None
    events: list[ToolEvent]
    # The query string.
    given: dict[str, str]
