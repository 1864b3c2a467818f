-- The rows that the sentences describe: a university, a hotel chain and an energy supplier.
-- No constraint is declared. No row refers to another table's last row, so a false twin can
-- change that row's key without making anything else false.

CREATE TEMP TABLE n AS
WITH RECURSIVE counted(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM counted WHERE i < 1500)
SELECT i, printf('%08x-%04x-4%03x-b%03x-%012x', i * 2246822519 % 4294967296, i * 7, i, i * 2, i * 3266489917) AS uuid
FROM counted;

CREATE TABLE students (
  student_id INTEGER, student_number VARCHAR(12), campus_email VARCHAR(120), study_level VARCHAR(20),
  fee_status VARCHAR(20), domicile_country VARCHAR(8), gpa REAL, status VARCHAR(20),
  matriculated_on DATE, graduated_on DATE, has_scholarship BOOLEAN, advisor_ref VARCHAR(12));
INSERT INTO students SELECT
  i, printf('S%07d', 2100000 + i * 13), 'u' || (4000 + i) || '@uni.example.edu',
  pick(i, 'undergraduate undergraduate masters undergraduate doctoral'),
  iif(i % 7 < 4, 'home', 'overseas'), pick(i, 'GB GB GB GB IN CN NG'),
  iif(i % 17 = 0, NULL, round(1.2 + i * 11 % 29 / 10.0, 2)),
  pick(i, 'enrolled graduated enrolled withdrawn enrolled graduated suspended enrolled'),
  date('2018-09-17', (i % 6) || ' years'),
  iif(i % 4 = 1, date('2018-07-10', (i % 6 + 2) || ' years'), NULL), i % 9 = 0,
  iif(i % 11 = 0, NULL, printf('ADV-%03d', i % 35 + 1))
FROM n WHERE i <= 400;

CREATE TABLE courses (
  course_code VARCHAR(10), title VARCHAR(80), faculty VARCHAR(30), credits INTEGER, capacity INTEGER,
  delivery_mode VARCHAR(20), room VARCHAR(12), prerequisite_code VARCHAR(10), syllabus_url TEXT,
  is_elective BOOLEAN);
INSERT INTO courses SELECT
  pick(i, 'BIO HIS LAW ECO MEC') || (100 + i),
  pick(i, 'Biology History Law Economics Mechanics') || ' ' || (i / 5 + 1),
  pick(i, 'Science Humanities Law Business Engineering'), pick(i, '10 15 20 15 30 15'), 20 + i * 7 % 24 * 10,
  pick(i, 'in_person online in_person hybrid'), iif(i % 4 = 1, NULL, pick(i, 'A B C') || '-' || (101 + i % 14)),
  iif(i > 30, pick(i, 'BIO HIS LAW ECO MEC') || (70 + i), NULL),
  'https://courses.example.edu/syllabus/' || i || '.pdf', i % 3 = 0
FROM n WHERE i <= 80;

CREATE TABLE enrollments (
  student_id INTEGER, course_code VARCHAR(10), term VARCHAR(12), academic_year VARCHAR(10),
  outcome VARCHAR(20), final_mark INTEGER, letter_grade VARCHAR(4), attendance_rate REAL,
  attempt INTEGER, registered_at TIMESTAMP);
INSERT INTO enrollments SELECT
  (i - 1) / 4 + 1, pick(i * 7 % 78 + 1, 'BIO HIS LAW ECO MEC') || (101 + i * 7 % 78),
  pick(i, 'autumn spring summer'), iif(i % 2, '2023/24', '2024/25'),
  iif(i % 10 = 3, 'dropped', iif(mark < 40, 'failed', 'passed')), iif(i % 10 = 3, NULL, mark),
  CASE WHEN i % 10 = 3 THEN NULL WHEN mark >= 70 THEN 'A' WHEN mark >= 60 THEN 'B'
       WHEN mark >= 50 THEN 'C' WHEN mark >= 40 THEN 'D' ELSE 'F' END,
  (30 + i * 3 % 71) / 100.0, 1 + (i % 13 = 0) + (i % 39 = 0),
  datetime(iif(i % 2, '2023-09-01 09:00', '2024-09-01 09:00'), (i * 17) || ' minutes')
FROM (SELECT i, 22 + i * 29 % 77 AS mark FROM n) WHERE i <= 1400;

CREATE TABLE dim_enrolled_students (
  student_id INTEGER, study_level VARCHAR(20), fee_status VARCHAR(20), status VARCHAR(20), matriculated_on DATE);
INSERT INTO dim_enrolled_students
SELECT student_id, study_level, fee_status, status, matriculated_on FROM students
WHERE status = 'enrolled' AND student_id < 400;

CREATE TABLE hotels (
  hotel_id INTEGER, property_code VARCHAR(8), brand VARCHAR(20), city VARCHAR(40), country VARCHAR(8),
  star_rating INTEGER, room_count INTEGER, latitude REAL, longitude REAL, opened_on DATE,
  has_spa VARCHAR(4), front_desk_phone VARCHAR(20), amenities TEXT);
