# Which inverters need a visit? See docs/guides/solar.md.
inputs:
  - file: solar-power.csv
    time: time
    wide: {by: inverter, field: kw}  # each column but the time is an inverter
models:
  power: {type: signal, fields: [kw], by: inverter, period: 15m}
