"""The reclaim engines that a kernel can run, and the switches that choose each."""

import enum


class Engine(enum.StrEnum):
    STRATA = "strata"
    MGLRU = "mglru"
    CLASSIC = "classic"
    STRATA_NO_HEAT = "strata-noheat"
    CLASSIC_WITH_HEAT = "classic-heat"

    @property
    def is_stock(self) -> bool:
        return self in (Engine.MGLRU, Engine.CLASSIC)

    @property
    def boot_switch(self) -> str:
        return "off" if self.is_stock else "on"

    @property
    def lru_gen_enabled(self) -> str:
        return "n" if self in (Engine.CLASSIC, Engine.CLASSIC_WITH_HEAT) else "y"

    @property
    def has_heat(self) -> bool:
        return self in (Engine.STRATA, Engine.CLASSIC_WITH_HEAT)