INSERT INTO hotels SELECT
  i, pick(i, 'LIS MAD PAR BER AMS DUB') || printf('%02d', i), pick(i / 2, 'Harbour Metro Grand Express'),
  pick(i, 'Lisbon Madrid Paris Berlin Amsterdam Dublin'), pick(i, 'PRT ESP FRA DEU NLD IRL'),
  pick(i / 2, '4 3 5 3'), 60 + i * 37 % 260, pick(i, '38.72 40.42 48.86 52.52 52.37 53.35') + i / 1000.0,
  pick(i, '-9.14 -3.70 2.35 13.40 4.90 -6.26') + i / 1000.0, date('1998-04-01', ((i - 1) * 310) || ' days'),
  pick(i, 'N Y N N N'), '+' || pick(i, '351 34 33 49 31 353') || (100000000 + i * 4111),
  json_object('pool', i % 2, 'parking_spaces', i * 3)
FROM n WHERE i <= 30;

CREATE TABLE reservations (
  reservation_id VARCHAR(36), confirmation_code VARCHAR(10), hotel_id INTEGER, loyalty_number VARCHAR(12),
  room_type VARCHAR(20), rate_plan VARCHAR(8), booking_channel VARCHAR(20), ota_name VARCHAR(20),
  status VARCHAR(20), booked_at TIMESTAMP, check_in_date DATE, check_out_date DATE, nights INTEGER,
  adults INTEGER, nightly_rate NUMERIC(8, 2), currency VARCHAR(8), cancelled_at TIMESTAMP, special_requests TEXT);
INSERT INTO reservations SELECT
  uuid, printf('%06X', 10485760 + i * 6151), i * 7 % 29 + 1, iif(i % 3 = 0, printf('%010d', 7000000 + i % 210 * 91), NULL),
  pick(i / 2, 'single double twin double suite'), pick(i / 3, 'BAR ADV CORP PKG'), pick(i, 'direct ota gds phone ota'),
  iif(i % 5 IN (1, 4), pick(i, 'roomhub staynow tripnest'), NULL),
  pick(i, 'checked_out confirmed checked_out cancelled checked_out no_show checked_out'),
  datetime('2024-01-01 10:30', ((i - 1) * 365 / 899 - 5 - i % 60) || ' days'),
  date('2024-01-01', ((i - 1) * 365 / 899) || ' days'),
  date('2024-01-01', ((i - 1) * 365 / 899 + 1 + i * 5 % 14) || ' days'), 1 + i * 5 % 14,
  iif(i / 2 % 5 = 0, 1, i % 4 + 1), 59 + i * 23 % 420 + 0.5, 'EUR',
  iif(i % 7 = 3, datetime('2024-01-01 15:00', ((i - 1) * 365 / 899 - 2) || ' days'), NULL),
  iif(i % 6 = 0, replace(pick(i / 6, 'High_floor Late_arrival Cot_needed Quiet_room_please Feather-free_pillows'), '_', ' '), NULL)
FROM n WHERE i <= 900;

CREATE TABLE fct_completed_stays (
  reservation_id VARCHAR(36), hotel_id INTEGER, status VARCHAR(20), check_out_date DATE, nights INTEGER,
  room_revenue NUMERIC(10, 2));
INSERT INTO fct_completed_stays
SELECT reservation_id, hotel_id, status, check_out_date, nights, nights * nightly_rate FROM reservations
WHERE status = 'checked_out' AND rowid < 900;

CREATE TABLE guest_reviews (
  reviewId INTEGER, reservationId VARCHAR(36), overallScore INTEGER, npsScore INTEGER, languageCode VARCHAR(8),
  sentiment VARCHAR(12), headline VARCHAR(120), isVerified BOOLEAN, submittedDate VARCHAR(12), replyText TEXT);
INSERT INTO guest_reviews SELECT
  5000 + i, (SELECT reservation_id FROM fct_completed_stays WHERE rowid = i * 2), i * 3 % 5 + 1,
  iif(i % 8 = 1, NULL, i * 7 % 11), pick(i, 'en en de fr es pt'), pick(i * 3, 'negative negative neutral positive positive'),
  replace(pick(i * 3, 'Would_not_return Noisy_room Fine_for_one_night Good_location Lovely_stay_and_a_great_breakfast'), '_', ' '),
  i % 7 != 0, (SELECT date(check_out_date, '2 days') FROM fct_completed_stays WHERE rowid = i * 2),
  iif(i % 4 = 0, 'Thank you for your feedback.', NULL)
FROM n WHERE i <= 250;

CREATE TABLE hotel_occupancy_daily (
  hotel_id INTEGER, stay_date DATE, rooms_available INTEGER, rooms_sold INTEGER, occupancy_pct NUMERIC(5, 2),
  adr NUMERIC(8, 2));
INSERT INTO hotel_occupancy_daily SELECT
  h, date('2024-06-01', d || ' days'), rooms, rooms * p / 100, round(rooms * p / 100 * 100.0 / rooms, 2), 85.25 + i * 13 % 190
