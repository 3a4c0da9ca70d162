"""Where panels come from: files, the registry of published data, and the simulator."""
