-- The person whom each cookie is taken for, under each of the three identities.
with cookies as (
    select
        cookie_id,
        -- A cookie with several logins is a shared device, and nobody's.
        case when count(distinct login) = 1 then min(login) end as login,
        min(traveller_id) as traveller_id
    from {{ ref('tripstitch_events') }}
    group by cookie_id
)

{% for name, person in [
    ('cookies', "'cookie:' || cookie_id"),
    ('logins', "coalesce('login:' || login, 'cookie:' || cookie_id)"),
    ('tripstitch', "coalesce(traveller_id, 'cookie:' || cookie_id)"),
] %}
select '{{ name }}' as identity_name, cookie_id, {{ person }} as person_id from cookies
{% if not loop.last %}union all{% endif %}
{% endfor %}
