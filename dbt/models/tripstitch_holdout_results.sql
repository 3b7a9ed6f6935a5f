-- What each arm booked after it was drawn. Mixed units stay in: who merges may depend on the arm.
with units as (
    select
        holdout.arm,
        holdout.unit_id,
        max(case when holdout.is_mixed then 1 else 0 end) as is_mixed,
        sum(case when events.conversion >= 0 then 1 else 0 end) as bookings,
        coalesce(sum(events.conversion), 0) as net_value
    from {{ ref('tripstitch_holdout') }} as holdout
    left join {{ ref('tripstitch_events') }} as events
        on events.cookie_id = holdout.cookie_id
        and events.event_time >= holdout.assigned_at
        and events.conversion is not null
    group by holdout.arm, holdout.unit_id
)

select
    arm,
    count(*) as units,
    sum(is_mixed) as mixed_units,
    sum(bookings) as bookings,
    sum(net_value) as net_value,
    avg(1.0 * bookings) as bookings_per_unit,
    stddev_samp(bookings) / sqrt(count(*)) as standard_error
from units
group by arm
