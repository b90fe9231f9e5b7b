# Servers and credentials that the chart does not make. scripts/check-cluster installs this too.
postgres: {bundled: false}
nats: {bundled: false}
secrets:
  databaseUrl: {name: existing, key: postgres}
  natsUrl: {name: existing, key: nats}
  operatorToken: {name: existing, key: operator}
  serviceToken: {name: existing, key: service}
