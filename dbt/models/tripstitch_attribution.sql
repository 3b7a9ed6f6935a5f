-- Bookings and their value by channel, for first and last touch under each identity.
{% for touch in ['first', 'last'] %}
select
    identity_name,
    '{{ touch }}' as touch,
    {{ touch }}_channel as channel,
    count(*) as bookings,
    sum(booking_value) as booking_value
from {{ ref('tripstitch_journeys') }}
group by identity_name, {{ touch }}_channel
{% if not loop.last %}union all{% endif %}
{% endfor %}
