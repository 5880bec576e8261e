"""One configuration for files and streams: a TOML file, overridden by the environment, overridden by options."""

from tamis.config.loading import load
from tamis.config.model import Config, EpochSettings, StageName

__all__ = ["Config", "EpochSettings", "StageName", "load"]
