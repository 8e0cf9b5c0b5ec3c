# No optimisation: only the lowerings, which run whatever the pipeline says.
version: 1
gtir: []
oir: []
