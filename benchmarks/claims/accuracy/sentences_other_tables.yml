# True descriptions of other_tables.sql, written and labelled by a model. cases.py explains the keys.

- of: students.status
  kind: values
  text: 'Where the student currently stands with the registry: `enrolled`, `graduated`, `withdrawn` or `suspended`.'
  holds:
  - status in ('enrolled', 'graduated', 'withdrawn', 'suspended')
  false_rows: update students set status='deferred' where rowid = (select max(rowid) from students)
- of: students.study_level
  kind: values
  text: Level of the programme being followed (undergraduate, masters, or doctoral).
  holds:
  - study_level in ('undergraduate', 'masters', 'doctoral')
  false_text: Level of the programme being followed (either undergraduate or masters).
  fails:
  - study_level in ('undergraduate', 'masters')
- of: students.fee_status
  kind: values
  text: Tuition is charged according to this classification, which is either 'home' or 'overseas'.
  holds:
  - fee_status in ('home', 'overseas')
  false_rows: update students set fee_status='islands' where rowid = (select max(rowid) from students)
- of: courses.delivery_mode
  kind: values
  text: 'How the course is taught.


    **Allowed values:**

    - `in_person` – all sessions on campus

    - `online` – fully remote

    - `hybrid` – a mix of the two'
  holds:
  - delivery_mode in ('in_person', 'online', 'hybrid')
  false_text: 'How the course is taught.


    **Allowed values:**

    - `in_person` – all sessions on campus

    - `online` – fully remote'
  fails:
  - delivery_mode in ('in_person', 'online')
- of: courses.credits
  kind: values
  text: Credit weighting towards the degree. Courses are worth 10, 15, 20 or 30 credits.
  holds:
  - credits in (10, 15, 20, 30)
  false_rows: update courses set credits=45 where rowid = (select max(rowid) from courses)
- of: enrollments.term
  kind: values
  text: Teaching term in which the course was taken; one of autumn, spring, summer.
  holds:
  - term in ('autumn', 'spring', 'summer')
  false_text: Teaching term in which the course was taken; one of fall, spring, summer.
  fails:
  - term in ('fall', 'spring', 'summer')
- of: enrollments.letter_grade
  kind: values
  text: Letter equivalent of the final mark on the A/B/C/D/F scale, as printed on transcripts.
  holds:
  - letter_grade in ('A', 'B', 'C', 'D', 'F')
  false_rows: update enrollments set letter_grade='W' where rowid = (select max(rowid) from enrollments)
- of: hotels.brand
  kind: values
  text: 'Each property trades under one of the chain''s four brands: Harbour, Metro, Grand and Express.'
  holds:
  - brand in ('Harbour', 'Metro', 'Grand', 'Express')
  - count(distinct brand) = 4
  false_text: 'Each property trades under one of the chain''s three brands: Harbour, Metro and Grand.'
  fails:
  - brand in ('Harbour', 'Metro', 'Grand')
- of: reservations.rate_plan
  kind: values
  text: Rate plan the booking was priced on. BAR = best available rate, ADV = advance purchase, CORP = negotiated corporate rate, PKG = package. No other codes are used.
  holds:
  - rate_plan in ('BAR', 'ADV', 'CORP', 'PKG')
  false_rows: update reservations set rate_plan='STAFF' where rowid = (select max(rowid) from reservations)
- of: reservations.room_type
  kind: values
  text: 'Room category booked. Possible values: single | double | twin | suite'
  holds:
  - room_type in ('single', 'double', 'twin', 'suite')
  false_text: 'Room category booked. Possible values: single | double | family | suite'
  fails:
  - room_type in ('single', 'double', 'family', 'suite')
- of: guest_reviews.sentiment
  kind: values
  text: Overall tone of the review, classified as "positive", "neutral" or "negative" for the guest experience dashboard.
  holds:
  - sentiment in ('positive', 'neutral', 'negative')
  false_text: Overall tone of the review, classified as "positive", "mixed" or "negative" for the guest experience dashboard.
  fails:
  - sentiment in ('positive', 'mixed', 'negative')
- of: tariffs.rate_type
  kind: values
  text: 'Pricing model of the tariff: fixed (price locked for the contract), variable (set by the supplier) or tracker (follows the wholesale market).'
  holds:
  - rate_type in ('fixed', 'variable', 'tracker')
  false_rows: update tariffs set rate_type='time_of_use' where rowid = (select max(rowid) from tariffs)
- of: supply_points.PAYMENT_METHOD
  kind: values
  text: Enum {DIRECT_DEBIT, ON_RECEIPT, TOP_UP} describing how the account holder pays for their energy.
  holds:
  - PAYMENT_METHOD in ('DIRECT_DEBIT', 'ON_RECEIPT', 'TOP_UP')
  false_text: Enum {DIRECT_DEBIT, ON_RECEIPT} describing how the account holder pays for their energy.
  fails:
  - PAYMENT_METHOD in ('DIRECT_DEBIT', 'ON_RECEIPT')
- of: meter_reads
  kind: values
  text: Meter readings used for billing. The `read_type` column tells you where a reading came from and takes the values `remote`, `customer`, `engineer` and `estimated`.
  holds:
  - read_type in ('remote', 'customer', 'engineer', 'estimated')
  false_text: Meter readings used for billing. The `read_type` column tells you where a reading came from and takes the values `remote`, `customer` and `estimated`.
  fails:
  - read_type in ('remote', 'customer', 'estimated')
- of: energy_bills.bill_status
  kind: values
  text: Collections state of the bill — paid, overdue, disputed or written_off — which credit control uses to decide what to chase.
  holds:
  - bill_status in ('paid', 'overdue', 'disputed', 'written_off')
  false_rows: update energy_bills set bill_status='refunded' where rowid = (select max(rowid) from energy_bills)
- of: students.student_number
  kind: several
  text: Registration number shown on the student card. Unique, never null, and made up of the letter S followed by seven digits.
  holds:
  - count(distinct student_number) = count(*)
  - student_number is not null
  - student_number regexp 'S[0-9]{7}'
  false_rows: update students set student_number='S2100013' where rowid = (select max(rowid) from students)
- of: students.gpa
  kind: several
  text: Cumulative grade point average between 0.0 and 4.0. Nullable, as not every student has one on record.
  holds:
  - gpa between 0 and 4
  - count(gpa) < count(*)
  false_text: Cumulative grade point average between 0.0 and 4.0. Populated for every student.
  fails:
  - gpa between 0 and 4
  - gpa is not null
- of: courses
  kind: several
  text: The course catalogue, with one row per `course_code`. Refreshed weekly.
  holds:
  - count(distinct course_code) = count(*)
  - cadence() = 'weekly'
  false_text: The course catalogue, with one row per `faculty`. Refreshed weekly.
  fails:
  - count(distinct faculty) = count(*)
  - cadence() = 'weekly'
