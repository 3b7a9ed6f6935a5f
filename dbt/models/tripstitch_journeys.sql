-- One row for each booking under each identity: what its person did in the days before it.
{% set direct = dbt.string_literal(dbt.escape_single_quotes(var('tripstitch_direct_channel', 'direct'))) %}

with events as (
    select identities.identity_name, identities.person_id, events.cookie_id, events.event_id, events.event_time,
        events.device, events.channel, events.conversion
    from {{ ref('tripstitch_events') }} as events
    inner join {{ ref('tripstitch_identities') }} as identities on identities.cookie_id = events.cookie_id
),

steps as (
    select
        booking.identity_name,
        booking.person_id,
        booking.event_id as booking_id,
        booking.event_time as booked_at,
        booking.cookie_id as booking_cookie_id,
        booking.device as booking_device,
        booking.conversion as booking_value,
        step.event_time,
        step.cookie_id,
        step.device,
        step.channel,
        row_number() over (
            partition by booking.identity_name, booking.event_id
            order by step.event_time, step.event_id
        ) as step_rank,
        row_number() over (
            partition by booking.identity_name, booking.event_id
            order by case when step.channel is null then 1 else 0 end, step.event_time, step.event_id
        ) as first_touch_rank,
        row_number() over (
            partition by booking.identity_name, booking.event_id
            order by
                case when coalesce(step.channel, {{ direct }}) = {{ direct }} then 1 else 0 end,
                step.event_time desc,
                step.event_id desc
        ) as last_touch_rank
    from events as booking
    inner join events as step
        on step.identity_name = booking.identity_name
        and step.person_id = booking.person_id
        and step.event_time <= booking.event_time
        and {{ dbt.dateadd('day', var('tripstitch_journey_days', 30), 'step.event_time') }} >= booking.event_time
    -- A negative value is a refund.
    where booking.conversion >= 0
)

select
    identity_name,
    booking_id,
    person_id,
    booked_at,
    booking_cookie_id,
    booking_device,
    booking_value,
    min(event_time) as began_at,
    min(case when step_rank = 1 then cookie_id end) as first_cookie_id,
    min(case when step_rank = 1 then device end) as first_device,
    count(distinct cookie_id) as cookies,
    count(distinct device) as devices,
    coalesce(min(case when first_touch_rank = 1 then channel end), {{ direct }}) as first_channel,
    coalesce(min(case when last_touch_rank = 1 then channel end), {{ direct }}) as last_channel
from steps
group by identity_name, booking_id, person_id, booked_at, booking_cookie_id, booking_device, booking_value
