from scene_graph_ros.cli.main import main

main()
