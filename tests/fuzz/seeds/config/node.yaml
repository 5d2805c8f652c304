node: roof-3
control: control.sock
state: /var/lib/diffestd
interval: 250ms
save_interval: 5m
http: "[::1]:7371"
inputs:
  - {socket: in.sock, group: adm, mode: 0660, format: influx}
  - file: /var/log/*.csv
    start: end
    columns: [time, x]
    time: time
    time_format: "%d.%m.%Y"
  - mqtt: {broker: "hub:1884", topics: [a/+, "b/#"], qos: 0, username: u, password_file: p, tls: true,
           ca_file: ca, cert_file: c, key_file: k, publish: out, publish_interval: 10s, client_id: me}
fields:
  x: {missing: [85, -127], range: [-40, 60]}
models:
  m: {type: normal, fields: x, by: probe, half_life: 3d, where: {unit: [a, b]}, outliers: keep}
gossip:
  listen: tcp://0.0.0.0:7370
  peers: [tcp://roof-2:7370, ipc://bus]
  key_file: network.key
  trust: [roof-2]
  horizon: 8
  heartbeat: 2s
