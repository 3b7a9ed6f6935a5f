{{ config(materialized='table') }}

select
    row_number() over () as event_id,
    cookieId as cookie_id,
    "timestamp" as event_time,
    userKey as login,
    os as device,
    channel,
    conversion
from read_json('events.jsonl', columns = {
    cookieId: 'varchar', "timestamp": 'timestamp', userKey: 'varchar', os: 'varchar', channel: 'varchar', conversion: 'double'
})
