"""The `mcp` command."""

from typer import Context

from scene_graph_ros.cli.options import GraphOrLive, Settings, needing_ros
from scene_graph_ros.extras import require


def mcp(
    options: Settings,
    context: Context,
    graph: GraphOrLive = None,
) -> None:
    """Serve a map to a language model. This is an MCP server on standard input and output."""
    require('mcp', 'scene-graph mcp')
    from scene_graph_ros.assistant.server import server_of
    from scene_graph_ros.assistant.tools import Tools

    config = options.load('goal')
    if graph:
        server_of(Tools.saved(graph, config)).run()
        return
    with needing_ros():
        from scene_graph_ros.nodes.assistant import live_tools
    with live_tools(config, context.obj) as tools:
        server_of(tools).run()