- of: enrollments.attempt
  kind: several
  text: Which sitting of the course this is (1 to 3). Always filled in.
  holds:
  - attempt between 1 and 3
  - attempt is not null
  false_rows: update enrollments set attempt=5 where rowid = (select max(rowid) from enrollments)
- of: enrollments.student_id
  kind: several
  text: Required reference to `students.student_id`, identifying who is taking the course.
  holds:
  - student_id is not null
  - student_id in (select p.student_id from students p)
  false_rows: update enrollments set student_id=NULL where rowid = (select max(rowid) from enrollments)
- of: hotels.property_code
  kind: several
  text: Five-character uppercase code that uniquely identifies a hotel in the central reservation system.
  holds:
  - length(property_code) = 5
  - property_code = upper(property_code)
  - count(distinct property_code) = count(*)
  false_text: Three-character uppercase code that uniquely identifies a hotel in the central reservation system.
  fails:
  - length(property_code) = 3
  - count(distinct property_code) = count(*)
- of: reservations.confirmation_code
  kind: several
  text: The 6-character code that guests quote at the front desk. Every reservation has one, and no two reservations share it.
  holds:
  - length(confirmation_code) = 6
  - confirmation_code is not null
  - count(distinct confirmation_code) = count(*)
  false_rows: update reservations set confirmation_code='A01807' where rowid = (select max(rowid) from reservations)
- of: reservations
  kind: several
  text: Room bookings across the chain, keyed by `reservation_id` and loaded hourly. `hotel_id` links each booking to the `hotels` table.
  holds:
  - count(distinct reservation_id) = count(*)
  - cadence() = 'hourly'
  - hotel_id in (select p.hotel_id from hotels p)
  false_text: Room bookings across the chain, keyed by `loyalty_number` and loaded hourly. `hotel_id` links each booking to the `hotels` table.
  fails:
  - count(distinct loyalty_number) = count(*)
- of: reservations.booking_channel
  kind: several
  text: 'Source of the booking (NOT NULL). Values: ''direct'', ''ota'', ''gds'', ''phone''.'
  holds:
  - booking_channel is not null
  - booking_channel in ('direct', 'ota', 'gds', 'phone')
  false_rows: update reservations set booking_channel='walk_in' where rowid = (select max(rowid) from reservations)
- of: guest_reviews.overallScore
  kind: several
  text: Mandatory star score that the guest gave the stay, stored as an integer from 1 (worst) to 5 (best).
  holds:
  - overallScore is not null
  - typeof(overallScore) = 'integer'
  - overallScore between 1 and 5
  false_text: Mandatory star score that the guest gave the stay, stored as an integer from 1 (worst) to 4 (best).
  fails:
  - overallScore between 1 and 4
- of: hotel_occupancy_daily
  kind: several
  text: '**Grain:** one row per hotel_id and stay_date

    **Sources:** `reservations`, `hotels`

    **Refresh:** daily'
  holds:
  - count(distinct hotel_id || '|' || stay_date) = count(*)
  - built_from('reservations')
  - built_from('hotels')
  - cadence() = 'daily'
  false_text: '**Grain:** one row per hotel_id and stay_date

    **Sources:** `reservations`, `hotels`

    **Refresh:** hourly'
  fails:
  - cadence() = 'hourly'
- of: tariffs.tariff_code
  kind: several
  text: Primary key, in the form `TRF-NNN`.
  holds:
  - count(distinct tariff_code) = count(*)
  - tariff_code is not null
  - tariff_code regexp 'TRF-[0-9]{3}'
  false_rows: update tariffs set tariff_code='LEGACY24' where rowid = (select max(rowid) from tariffs)
- of: supply_points.ACCOUNT_NO
  kind: several
  text: Eight-digit billing account number, zero-padded. It is never missing, and it repeats when one account covers several supply points.
  holds:
  - ACCOUNT_NO regexp '[0-9]{8}'
  - ACCOUNT_NO is not null
  - count(distinct ACCOUNT_NO) < count(*)
  false_text: Eight-digit billing account number, zero-padded. It is never missing, and it is unique to each supply point.
  fails:
  - count(distinct ACCOUNT_NO) = count(*)
- of: meter_reads.consumption_kwh
  kind: several
  text: Energy used since the previous reading, in kWh; non-null and non-negative.
  holds:
  - consumption_kwh is not null
  - consumption_kwh >= 0
  false_rows: update meter_reads set consumption_kwh=-212.5 where rowid = (select max(rowid) from meter_reads)
- of: energy_bills
  kind: several
  text: Holds 1,000 customer bills calculated from `meter_reads`, `tariffs` and `supply_points`. Each has its own distinct `bill_number`.
  holds:
  - count(*) = 1000
  - built_from('meter_reads')
  - built_from('tariffs')
  - built_from('supply_points')
  - count(distinct bill_number) = count(*)
  false_text: Holds 25,000 customer bills calculated from `meter_reads`, `tariffs` and `supply_points`. Each has its own distinct `bill_number`.
  fails:
  - count(*) = 25000
- of: enrollments.final_mark
  kind: range
  text: Moderated mark for the course, on a scale of 0–100.
  holds:
  - final_mark between 0 and 100
  false_rows: update enrollments set final_mark=143 where rowid = (select max(rowid) from enrollments)
- of: enrollments.attendance_rate
  kind: range
  text: Share of timetabled sessions that the student attended, expressed as a fraction between 0 and 1.
  holds:
  - attendance_rate between 0 and 1
  false_rows: update enrollments set attendance_rate=41 where rowid = (select max(rowid) from enrollments)
- of: courses.capacity
  kind: range
  text: Number of places on offer. The smallest courses take 20 students and the largest 250.
  holds:
  - min(capacity) = 20
  - max(capacity) = 250
  false_text: Number of places on offer. The smallest courses take 20 students and the largest 120.
  fails:
  - max(capacity) = 120
- of: hotels.star_rating
  kind: range
  text: Official classification of the property; all hotels in the portfolio have at least 3 stars.
  holds:
  - star_rating >= 3
  false_text: Official classification of the property; all hotels in the portfolio have at least 4 stars.
  fails:
  - star_rating >= 4
- of: hotels.latitude
  kind: range
  text: WGS84 latitude in decimal degrees (-90 to 90), used to place the hotel on the map.
  holds:
  - latitude between -90 and 90
  false_rows: update hotels set latitude=387.5 where rowid = (select max(rowid) from hotels)
- of: reservations.nights
  kind: range
  text: Length of stay. Bookings run from 1 to 14 nights.
  holds:
  - nights between 1 and 14
  false_text: Length of stay. Bookings run from 1 to 7 nights.
  fails:
  - nights between 1 and 7
- of: reservations.nightly_rate
  kind: range
  text: Price agreed per room per night, always greater than zero, before city tax is added.
  holds:
  - nightly_rate > 0
  false_rows: update reservations set nightly_rate=-179.5 where rowid = (select max(rowid) from reservations)
- of: reservations.adults
  kind: range
  text: Adults on the booking (min 1, max 4).
  holds:
  - adults between 1 and 4
  false_text: Adults on the booking (min 1, max 2).
  fails:
  - adults between 1 and 2
