# Append this to an example to run it as an ordinary user, with all its files beside it.
node: trial
control: control.sock
state: state
inputs: [socket: ingest.sock]
interval: 250ms
