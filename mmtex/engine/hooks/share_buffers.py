"""Scoring one model on every rank."""

from mmengine import dist
from mmengine.hooks import Hook
from mmengine.runner import Runner


class ShareBuffersHook(Hook):
    """Gives every rank the first one's norm statistics before scoring.

    Plain batch norm keeps its own on each rank. The first rank's are the ones that are saved, so
    the score is then the checkpoint's.
    """

    priority = "HIGHEST"

    def before_val(self, runner: Runner) -> None:
        for buffer in runner.model.buffers():
            dist.broadcast(buffer)

    def after_train(self, runner: Runner) -> None:
        self.before_val(runner)
