from rwt_producer.cli.parameters import Plot as Plot