FROM (SELECT i, (i - 1) % 29 + 1 AS h, (i - 1) / 29 AS d, 60 + ((i - 1) % 29 + 1) * 37 % 260 AS rooms, 35 + i * 19 % 66 AS p FROM n)
WHERE i <= 870;

CREATE TABLE tariffs (
  tariff_code VARCHAR(12), fuel VARCHAR(12), rate_type VARCHAR(12), unit_rate_pence REAL,
  standing_charge_pence REAL, contract_months INTEGER, exit_fee NUMERIC(6, 2), is_green BOOLEAN, launched_on DATE);
INSERT INTO tariffs SELECT
  printf('TRF-%03d', i), pick(i, 'gas electricity'), pick(i, 'fixed variable fixed tracker fixed'),
  iif(i % 2, 21.5 + i * 0.4, 5.5 + i * 0.1), 28 + i * 1.25, iif(i % 5 IN (1, 3), NULL, pick(i, '12 24 36')),
  iif(i % 5 IN (1, 3), 0, pick(i, '25 50 75')), i % 4 = 1, date('2021-04-01', (i - 1) || ' months')
FROM n WHERE i <= 24;

CREATE TABLE supply_points (
  SUPPLY_POINT_ID INTEGER, METER_SERIAL VARCHAR(12), ACCOUNT_NO VARCHAR(10), TARIFF_CODE VARCHAR(12),
  METER_TYPE VARCHAR(12), REGION_CODE VARCHAR(4), PAYMENT_METHOD VARCHAR(20), SUPPLY_STATUS VARCHAR(12),
  SUPPLY_START_DATE DATE, SUPPLY_END_DATE DATE, ANNUAL_KWH INTEGER, PRIORITY_FLAG INTEGER, OLD_BILLING_REF VARCHAR(20));
INSERT INTO supply_points SELECT
  10000 + i, printf('%s%08d', pick(i, 'EM GM'), i * 30011), printf('%08d', 400000 + (i + 1) / 2 * 17),
  printf('TRF-%03d', i % 22 + 1), pick(i, 'SMART SMART STANDARD SMART PREPAY'), pick(i / 2, 'A B C D E F G H'),
  iif(i % 5 = 4, 'TOP_UP', pick(i, 'DIRECT_DEBIT DIRECT_DEBIT ON_RECEIPT')), iif(i % 9 = 2, 'CLOSED', iif(i % 31 = 7, 'SWITCHING', 'LIVE')),
  date('2021-05-01', (i * 3) || ' days'), iif(i % 9 = 2, date('2025-03-01', (i % 90) || ' days'), NULL),
  1200 + i * 211 % 17000, i % 12 = 5, NULL
FROM n WHERE i <= 300;

CREATE TABLE meter_reads (
  read_id INTEGER, supply_point_id INTEGER, read_date DATE, read_type VARCHAR(12), consumption_kwh REAL,
  estimate_reason VARCHAR(30), signal_dbm INTEGER, batch_hash VARCHAR(40), received_at TIMESTAMP);
INSERT INTO meter_reads SELECT
  i, 10001 + (i - 1) % 250, date('2024-07-01', ((i - 1) / 250) || ' months'),
  pick(i, 'remote remote customer remote estimated remote engineer'), i * 37 % 1400 * 0.75,
  iif(i % 7 = 4, pick(i, 'no_access comms_failure failed_validation'), NULL),
  iif(i % 7 IN (0, 1, 3, 5), -45 - i % 61, NULL), printf('%016x%016x', (i / 50 + 1) * 98765432109876543, (i / 50 + 1) * 123456789012345679),
  datetime('2024-07-01 02:00', ((i - 1) / 250) || ' months', (i % 250) || ' minutes')
FROM n WHERE i <= 1500;

CREATE TABLE energy_bills (
  bill_number VARCHAR(14), supply_point_id INTEGER, billing_month VARCHAR(8), issued_on DATE, due_on DATE,
  net_amount NUMERIC(10, 2), vat_rate REAL, adjustment NUMERIC(8, 2), bill_status VARCHAR(12), paid_on DATE,
  is_paperless BOOLEAN);
INSERT INTO energy_bills SELECT
  printf('INV-%08d', 240000 + i), 10001 + (i - 1) % 250, printf('2024-%02d', 7 + (i - 1) / 250),
  date('2024-08-03', ((i - 1) / 250) || ' months'), date('2024-08-17', ((i - 1) / 250) || ' months'),
  18.4 + i * 41 % 330, iif((i - 1) % 250 % 20 = 7, 0.2, 0.05), iif(i % 15 = 2, i % 80 - 50.5, 0),
  pick(i, 'paid paid overdue paid paid disputed paid written_off'),
  iif(i % 8 IN (2, 5, 7), NULL, date('2024-08-05', ((i - 1) / 250) || ' months', (i % 12) || ' days')), i % 5 != 2
FROM n WHERE i <= 1000;
