fields:
  damp: {formula: "max(pm25, 0) * `rel hum` / 100 ^ -(hour >= 6)"}
  kilowatts: {increase_of: kwh, per: 1h}
models:
  pm:
    type: regression
    response: kilowatts
    fields: [pm25, damp]
    by: [site, sensor]
    when: not (damp < 95 and weekday != 7) or running
    period: 1h
    grace: 2h
