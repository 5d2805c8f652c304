# Which fridge is unlike the rest, and since when? See docs/guides/cold-chain.md.
fields:
  temperature: {missing: [85, -127], range: [-40, 60]}  # a DS18B20's error codes
models:
  fridge:
    type: normal
    fields: [temperature]
    by: probe
    half_life: 200 observations
    parameters:
      mean: {tolerance: 0.5}  # half a degree does not matter
