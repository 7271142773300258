"""Snakemake finds a logger plug-in by the name of its package, and takes these two names from it."""

from pulab.pipeline.display import Display as LogHandler
from pulab.pipeline.display import Settings as LogHandlerSettings

__all__ = ["LogHandler", "LogHandlerSettings"]