- of: hotel_occupancy_daily.occupancy_pct
  kind: range
  text: Rooms sold as a percentage of rooms available. Cannot exceed 100.
  holds:
  - occupancy_pct <= 100
  - abs(occupancy_pct - rooms_sold * 100.0 / rooms_available) < 0.01
  false_rows: update hotel_occupancy_daily set occupancy_pct=112.9, rooms_sold=105 where rowid = (select max(rowid) from hotel_occupancy_daily)
- of: meter_reads.signal_dbm
  kind: range
  text: Signal strength reported by the meter's communications hub, with values ranging from -105 to -45 dBm.
  holds:
  - signal_dbm between -105 and -45
  false_text: Signal strength reported by the meter's communications hub, with values ranging from -80 to -45 dBm.
  fails:
  - signal_dbm between -80 and -45
- of: supply_points.ANNUAL_KWH
  kind: range
  text: Estimated yearly consumption, which stays below 20,000 kWh for every supply point and drives the direct debit calculation.
  holds:
  - ANNUAL_KWH < 20000
  false_text: Estimated yearly consumption, which stays below 12,000 kWh for every supply point and drives the direct debit calculation.
  fails:
  - ANNUAL_KWH < 12000
- of: guest_reviews.npsScore
  kind: range
  text: 'Answer to the "how likely are you to recommend us?" question. Valid range: [0, 10].'
  holds:
  - npsScore between 0 and 10
  false_rows: update guest_reviews set npsScore=99 where rowid = (select max(rowid) from guest_reviews)
- of: tariffs.exit_fee
  kind: range
  text: Charge in pounds for leaving before the contract ends, capped at £75.
  holds:
  - exit_fee <= 75
  false_text: Charge in pounds for leaving before the contract ends, capped at £50.
  fails:
  - exit_fee <= 50
- of: students.student_id
  kind: unique
  text: Surrogate key that uniquely identifies a student record.
  holds:
  - count(distinct student_id) = count(*)
  false_rows: update students set student_id=7 where rowid = (select max(rowid) from students)
- of: students.campus_email
  kind: unique
  text: University mailbox issued at matriculation. No two students have the same address.
  holds:
  - count(distinct campus_email) = count(*)
  false_rows: update students set campus_email='u4001@uni.example.edu' where rowid = (select max(rowid) from students)
- of: hotels
  kind: unique
  text: Master list of the chain's properties. Rows are uniquely identified by `hotel_id`.
  holds:
  - count(distinct hotel_id) = count(*)
  false_text: Master list of the chain's properties. Rows are uniquely identified by `city`.
  fails:
  - count(distinct city) = count(*)
- of: reservations.reservation_id
  kind: unique
  text: PK of the reservations table.
  holds:
  - count(distinct reservation_id) = count(*)
  false_rows: update reservations set reservation_id=(select reservation_id from reservations where rowid = 1) where rowid = (select max(rowid) from reservations)
- of: guest_reviews.reservationId
  kind: unique
  text: The stay being reviewed. A guest can review a stay only once, so this column contains no duplicates.
  holds:
  - count(distinct reservationId) = count(*)
  false_rows: update guest_reviews set reservationId=(select reservationId from guest_reviews where rowid = 1) where rowid = (select max(rowid) from guest_reviews)
- of: guest_reviews
  kind: unique
  text: 'Post-stay feedback from hotel guests (primary key: reviewId).'
  holds:
  - count(distinct reviewId) = count(*)
  false_text: 'Post-stay feedback from hotel guests (primary key: submittedDate).'
  fails:
  - count(distinct submittedDate) = count(*)
- of: supply_points.METER_SERIAL
  kind: unique
  text: Serial number stamped on the installed meter, distinct for every row.
  holds:
  - count(distinct METER_SERIAL) = count(*)
  false_rows: update supply_points set METER_SERIAL='EM00060022' where rowid = (select max(rowid) from supply_points)
- of: supply_points
  kind: unique
  text: Premises connections that we supply or have supplied with gas or electricity. `SUPPLY_POINT_ID` is unique across the table, so it is safe to join on.
  holds:
  - count(distinct SUPPLY_POINT_ID) = count(*)
  false_text: Premises connections that we supply or have supplied with gas or electricity. `ACCOUNT_NO` is unique across the table, so it is safe to join on.
  fails:
  - count(distinct ACCOUNT_NO) = count(*)
- of: meter_reads.read_id
  kind: unique
  text: Unique ID assigned to each reading on arrival.
  holds:
  - count(distinct read_id) = count(*)
  false_rows: update meter_reads set read_id=1499 where rowid = (select max(rowid) from meter_reads)
- of: energy_bills.bill_number
  kind: unique
  text: Invoice reference that customers quote when paying; a number is never repeated.
  holds:
  - count(distinct bill_number) = count(*)
  false_rows: update energy_bills set bill_number='INV-00240001' where rowid = (select max(rowid) from energy_bills)
- of: enrollments
  kind: unique
  text: Links students to the courses they take. The combination of `student_id` and `course_code` is unique.
  holds:
  - count(distinct student_id || '|' || course_code) = count(*)
  false_text: Links students to the courses they take. The combination of `student_id` and `academic_year` is unique.
  fails:
  - count(distinct student_id || '|' || academic_year) = count(*)
- of: courses
  kind: unique
  text: Modules offered by the university's faculties, with course_code serving as the natural key.
  holds:
  - count(distinct course_code) = count(*)
  false_text: Modules offered by the university's faculties, with room serving as the natural key.
  fails:
  - count(distinct room) = count(*)
- of: students.matriculated_on
  kind: not_null
  text: Date the student formally joined the university. Never null.
  holds:
  - matriculated_on is not null
  false_rows: update students set matriculated_on=NULL where rowid = (select max(rowid) from students)
- of: courses.faculty
  kind: not_null
  text: Every course has an owning faculty recorded here, which receives its share of fee income.
  holds:
  - faculty is not null
  false_rows: update courses set faculty=NULL where rowid = (select max(rowid) from courses)
- of: enrollments
  kind: not_null
  text: Course registrations and their results. `outcome` is populated on every row.
  holds:
  - outcome is not null
  false_text: Course registrations and their results. `final_mark` is populated on every row.
  fails:
  - final_mark is not null
- of: hotels.city
  kind: not_null
  text: City in which the hotel is located (required).
  holds:
  - city is not null
  false_rows: update hotels set city=NULL where rowid = (select max(rowid) from hotels)
- of: reservations.booked_at
  kind: not_null
  text: Always-present timestamp of when the booking was made; subtract it from the arrival date to get lead time.
  holds:
  - booked_at is not null
  false_rows: update reservations set booked_at=NULL where rowid = (select max(rowid) from reservations)
- of: reservations.loyalty_number
  kind: not_null
  text: Guest's membership number in the loyalty programme. Optional, and often null.
  holds:
  - count(loyalty_number) < count(*) / 2
  false_text: Guest's membership number in the loyalty programme. Mandatory, and never null.
  fails:
  - loyalty_number is not null
