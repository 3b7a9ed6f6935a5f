-- Each event, with its cookie's traveller now and as it was known at the time.
select
    events.*,
    travellers.travellerId as traveller_id,
    history.travellerId as traveller_id_then
from {{ var('tripstitch_events') }} as events
left join {{ var('tripstitch_travellers') }} as travellers
    on travellers.cookieId = events.cookie_id
left join {{ var('tripstitch_history') }} as history
    on history.cookieId = events.cookie_id
    and history.validFrom <= events.event_time
    and (history.validTo is null or events.event_time < history.validTo)
