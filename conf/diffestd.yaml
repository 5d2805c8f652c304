# The configuration of diffestd. `man diffestd.yaml` lists every key.
# After an edit: `diffestd --check`, then `systemctl reload diffestd`.
#
# As it stands, this opens no network port. It learns the level and scatter of each sensor that
# you tell it about, and which sensors are alike:
#
#   printf 'sensor,value\nhall,20.1\nhall,20.4\nhall,19.9\nhall,20.2\n' | sudo diffestctl send
#   diffestctl

models:
  level:
    type: normal
    fields: [value]
    by: sensor          # one estimate for each value of this field
    half_life: 7d       # older readings fade

  # Operating modes, such as off, idle and running.
  # pump: {type: mixture, fields: [amps, vibration], components: auto}

  # A calibration line. A sensor with no reference gets the fleet's.
  # pm:
  #   type: regression
  #   response: reference
  #   fields: [pm25, humidity]

# Where readings come from: JSON lines, or tables with a header.
inputs:
  - socket: /run/diffestd/ingest.sock
  # - file: /var/log/sensors/*.csv
  # - mqtt: {broker: localhost, topics: [zigbee2mqtt/+]}

# Values that mean "no reading", and the range that a sensor can really give.
# fields:
#   value: {missing: [85, -127], range: [-40, 60]}

# Where corrected readings go, and a program to run when an alert is raised or cleared.
# outputs:
#   - file: /var/log/diffestd/corrected.csv
# notify: [/usr/local/bin/tell-me]

# Pool with other nodes. Make the key once, and copy it to each of them:
#   sudo sh -c 'umask 077; diffestctl keygen > /etc/diffestd/network.key'
# gossip:
#   listen: tcp://0.0.0.0:7370
#   peers: [tcp://gateway-2:7370]
#   key_file: /etc/diffestd/network.key

# Each node needs a name of its own. The default is the host name.
# node: gateway-1

# The status page and Prometheus metrics. Whoever can reach this address can read the estimates.
# http: 127.0.0.1:7371
