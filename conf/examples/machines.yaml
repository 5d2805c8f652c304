# Pumps' operating modes, and how often they fail. See docs/guides/machines.md.
models:
  modes:
    type: mixture
    fields: [amps, vibration]
    components: auto
    by: pump
  failures:
    type: poisson
    fields: [failures]
    exposure: hours
    by: pump