- of: hotel_occupancy_daily.adr
  kind: not_null
  text: Average daily rate for the night. The column has no missing values, so there is no need to COALESCE it.
  holds:
  - adr is not null
  false_rows: update hotel_occupancy_daily set adr=NULL where rowid = (select max(rowid) from hotel_occupancy_daily)
- of: guest_reviews
  kind: not_null
  text: Reviews left after check-out. Neither `headline` nor `overallScore` is ever NULL.
  holds:
  - headline is not null
  - overallScore is not null
  false_text: Reviews left after check-out. Neither `headline` nor `npsScore` is ever NULL.
  fails:
  - headline is not null
  - npsScore is not null
- of: supply_points.SUPPLY_START_DATE
  kind: not_null
  text: 'First day on which we were the registered supplier.


    - Nullable: no

    - Owner: Industry Operations'
  holds:
  - SUPPLY_START_DATE is not null
  false_rows: update supply_points set SUPPLY_START_DATE=NULL where rowid = (select max(rowid) from supply_points)
- of: energy_bills
  kind: not_null
  text: Bills sent to energy customers. A `due_on` date is set for all bills, which makes the table suitable for aged-debt reporting.
  holds:
  - due_on is not null
  false_text: Bills sent to energy customers. A `paid_on` date is set for all bills, which makes the table suitable for aged-debt reporting.
  fails:
  - paid_on is not null
- of: tariffs.standing_charge_pence
  kind: not_null
  text: Fixed daily charge in pence, 100% populated.
  holds:
  - standing_charge_pence is not null
  false_text: Fixed daily charge in pence, not populated at all (NULL in every row).
  fails:
  - standing_charge_pence is null
- of: students.campus_email
  kind: format
  text: Holds a valid email address, to which timetable changes and results are sent.
  holds:
  - campus_email regexp '[^@ ]+@[^@ ]+[.][a-z]+'
  false_rows: update students set campus_email='u4400.uni.example.edu' where rowid = (select max(rowid) from students)
- of: students.domicile_country
  kind: format
  text: Country of permanent residence before study, as an ISO 3166-1 alpha-2 code.
  holds:
  - domicile_country in ('GB', 'IN', 'CN', 'NG')
  false_text: Country of permanent residence before study, as an ISO 3166-1 alpha-3 code.
  fails:
  - domicile_country regexp '[A-Z]{3}'
- of: courses.course_code
  kind: format
  text: Catalogue code consisting of three capital letters for the subject and then three digits, e.g. LAW102.
  holds:
  - course_code regexp '[A-Z]{3}[0-9]{3}'
  false_rows: update courses set course_code='bio-18' where rowid = (select max(rowid) from courses)
- of: courses.syllabus_url
  kind: format
  text: HTTPS link to the published syllabus.
  holds:
  - syllabus_url regexp 'https://[^ ]+'
  false_rows: update courses set syllabus_url='see department office' where rowid = (select max(rowid) from courses)
- of: hotels.front_desk_phone
  kind: format
  text: Reception's telephone number in E.164 format.
  holds:
  - front_desk_phone regexp '[+][1-9][0-9]{7,14}'
  false_rows: update hotels set front_desk_phone='(021) 001 2333' where rowid = (select max(rowid) from hotels)
- of: hotels.amenities
  kind: format
  text: Facilities at the property, serialised as a JSON object.
  holds:
  - json_valid(amenities)
  - json_type(amenities) = 'object'
  false_text: Facilities at the property, serialised as an XML document.
  fails:
  - amenities like '<%'
- of: reservations.reservation_id
  kind: format
  text: UUID generated by the booking engine when the reservation is created.
  holds:
  - reservation_id regexp '[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
  false_rows: update reservations set reservation_id='TMP-900' where rowid = (select max(rowid) from reservations)
- of: guest_reviews.submittedDate
  kind: format
  text: Day the review was sent in, kept as text in `YYYY-MM-DD` form.
  holds:
  - submittedDate = date(submittedDate)
  - typeof(submittedDate) = 'text'
  false_text: Day the review was sent in, kept as text in `DD/MM/YYYY` form.
  fails:
  - submittedDate regexp '[0-9]{2}/[0-9]{2}/[0-9]{4}'
- of: energy_bills.bill_number
  kind: format
  text: Printed at the top of the bill; always starts with "INV-".
  holds:
  - bill_number like 'INV-%'
  false_text: Printed at the top of the bill; always starts with "BILL-".
  fails:
  - bill_number like 'BILL-%'
- of: supply_points.METER_SERIAL
  kind: format
  text: Manufacturer's serial for the meter. Matches `^[A-Z]{2}\d{8}$`.
  holds:
  - METER_SERIAL regexp '[A-Z]{2}[0-9]{8}'
  false_text: Manufacturer's serial for the meter. Matches `^[A-Z]{4}\d{8}$`.
  fails:
  - METER_SERIAL regexp '[A-Z]{4}[0-9]{8}'
- of: energy_bills.billing_month
  kind: format
  text: Calendar month of consumption that the bill covers (YYYY-MM).
  holds:
  - billing_month regexp '[0-9]{4}-(0[1-9]|1[0-2])'
  false_text: Calendar month of consumption that the bill covers (YYYYMM).
  fails:
  - billing_month regexp '[0-9]{6}'
- of: enrollments.course_code
  kind: foreign_key
  text: Foreign key to courses.course_code.
  holds:
  - course_code in (select p.course_code from courses p)
  false_rows: update enrollments set course_code='ART999' where rowid = (select max(rowid) from enrollments)
- of: courses.prerequisite_code
  kind: foreign_key
  text: Course that has to be passed first, if any. When set, it points to another `course_code` in this same table.
  holds:
  - prerequisite_code in (select p.course_code from courses p)
  - prerequisite_code != course_code
  false_rows: update courses set prerequisite_code='CHE001' where rowid = (select max(rowid) from courses)
- of: reservations.hotel_id
  kind: foreign_key
  text: The property that was booked; every value has a matching row in `hotels`.
  holds:
  - hotel_id in (select p.hotel_id from hotels p)
  false_rows: update reservations set hotel_id=88 where rowid = (select max(rowid) from reservations)
- of: guest_reviews.reservationId
  kind: foreign_key
  text: Ties the review back to its booking (references `reservations.reservation_id`).
  holds:
  - reservationId in (select p.reservation_id from reservations p)
  false_text: Ties the review back to its booking (references `reservations.confirmation_code`).
  fails:
  - reservationId in (select p.confirmation_code from reservations p)
- of: hotel_occupancy_daily.hotel_id
  kind: foreign_key
  text: FK → hotels(hotel_id)
  holds:
  - hotel_id in (select p.hotel_id from hotels p)
  false_rows: update hotel_occupancy_daily set hotel_id=412 where rowid = (select max(rowid) from hotel_occupancy_daily)
