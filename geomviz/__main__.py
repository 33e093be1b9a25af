from geomviz.cli.main import main

main()
