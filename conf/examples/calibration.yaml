# A new air sensor borrows the fleet's slopes and keeps its own offset.
# See docs/guides/calibration.md.
models:
  pm:
    type: regression
    response: reference
    fields: [pm25, humidity]
    by: sensor
    half_life: 90d  # sensors age
    parameters:
      intercept: {share: never}