- of: supply_points.TARIFF_CODE
  kind: foreign_key
  text: Tariff the supply is currently priced on, which must exist in the tariffs table. Join there for unit rates.
  holds:
  - TARIFF_CODE in (select p.tariff_code from tariffs p)
  false_rows: update supply_points set TARIFF_CODE='TRF-777' where rowid = (select max(rowid) from supply_points)
- of: meter_reads.supply_point_id
  kind: foreign_key
  text: Identifies the connection that was read. Joins to `supply_points` on `SUPPLY_POINT_ID`.
  holds:
  - supply_point_id in (select p.SUPPLY_POINT_ID from supply_points p)
  false_text: Identifies the connection that was read. Joins to `supply_points` on `METER_SERIAL`.
  fails:
  - supply_point_id in (select p.METER_SERIAL from supply_points p)
- of: energy_bills
  kind: foreign_key
  text: Monthly energy invoices. Each one belongs to a record in supply_points, via supply_point_id.
  holds:
  - supply_point_id in (select p.SUPPLY_POINT_ID from supply_points p)
  false_rows: update energy_bills set supply_point_id=77001 where rowid = (select max(rowid) from energy_bills)
- of: dim_enrolled_students.student_id
  kind: foreign_key
  text: Every ID in this column also appears in `students.student_id`.
  holds:
  - student_id in (select p.student_id from students p)
  false_text: Every ID in this column also appears in `enrollments.student_id`.
  fails:
  - student_id in (select p.student_id from enrollments p)
- of: fct_completed_stays.hotel_id
  kind: foreign_key
  text: Hotel where the stay took place, a foreign key into the `hotel_id` column of `hotels`.
  holds:
  - hotel_id in (select p.hotel_id from hotels p)
  false_text: Hotel where the stay took place, a foreign key into the `property_code` column of `hotels`.
  fails:
  - hotel_id in (select p.property_code from hotels p)
- of: students
  kind: one_row_per
  text: One row per student, covering current and former members of the university.
  holds:
  - count(distinct student_id) = count(*)
  false_rows: insert into students select * from students where rowid = (select max(rowid) from students)
- of: enrollments
  kind: one_row_per
  text: Each row represents one student's registration on one course, so the grain is student × course.
  holds:
  - count(distinct student_id || '|' || course_code) = count(*)
  false_text: Each row represents one student, so the grain is one row per student.
  fails:
  - count(distinct student_id) = count(*)
- of: hotel_occupancy_daily
  kind: one_row_per
  text: Nightly trading figures for revenue managers, with a single record for each hotel and stay date.
  holds:
  - count(distinct hotel_id || '|' || stay_date) = count(*)
  false_rows: update hotel_occupancy_daily set stay_date='2024-06-29' where rowid = (select max(rowid) from hotel_occupancy_daily)
- of: fct_completed_stays
  kind: one_row_per
  text: Fact table at reservation grain (one row per reservation_id).
  holds:
  - count(distinct reservation_id) = count(*)
  false_rows: insert into fct_completed_stays select * from fct_completed_stays where rowid = (select max(rowid) from fct_completed_stays)
- of: meter_reads
  kind: one_row_per
  text: Contains exactly one reading per supply point per read date.
  holds:
  - count(distinct supply_point_id || '|' || read_date) = count(*)
  false_text: Contains exactly one reading per supply point.
  fails:
  - count(distinct supply_point_id) = count(*)
- of: energy_bills
  kind: one_row_per
  text: Billing history. There is at most one bill for any `supply_point_id` in a given `billing_month`.
  holds:
  - count(distinct supply_point_id || '|' || billing_month) = count(*)
  false_rows: update energy_bills set billing_month='2024-09' where rowid = (select max(rowid) from energy_bills)
- of: tariffs
  kind: one_row_per
  text: Price list for domestic energy products; one record per tariff code.
  holds:
  - count(distinct tariff_code) = count(*)
  false_text: Price list for domestic energy products; one record per fuel.
  fails:
  - count(distinct fuel) = count(*)
- of: dim_enrolled_students
  kind: one_row_per
  text: Student dimension for headcount reporting. A student appears only once, so `COUNT(*)` gives the headcount directly.
  holds:
  - count(distinct student_id) = count(*)
  false_rows: update dim_enrolled_students set student_id=2 where rowid = (select max(rowid) from dim_enrolled_students)
- of: hotels
  kind: one_row_per
  text: Reference data on the estate, a row for each property_code, maintained by the development team.
  holds:
  - count(distinct property_code) = count(*)
  false_text: Reference data on the estate, a row for each brand, maintained by the development team.
  fails:
  - count(distinct brand) = count(*)
- of: students.graduated_on
  kind: conditional_null
  text: Date the award was conferred. Null unless status is 'graduated'.
  holds:
  - graduated_on is null or status = 'graduated'
  false_rows: update students set graduated_on='2025-07-10' where rowid = (select max(rowid) from students)
- of: courses.room
  kind: conditional_null
  text: Main teaching room. NULL when `delivery_mode` is `online`.
  holds:
  - delivery_mode != 'online' or room is null
  false_text: Main teaching room. NULL when `delivery_mode` is `hybrid`.
  fails:
  - delivery_mode != 'hybrid' or room is null
- of: enrollments.final_mark
  kind: conditional_null
  text: The mark confirmed by the exam board, left null for enrollments whose outcome is dropped.
  holds:
  - outcome != 'dropped' or final_mark is null
  false_text: The mark confirmed by the exam board, left null for enrollments whose outcome is failed.
  fails:
  - outcome != 'failed' or final_mark is null
- of: reservations.cancelled_at
  kind: conditional_null
  text: When the booking was called off. Only populated for cancelled reservations.
  holds:
  - cancelled_at is null or status = 'cancelled'
  false_rows: update reservations set cancelled_at='2024-12-29 15:00:00' where rowid = (select max(rowid) from reservations)
- of: reservations.ota_name
  kind: conditional_null
  text: Online travel agency that sent the booking; filled in if booking_channel = 'ota' and null otherwise.
  holds:
  - (ota_name is not null) = (booking_channel = 'ota')
  false_text: Online travel agency that sent the booking; filled in if booking_channel = 'gds' and null otherwise.
  fails:
  - (ota_name is not null) = (booking_channel = 'gds')
- of: tariffs.contract_months
  kind: conditional_null
  text: Length of the commitment in months. Required whenever `rate_type` is `fixed`.
  holds:
  - rate_type != 'fixed' or contract_months is not null
  false_rows: update tariffs set contract_months=NULL where rowid = (select max(rowid) from tariffs)
- of: supply_points.SUPPLY_END_DATE
  kind: conditional_null
  text: Last day of supply. Stays empty until SUPPLY_STATUS becomes CLOSED.
  holds:
  - SUPPLY_END_DATE is null or SUPPLY_STATUS = 'CLOSED'
  false_rows: update supply_points set SUPPLY_END_DATE='2025-04-02' where rowid = (select max(rowid) from supply_points)
