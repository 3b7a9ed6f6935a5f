-- Each cookie's arm, drawn from the first traveller id that it had during the experiment. No later merge or split
-- moves it, since the history keeps that id.
{% set share = var('tripstitch_holdout_share', 0.1) | float %}
{% if not 0 < share < 1 %}
    {{ exceptions.raise_compiler_error('tripstitch_holdout_share must be between 0 and 1, such as 0.1') }}
{% endif %}
{% set name = dbt.string_literal(dbt.escape_single_quotes(var('tripstitch_holdout_name', 'holdout') ~ ':')) %}
{% set start = "cast('" ~ var('tripstitch_holdout_start', '1970-01-01') ~ "' as " ~ dbt.type_timestamp() ~ ")" %}

with ids as (
    select
        cookieId as cookie_id,
        travellerId as unit_id,
        greatest(validFrom, {{ start }}) as assigned_at,
        row_number() over (partition by cookieId order by validFrom, validTo nulls last) as id_rank
    from {{ var('tripstitch_history') }}
    where validTo is null or validTo > {{ start }}
),

arms as (
    select
        ids.cookie_id,
        ids.unit_id,
        ids.assigned_at,
        travellers.travellerId as traveller_id,
        -- Hexadecimal digits are compared as text, which needs no warehouse's own functions.
        case
            when substring({{ dbt.hash(name ~ ' || ids.unit_id') }}, 1, 6) < '{{ "%06x" | format((share * 16 ** 6) | int) }}'
                then 'holdout'
            else 'personalised'
        end as arm
    from ids
    inner join {{ var('tripstitch_travellers') }} as travellers on travellers.cookieId = ids.cookie_id
    where ids.id_rank = 1
)

select
    *,
    min(arm) over (partition by traveller_id) <> max(arm) over (partition by traveller_id) as is_mixed
from arms
