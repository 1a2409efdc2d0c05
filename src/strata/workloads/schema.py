"""What a workload's file holds."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from strata.sizes import parse_size

Value = int | float | str


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Parameter(_Table):
    """A setting, which the script sees as a shell variable. Sizes arrive in bytes."""

    help: str
    kind: Literal["size", "integer", "number", "text"] = "text"
    default: str = ""
    choices: tuple[str, ...] = ()
    range: tuple[str, str] | None = None
    # The values to run in turn unless the user gives one.
    sweep: tuple[str, ...] = ()

    def parse(self, text: str) -> Value:
        if self.choices and text not in self.choices:
            raise ValueError(f"expected one of {', '.join(self.choices)}")
        if self.kind == "text":
            return text
        value = self._quantity(text)
        if self.range:
            low, high = self.range
            if not self._quantity(low) <= value <= self._quantity(high):
                raise ValueError(f"expected a value from {low} to {high}")
        return value

    def _quantity(self, text: str) -> int | float:
        if self.kind == "size":
            return parse_size(text)
        try:
            return int(text) if self.kind == "integer" else float(text)
        except ValueError:
            whole = "whole " if self.kind == "integer" else ""
            raise ValueError(f"expected a {whole}number") from None


class Guest(_Table):
    memory: Annotated[int, BeforeValidator(parse_size)]
    # The size parameters that are added to `memory`.
    memory_grows_by: tuple[str, ...] = ()
    cpus: int = 1
    parallel: bool = False


class Workload(_Table):
    summary: str
    # What the script counts as `operations`.
    unit: str
    # The host's programs that the script runs.
    needs: tuple[str, ...] = ()
    # Further figures that the script reports, with their headings.
    columns: dict[str, str] = {}
    guest: Guest
    parameters: dict[str, Parameter]
    script: str