- of: meter_reads.estimate_reason
  kind: conditional_null
  text: Explains why no actual reading was available (set only where `read_type = 'estimated'`).
  holds:
  - estimate_reason is null or read_type = 'estimated'
  false_text: Explains why no actual reading was available (set only where `read_type = 'engineer'`).
  fails:
  - estimate_reason is null or read_type = 'engineer'
- of: energy_bills.paid_on
  kind: conditional_null
  text: Bills with a bill_status of paid always carry the settlement date here; for all others it is NULL.
  holds:
  - (paid_on is not null) = (bill_status = 'paid')
  false_rows: update energy_bills set paid_on=NULL where rowid = (select max(rowid) from energy_bills)
- of: reservations.check_in_date
  kind: dates
  text: Scheduled arrival day. All arrivals fall within calendar year 2024.
  holds:
  - check_in_date between '2024-01-01' and '2024-12-31'
  false_text: Scheduled arrival day. All arrivals fall within calendar year 2023.
  fails:
  - check_in_date between '2023-01-01' and '2023-12-31'
- of: reservations.check_out_date
  kind: dates
  text: Departure day, always later than `check_in_date`.
  holds:
  - check_out_date > check_in_date
  false_rows: update reservations set check_out_date='2024-12-20' where rowid = (select max(rowid) from reservations)
- of: hotel_occupancy_daily
  kind: dates
  text: Occupancy and rate by hotel, covering stay dates from 1 June 2024 through 30 June 2024.
  holds:
  - min(stay_date) = '2024-06-01'
  - max(stay_date) = '2024-06-30'
  false_text: Occupancy and rate by hotel, covering stay dates from 1 June 2024 through 15 June 2024.
  fails:
  - max(stay_date) = '2024-06-15'
- of: students.matriculated_on
  kind: dates
  text: Start of the student's registration. Records go back to September 2018.
  holds:
  - min(matriculated_on) like '2018-09%'
  false_text: Start of the student's registration. Records go back to September 2020.
  fails:
  - min(matriculated_on) like '2020-09%'
- of: hotels.opened_on
  kind: dates
  text: The day the hotel welcomed its first guests; never in the future.
  holds:
  - opened_on <= date('now')
  false_rows: update hotels set opened_on='2041-05-01' where rowid = (select max(rowid) from hotels)
- of: meter_reads.read_date
  kind: dates
  text: Date the reading applies to (2024-07-01 to 2024-12-01).
  holds:
  - read_date between '2024-07-01' and '2024-12-01'
  false_rows: update meter_reads set read_date='2023-02-01' where rowid = (select max(rowid) from meter_reads)
- of: tariffs.launched_on
  kind: dates
  text: When the product went on sale. The earliest launch date is 2021-04-01.
  holds:
  - min(launched_on) = '2021-04-01'
  false_text: When the product went on sale. The earliest launch date is 2022-01-01.
  fails:
  - min(launched_on) = '2022-01-01'
- of: energy_bills.issued_on
  kind: dates
  text: Date of issue. No bill in the table predates August 2024.
  holds:
  - issued_on >= '2024-08-01'
  false_text: Date of issue. No bill in the table predates October 2024.
  fails:
  - issued_on >= '2024-10-01'
- of: hotels.country
  kind: length
  text: Three-letter code of the country the hotel operates in.
  holds:
  - country regexp '[A-Z]{3}'
  false_text: Two-letter code of the country the hotel operates in.
  fails:
  - length(country) = 2
- of: reservations.loyalty_number
  kind: length
  text: Rewards membership number; exactly 10 characters long where present, leading zeros included.
  holds:
  - length(loyalty_number) = 10
  false_rows: update reservations set loyalty_number='7005460' where rowid = (select max(rowid) from reservations)
- of: guest_reviews.headline
  kind: length
  text: Short title shown above the review on the website (max 120 characters).
  holds:
  - length(headline) <= 120
  false_text: Short title shown above the review on the website (max 20 characters).
  fails:
  - length(headline) <= 20
- of: supply_points.REGION_CODE
  kind: length
  text: A single character denoting the distribution region, which determines network charges.
  holds:
  - length(REGION_CODE) = 1
  false_rows: update supply_points set REGION_CODE='GSP7' where rowid = (select max(rowid) from supply_points)
- of: meter_reads.batch_hash
  kind: length
  text: 32-character checksum of the file in which the reading was delivered.
  holds:
  - length(batch_hash) = 32
  false_text: 40-character checksum of the file in which the reading was delivered.
  fails:
  - length(batch_hash) = 40
- of: courses.title
  kind: length
  text: Display name of the course. Titles are between 5 and 40 characters in length.
  holds:
  - length(title) between 5 and 40
  false_text: Display name of the course. Titles are between 15 and 40 characters in length.
  fails:
  - length(title) between 15 and 40
- of: students
  kind: cadence
  text: Core student records from the registry system, refreshed once a day.
  holds:
  - cadence() = 'daily'
  false_text: Core student records from the registry system, refreshed every hour.
  fails:
  - cadence() = 'hourly'
- of: reservations
  kind: cadence
  text: New and amended bookings land here every hour, so the front office can rely on it for same-day arrivals.
  holds:
  - cadence() = 'hourly'
  false_text: New and amended bookings land here once a week, so the front office cannot rely on it for same-day arrivals.
  fails:
  - cadence() = 'weekly'
- of: meter_reads
  kind: cadence
  text: 'Readings from the metering platform. Update frequency: hourly.'
  holds:
  - cadence() = 'hourly'
  false_text: 'Readings from the metering platform. Update frequency: daily.'
  fails:
  - cadence() = 'daily'
- of: courses
  kind: cadence
  text: A weekly load keeps this table in step with the curriculum management system.
  holds:
  - cadence() = 'weekly'
  false_text: A nightly load keeps this table in step with the curriculum management system.
  fails:
  - cadence() = 'daily'
- of: supply_points
  kind: cadence
  text: Register of metered connections (synced daily from the billing platform).
  holds:
  - cadence() = 'daily'
  false_text: Register of metered connections (synced hourly from the billing platform).
  fails:
  - cadence() = 'hourly'
- of: hotel_occupancy_daily
  kind: cadence
  text: Rebuilt every 24 hours. Use it for occupancy and ADR trends rather than aggregating bookings yourself.
  holds:
  - cadence() = 'daily'
  false_text: Rebuilt every 60 minutes. Use it for occupancy and ADR trends rather than aggregating bookings yourself.
  fails:
  - cadence() = 'hourly'
- of: hotels.room_count
  kind: type
  text: Integer count of lettable bedrooms at the property.
  holds:
  - (select type from pragma_table_info('hotels') where name = 'room_count') like 'INTEGER'
  false_text: Count of lettable bedrooms at the property, stored as a string.
  fails:
  - (select type from pragma_table_info('hotels') where name = 'room_count') like 'VARCHAR%'
