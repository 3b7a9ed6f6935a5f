{{ config(materialized='table') }}

select * from read_csv('results/history.csv', types = {
    cookieId: 'varchar', travellerId: 'varchar', validFrom: 'timestamp', validTo: 'timestamp'
})
