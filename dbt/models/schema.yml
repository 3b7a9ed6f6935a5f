version: 2

models:
  - name: tripstitch_events
    description: Each event, with its cookie's traveller now and as it was known at the time.
    columns:
      - name: event_id
        description: A repeat means that the events have one, or that the results of two runs were loaded together.
        data_tests: [unique, not_null]
  - name: tripstitch_identities
    description: The person whom each cookie is taken for by cookies, by logins alone and by tripstitch.
  - name: tripstitch_journeys
    description: Each booking under each identity, with where it began and its first and last channel.
  - name: tripstitch_attribution
    description: Bookings and their value by identity, touch and channel.
  - name: tripstitch_holdout
    description: Each cookie's arm, which no merge or split moves.
    columns:
      - name: cookie_id
        data_tests: [unique]
  - name: tripstitch_holdout_results
    description: What each arm booked after it was drawn.
