# Pumps' operating modes, and how often they fail. See docs/guides/machines.md.
models:
  pump:
    type: mixture
    fields: [amps, vibration]
    components: auto
  failures:
    type: poisson
    fields: [failures]
    exposure: hours
