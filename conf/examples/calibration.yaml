# Corrects cheap air sensors by a reference instrument, and watches them for drift.
# See docs/guides/calibration.md.
inputs:
  - {file: "sensors/{sensor}.csv", time: time}    # time,pm25,humidity
  - {file: "reference/{sensor}.csv", time: time}  # time,reference
fields:
  damp: {formula: pm25 * humidity / 100}  # wet dust looks bigger
models:
  pm:
    type: regression
    response: reference
    fields: [pm25, humidity, damp]
    by: sensor
    period: 1h
  drift: {type: signal, fields: [pm25], by: sensor}
outputs:
  - {file: corrected.csv, models: [pm]}
