{{ config(materialized='table') }}

select * from read_csv('results/travellers.csv', types = {cookieId: 'varchar', travellerId: 'varchar'})