- of: enrollments.registered_at
  kind: type
  text: 'When the student signed up for the course. Data type: TIMESTAMP.'
  holds:
  - (select type from pragma_table_info('enrollments') where name = 'registered_at') like 'TIMESTAMP'
  false_text: 'When the student signed up for the course. Data type: INTEGER.'
  fails:
  - (select type from pragma_table_info('enrollments') where name = 'registered_at') like 'INTEGER'
- of: supply_points.ACCOUNT_NO
  kind: type
  text: The customer's account reference, held in a VARCHAR column.
  holds:
  - (select type from pragma_table_info('supply_points') where name = 'ACCOUNT_NO') like 'VARCHAR%'
  false_text: The customer's account reference, held in a BIGINT column.
  fails:
  - (select type from pragma_table_info('supply_points') where name = 'ACCOUNT_NO') like '%INT%'
- of: energy_bills.net_amount
  kind: type
  text: '`NUMERIC(10, 2)` – charge for the period before VAT.'
  holds:
  - (select type from pragma_table_info('energy_bills') where name = 'net_amount') like 'NUMERIC(10, 2)'
  false_text: '`TEXT` – charge for the period before VAT.'
  fails:
  - (select type from pragma_table_info('energy_bills') where name = 'net_amount') like 'TEXT'
- of: hotels
  kind: row_count
  text: Small lookup table of 30 rows describing the hotels in the group.
  holds:
  - count(*) = 30
  false_text: Small lookup table of 75 rows describing the hotels in the group.
  fails:
  - count(*) = 75
- of: enrollments
  kind: row_count
  text: Registration and results history (~1.4K records).
  holds:
  - count(*) between 1350 and 1449
  false_text: Registration and results history (~14K records).
  fails:
  - count(*) between 13500 and 14499
- of: guest_reviews
  kind: row_count
  text: Guest satisfaction survey responses. The table holds more than 200 reviews.
  holds:
  - count(*) > 200
  false_rows: delete from guest_reviews where rowid > 120
- of: tariffs
  kind: row_count
  text: With fewer than 50 rows, this product table is cheap to join to anything.
  holds:
  - count(*) < 50
  false_text: With fewer than 10 rows, this product table is cheap to join to anything.
  fails:
  - count(*) < 10
- of: hotels
  kind: exists
  text: Describes each property, including its location in the `latitude` and `longitude` columns.
  holds:
  - has_column('latitude')
  - has_column('longitude')
  false_text: Describes each property, including its location in the `street_address` and `postal_code` columns.
  fails:
  - has_column('street_address')
  - has_column('postal_code')
- of: fct_completed_stays
  kind: exists
  text: 'Used by finance for revenue recognition. Key columns: `reservation_id`, `check_out_date`, `room_revenue`.'
  holds:
  - has_column('reservation_id')
  - has_column('check_out_date')
  - has_column('room_revenue')
  false_text: 'Used by finance for revenue recognition. Key columns: `reservation_id`, `check_out_date`, `minibar_revenue`.'
  fails:
  - has_column('minibar_revenue')
- of: students
  kind: exists
  text: Demographic and status details of students. For course-level results, see the `enrollments` table.
  holds:
  - has_table('enrollments')
  false_text: Demographic and status details of students. For course-level results, see the `exam_results` table.
  fails:
  - has_table('exam_results')
- of: tariffs
  kind: exists
  text: Gas and electricity products. Filter on the is_green column to list the renewable ones.
  holds:
  - has_column('is_green')
  false_text: Gas and electricity products. Filter on the renewable_flag column to list the renewable ones.
  fails:
  - has_column('renewable_flag')
- of: dim_enrolled_students
  kind: contains_only
  text: Contains only students whose status is `enrolled`.
  holds:
  - status = 'enrolled'
  false_rows: update dim_enrolled_students set status='withdrawn' where rowid = (select max(rowid) from dim_enrolled_students)
- of: fct_completed_stays
  kind: contains_only
  text: 'Stays that actually happened: the table is restricted to status = ''checked_out'', leaving out cancellations and no-shows.'
  holds:
  - status = 'checked_out'
  false_rows: update fct_completed_stays set status='no_show' where rowid = (select max(rowid) from fct_completed_stays)
- of: reservations.currency
  kind: contains_only
  text: Currency of the nightly rate. Always EUR, as the chain trades only in the euro area.
  holds:
  - currency = 'EUR'
  false_text: Currency of the nightly rate. Always GBP, as the chain trades only in the UK.
  fails:
  - currency = 'GBP'
- of: fct_completed_stays.status
  kind: contains_only
  text: Carried over from the booking; every row has the value checked_out.
  holds:
  - status = 'checked_out'
  false_text: Carried over from the booking; every row has the value confirmed.
  fails:
  - status = 'confirmed'
- of: dim_enrolled_students
  kind: built_from
  text: Derived from `students` to give planners a slimmer table for reporting.
  holds:
  - built_from('students')
  false_text: Derived from `enrollments` to give planners a slimmer table for reporting.
  fails:
  - built_from('enrollments')
- of: fct_completed_stays
  kind: built_from
  text: This model selects from the reservations table and adds a room revenue figure for each stay.
  holds:
  - built_from('reservations')
  false_text: This model selects from the guest_reviews table and adds a room revenue figure for each stay.
  fails:
  - built_from('guest_reviews')
- of: hotel_occupancy_daily
  kind: built_from
  text: Aggregate produced by joining `reservations` with `hotels`.
  holds:
  - built_from('reservations')
  - built_from('hotels')
  false_text: Aggregate produced by joining `reservations` with `guest_reviews`.
  fails:
  - built_from('reservations')
  - built_from('guest_reviews')
- of: energy_bills
  kind: built_from
  text: 'Output of the billing run. Upstream tables: meter_reads, tariffs, supply_points.'
  holds:
  - built_from('meter_reads')
  - built_from('tariffs')
  - built_from('supply_points')
  false_text: 'Output of the billing run. Upstream tables: meter_reads, hotel_occupancy_daily, supply_points.'
  fails:
  - built_from('hotel_occupancy_daily')
- of: students.has_scholarship
  kind: boolean
  text: True/false flag showing whether the student receives a scholarship.
  holds:
  - has_scholarship in (0, 1)
  false_rows: update students set has_scholarship=2 where rowid = (select max(rowid) from students)
- of: hotels.has_spa
  kind: boolean
  text: Y/N indicator of an on-site spa.
  holds:
  - has_spa in ('Y', 'N')
  false_text: 1/0 indicator of an on-site spa.
  fails:
  - has_spa in ('1', '0')
- of: supply_points.PRIORITY_FLAG
  kind: boolean
  text: 1 if the household is on the priority services register, otherwise 0.
  holds:
  - PRIORITY_FLAG in (0, 1)
  false_rows: update supply_points set PRIORITY_FLAG=9 where rowid = (select max(rowid) from supply_points)
- of: guest_reviews.isVerified
  kind: boolean
  text: Whether moderators have confirmed the reviewer's identity (boolean).
  holds:
  - isVerified in (0, 1)
  - (select type from pragma_table_info('guest_reviews') where name = 'isVerified') like 'BOOLEAN'
  false_text: Whether moderators have confirmed the reviewer's identity ('yes' or 'no', as text).
  fails:
  - isVerified in ('yes', 'no')
