"""QoG beside other ways to build, hand over and solve a QUBO. `tools/compare` runs it."""
