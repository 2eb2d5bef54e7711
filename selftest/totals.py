"""A plugin that ends pytest's output with the totals alone on a line, for scripts to find."""

import pytest


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or config.option.help:
        return

    def total(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    line = f"{total('passed')} passed, {total('failed', 'error')} failed"
    if skipped := total("skipped", "xfailed"):
        line += f", {skipped} skipped"
    reporter.write_line(line)