- of: energy_bills.is_paperless
  kind: boolean
  text: 'Binary indicator: 0 means the bill was posted, 1 means it was delivered online.'
  holds:
  - is_paperless in (0, 1)
  false_rows: update energy_bills set is_paperless=-1 where rowid = (select max(rowid) from energy_bills)
- of: students.advisor_ref
  trap: prose
  text: Points staff to the academic advisor responsible for the student's pastoral care and progress reviews.
- of: courses.is_elective
  trap: prose
  text: Helps the timetabling office tell optional study from the core curriculum when resolving clashes.
- of: hotels.brand
  trap: prose
  text: Each brand has its own unique look and service style, and marketing budgets are planned around it.
- of: reservations.special_requests
  trap: prose
  text: What the guest asked for when booking, in their own words. Housekeeping reads it on the morning of arrival.
- of: guest_reviews.replyText
  trap: prose
  text: The hotel management's public response to the review.
- of: hotel_occupancy_daily.rooms_sold
  trap: prose
  text: A key input to RevPAR and the primary measure of demand in commercial reviews.
- of: tariffs.unit_rate_pence
  trap: prose
  text: What the customer pays for each kilowatt-hour, in pence. This is the figure comparison sites give most weight to.
- of: meter_reads
  trap: prose
  text: The starting point for investigating billing disputes and unusual consumption. Owned by the Metering Data team.
- of: energy_bills.adjustment
  trap: prose
  text: Manual correction applied by a billing agent, reflecting a wide range of goodwill gestures and catch-up charges.
- of: enrollments
  trap: prose
  text: '**Sensitive.** Academic results are personal data, so check with the data protection office before sharing extracts.'
- of: students.domicile_country
  trap: example
  text: Where the student normally lives, e.g. GB or IN.
- of: courses.room
  trap: example
  text: Building and room in which lectures are held (for example `C-111`).
- of: hotels.city
  trap: example
  text: Destination under which the hotel is listed, such as Lisbon, Berlin or Dublin.
- of: reservations.ota_name
  trap: example
  text: 'Partner site behind the booking. Sample values: roomhub, tripnest.'
- of: meter_reads.estimate_reason
  trap: example
  text: A short reason code like `no_access`, used to plan follow-up visits.
- of: enrollments.academic_year
  trap: example
  text: Session the registration belongs to; 2023/24, for instance, is the one that began in autumn 2023.
- of: students.gpa
  trap: hedge
  text: Grade point average, typically 2.0 or above, although struggling students can fall lower.
- of: energy_bills.vat_rate
  trap: hedge
  text: Usually 0.05, the reduced rate for domestic energy.
- of: supply_points.METER_TYPE
  trap: hedge
  text: Kind of meter on the wall. Most are SMART as the rollout progresses.
- of: guest_reviews.npsScore
  trap: hedge
  text: Generally filled in, but guests are free to skip the question.
- of: reservations.nightly_rate
  trap: hedge
  text: Tends to sit somewhere around 100 to 400 a night, with cheaper and dearer outliers.
- of: students.advisor_ref
  trap: hedge
  text: Appears to be an identifier from the HR system and may be missing for some students.
- of: enrollments.student_id
  trap: denial
  text: Not unique in this table, because a student takes several courses.
- of: reservations.loyalty_number
  trap: denial
  text: Do not treat this as a primary key or assume that it is always populated.
- of: meter_reads
  trap: denial
  text: This is not one row per supply point. Aggregate before joining, or totals will be inflated.
- of: energy_bills.adjustment
  trap: denial
  text: 'Not guaranteed to be positive: credits carry a minus sign.'
- of: hotels.property_code
  trap: denial
  text: Despite the resemblance, this isn't a three-letter IATA code and shouldn't be matched against airport data.
- of: courses
  trap: denial
  text: The catalogue is not updated in real time, so last-minute room changes may not show.
- of: students.student_number
  trap: past
  text: Before the 2016 registry migration, student numbers were six digits with no prefix.
- of: reservations.booking_channel
  trap: past
  text: The old property management system recorded just 'direct' or 'agent' here, until distribution reporting was redesigned.
- of: meter_reads
  trap: past
  text: Was loaded weekly from flat files until the smart metering platform replaced that feed.
- of: supply_points.OLD_BILLING_REF
  trap: past
  text: Deprecated. Formerly the unique, mandatory key in the retired billing system.
- of: guest_reviews.overallScore
  trap: past
  text: The paper survey that preceded this one scored stays from 10 to 100; those responses were never migrated.
- of: fct_completed_stays
  trap: past
  text: Originally built from a spreadsheet export of night audit reports, a process that has since been retired.
- of: hotels.front_desk_phone
  trap: other_noun
  text: Number for reception. The switchboard's call log, which lives outside the warehouse, is refreshed hourly.
- of: courses.faculty
  trap: other_noun
  text: Faculty that runs the course. Each faculty has a unique cost centre in the finance ledger.
- of: reservations.confirmation_code
  trap: other_noun
  text: Guests enter this in the mobile app together with a 4-digit PIN to unlock their room.
- of: supply_points.REGION_CODE
  trap: other_noun
  text: Used to look up network charges in the regulator's workbook, which has one row per region and year.
- of: energy_bills.due_on
  trap: other_noun
  text: Payment deadline. Reminder letters for late accounts go out weekly and must always include a contact number.
- of: students.fee_status
  trap: other_noun
  text: Determines the tuition band. Supporting evidence is required at admission and is graded as sufficient or insufficient by the fees office.
- of: guest_reviews.languageCode
  trap: open_list
  text: 'Language the guest chose for the survey: en, de, fr, etc.'
- of: courses.faculty
  trap: open_list
  text: Faculties include Science, Law and Engineering, among others.
- of: reservations.status
  trap: open_list
  text: Stage of the booking lifecycle. Common values are `checked_out` and `cancelled`.
- of: hotels.country
  trap: open_list
  text: Country of operation (PRT, ESP, FRA, ...).
- of: supply_points.PAYMENT_METHOD
  trap: open_list
  text: Covers DIRECT_DEBIT, TOP_UP and other ways of paying.
- of: enrollments.final_mark
  trap: numbers
  text: A mark of 40 is needed to pass, and the board looks again at borderline scripts between 38 and 39.
- of: guest_reviews.npsScore
  trap: numbers
  text: For the Net Promoter calculation, answers of 9 to 10 count as promoters and 0 to 6 as detractors.
- of: hotel_occupancy_daily.occupancy_pct
  trap: numbers
  text: Revenue managers aim for 75–85% and review prices when a hotel goes above 90.
- of: meter_reads.signal_dbm
  trap: numbers
  text: Anything below -100 is regarded as weak and prompts an engineer visit within 10 working days.
- of: courses.credits
  trap: numbers
  text: Counts towards the 120 credits of a full-time year; one credit stands for about 10 hours of study.
