"""Writes dashboards/*.json. Run it after changing a panel; a test checks that the two agree."""

from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import BigValueColorMode, DataSourceRef
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync, VariableRefresh

SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


def number(title, unit, query):
    target = prometheus.Dataquery().ref_id("A").expr(query).instant()
    panel = stat.Panel().title(title).unit(unit).datasource(SOURCE).with_target(target)
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    return panel.color_mode(BigValueColorMode.NONE).span(6).height(4)


def chart(title, unit, queries):
    """`queries` maps each legend to its expression."""
    panel = timeseries.Panel().title(title).unit(unit).datasource(SOURCE).min(0).span(12).height(8)
    panel.legend(common.VizLegendOptions().show_legend(True))
    for letter, (legend, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(legend))
    return panel


def rate(series):
    return f"rate(streamclust_{series}[$__rate_interval])"


def p99(name):
    return f"histogram_quantile(0.99, sum by (le) ({rate(f'{name}_seconds_bucket')}))"


def service():
    def events(name):
        return f"sum(increase(streamclust_{name}_total[$__rate_interval]))"

    def worst(query):
        return {"{{subscription}}": f"topk(10, max by (subscription) ({query}))"}

    return [
        number("Workers up", "none", 'sum(up{job="streamclust"})'),
        number("Subscriptions", "none", "count(count by (subscription) (streamclust_lag))"),
        number("Largest lag, records", "short", "max(streamclust_lag)"),
        number("Oldest front page", "s", "max(streamclust_front_page_age_seconds)"),
        chart("Records read a second", "short", {"{{instance}}": rate("consumed_total")}),
        chart("Matches a second, top 10", "short", worst(rate("matched_total"))),
        chart("Lag in records, top 10", "short", worst("streamclust_lag")),
        chart("Rejects a second", "short", {"{{reason}}": f"sum by (reason) ({rate('rejected_total')})"}),
        chart("Times, 99th percentile", "s", {name: p99(name) for name in ("batch", "commit", "upkeep")}),
        chart(
            "Trouble",
            "short",
            {
                "server errors": events("errors"),
                "refused commits": events("fenced"),
                "lost offsets": events("lost_offsets"),
            },
        ),
        chart("Largest story's share, top 10", "percentunit", worst("streamclust_largest_story_share")),
        chart(
            "Posts a minute by source, top 10",
            "short",
            {"{{source}}": f"topk(10, 60 * max by (source) ({rate('source_posts_total')}))"},
        ),
        chart(
            "Sources that are down",
            "none",
            {"{{source}}": "1 - (max by (source) (streamclust_source_up) == 0)"},
        ),
        chart("Partitions held", "none", {"{{instance}}": "streamclust_partitions"}),
        chart(
            "CPU",
            "percentunit",
            {"{{instance}}": 'rate(process_cpu_seconds_total{job="streamclust"}[$__rate_interval])'},
        ),
        chart("Memory", "bytes", {"{{instance}}": 'process_resident_memory_bytes{job="streamclust"}'}),
    ]


def subscription():
    # A name holds no quotation mark or backslash, so it needs no escaping.
    chosen = "{subscription=${subscription:doublequote}}"

    def level(name):
        return f"max(streamclust_{name}{chosen})"

    def speed(name):
        return f"max({rate(f'{name}_total{chosen}')})"

    return [
        number("Messages matched", "short", level("matched_total")),
        number("Live stories", "short", level("live_stories")),
        number("Lag, records", "short", level("lag")),
        number("Front page's age", "s", level("front_page_age_seconds")),
        chart("Messages a second", "short", {"matched": speed("matched"), "duplicates": speed("duplicates")}),
        chart("Lag in records", "short", {"lag": level("lag")}),
        chart("Kept", "short", {"messages": level("live_messages"), "stories": level("live_stories")}),
        chart("Upkeep a minute", "short", {name: f"60 * {speed(name)}" for name in ("merges", "splits")}),
        chart("Largest story's share", "percentunit", {"share": level("largest_story_share")}),
        chart("Catching up", "bool_yes_no", {"catching up": level("catching_up")}),
    ]


def render(name, panels, *variables):
    board = dashboard.Dashboard(f"streamclust: {name}").uid(f"streamclust-{name}").tags(["streamclust"])
    board.time("now-1h", "now").refresh("30s").tooltip(DashboardCursorSync.CROSSHAIR)
    for variable in (dashboard.DatasourceVariable("datasource").type("prometheus"), *variables):
        board.with_variable(variable)
    for panel_id, panel in enumerate(panels, start=1):
        board.with_panel(panel.id(panel_id))
    return JSONEncoder(sort_keys=True, indent=2).encode(board.build()) + "\n"


def dashboards():
    choice = dashboard.QueryVariable("subscription").query("label_values(streamclust_lag, subscription)")
    choice.datasource(SOURCE).refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
    return {
        "service.json": render("service", service()),
        "subscription.json": render("subscription", subscription(), choice),
    }


if __name__ == "__main__":
    for file, text in dashboards().items():
        (Path(__file__).with_name("dashboards") / file).write_text(text)
