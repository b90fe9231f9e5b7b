# List the recipes
default:
    @just --list

# Serve with a private Postgres and NATS
run *args:
    scripts/run {{ args }}

# Run the lints and tests, or only the tests that match a filter
test *filter:
    scripts/test {{ filter }}

# Check formats and run the linters
lint:
    scripts/lint

# Format the Rust code
fmt:
    cargo fmt --all

# Compare search, fetch and dashboard_stats with the two peers
bench *args:
    scripts/bench {{ args }}
