# docs/warehouse.md describes the models and their variables.
name: tripstitch
version: 0.2.0
config-version: 2
require-dbt-version: '>=1.8.0'

models:
  tripstitch:
    +materialized: table
