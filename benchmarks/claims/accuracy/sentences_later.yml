# True descriptions of warehouse.sql, written and labelled by a model. cases.py explains the keys.
- of: customers.customer_id
  kind: unique
  text: Surrogate key for the customer. Unique across the table, and the column to use when joining from `orders`.
  holds:
  - count(distinct customer_id) = count(*)
  false_rows: update customers set customer_id=1 where rowid = (select max(rowid) from customers)
- of: customers.email
  kind: unique
  text: 'Contact email for the account. No two customers share an address, so it can serve as an alternate key. **PII**: mask before sharing outside the warehouse.'
  holds:
  - count(distinct email) = count(*)
  false_rows: update customers set email='buyer1@example.com' where rowid = (select max(rowid) from customers)
- of: products.sku
  kind: unique
  text: Stock keeping unit used by merchandising and fulfilment. Each product has its own distinct SKU.
  holds:
  - count(distinct sku) = count(*)
  false_rows: update products set sku='SKU-00001' where rowid = (select max(rowid) from products)
- of: page_views.eventId
  kind: unique
  text: Identifier assigned to the event at collection time. Profiling found no duplicates, so no deduplication is needed downstream.
  holds:
  - count(distinct eventId) = count(*)
  false_rows: update page_views set eventId=(select eventId from page_views where rowid=1) where rowid = (select max(rowid) from page_views)
- of: flights.FLIGHT_ID
  kind: unique
  text: Uniquely identifies a flight record. Prefer this over `FLIGHT_NUMBER`, which repeats across dates.
  holds:
  - count(distinct FLIGHT_ID) = count(*)
  false_rows: update flights set FLIGHT_ID=1 where rowid = (select max(rowid) from flights)
- of: loans
  kind: unique
  text: |-
    Consumer loan book with origination terms and the latest servicing status.

    **Primary key:** `loan_id`
  holds:
  - count(distinct loan_id) = count(*)
  false_text: |-
    Consumer loan book with origination terms and the latest servicing status.

    **Primary key:** `credit_score`
  fails:
  - count(distinct credit_score) = count(*)
- of: order_items
  kind: one_row_per
  text: Line-level detail for customer orders, with one row per `order_id` and `line_number`. Aggregate to the order before joining to `orders` to avoid double counting order totals.
  holds:
  - count(distinct order_id || '|' || line_number) = count(*)
  false_rows: update order_items set line_number=1 where rowid = (select max(rowid) from order_items)
- of: daily_revenue
  kind: one_row_per
  text: Net revenue and order volume for sales reporting. The grain is one row per revenue date per channel.
  holds:
  - count(distinct revenue_date || '|' || channel) = count(*)
  false_text: Net revenue and order volume for sales reporting. The grain is one row per revenue date.
  fails:
  - count(distinct revenue_date) = count(*)
- of: sensor_readings
  kind: one_row_per
  text: Environmental telemetry reported by field sensors. Each row is a single reading, uniquely identified by the combination of `sensor_id` and `read_at`.
  holds:
  - count(distinct sensor_id || '|' || read_at) = count(*)
  false_rows: update sensor_readings set sensor_id='sn_002' where rowid = (select max(rowid) from sensor_readings)
- of: appointments
  kind: one_row_per
  text: Clinic bookings across departments, one row per appointment. Includes scheduling details, the outcome and the copay.
  holds:
  - count(distinct appointment_id) = count(*)
  false_text: Clinic bookings across departments, one row per patient. Includes scheduling details, the outcome and the copay.
  fails:
  - count(distinct patient_id) = count(*)
- of: employees
  kind: one_row_per
  text: |-
    HR roster covering current and former staff.

    - **Grain:** one record per employee (`employee_id`)
    - **Use for:** headcount, tenure and attrition analysis
  holds:
  - count(distinct employee_id) = count(*)
  false_rows: update employees set employee_id=2 where rowid = (select max(rowid) from employees)
- of: page_views
  kind: one_row_per
  text: Clickstream from the online shop at event grain (one row per `eventId`). Filter on `isBot` before computing engagement metrics.
  holds:
  - count(distinct eventId) = count(*)
  false_text: Clickstream from the online shop at session grain (one row per `sessionId`). Filter on `isBot` before computing engagement metrics.
  fails:
  - count(distinct sessionId) = count(*)
- of: orders.order_date
  kind: not_null
  text: Calendar date on which the order was placed. Always populated, which makes it the safest column for time-based filtering.
  holds:
  - order_date is not null
  false_rows: update orders set order_date=NULL where rowid = (select max(rowid) from orders)
- of: patients.birth_date
  kind: not_null
  text: Patient's date of birth, used to derive age at the time of a visit. Present for every patient. Treat as PHI.
  holds:
  - birth_date is not null
  false_rows: update patients set birth_date=NULL where rowid = (select max(rowid) from patients)
- of: sensor_readings.humidity_pct
  kind: not_null
  text: Relative humidity at the time of the reading. Unlike `temperature_c`, this column has no missing values.
  holds:
  - humidity_pct is not null
  false_rows: update sensor_readings set humidity_pct=NULL where rowid = (select max(rowid) from sensor_readings)
- of: employees.hire_date
  kind: not_null
  text: The employee's start date and the basis for tenure calculations. Fully populated (0% null).
  holds:
  - hire_date is not null
  false_rows: update employees set hire_date=NULL where rowid = (select max(rowid) from employees)
- of: page_views
  kind: not_null
  text: Page load events captured on the storefront. `sessionId` and `pageUrl` are never null.
  holds:
  - sessionId is not null
  - pageUrl is not null
  false_text: Page load events captured on the storefront. `userId` and `pageUrl` are never null.
  fails:
  - userId is not null
  - pageUrl is not null
- of: orders.cancel_reason
  kind: conditional_null
  text: Why the order was cancelled. Populated only when `status = 'cancelled'`; NULL for all other orders.
  holds:
  - cancel_reason is null or status = 'cancelled'
  false_rows: update orders set cancel_reason='fraud' where rowid = (select max(rowid) from orders where status='delivered')
- of: orders.shipped_at
  kind: conditional_null
  text: Timestamp at which the order left the warehouse. NULL for orders in `placed` or `cancelled` status.
  holds:
  - status not in ('placed','cancelled') or shipped_at is null
  false_text: Timestamp at which the order left the warehouse. NULL for orders in `placed` or `returned` status.
  fails:
  - status not in ('placed','returned') or shipped_at is null
- of: products.discontinued_on
  kind: conditional_null
  text: Date the product was withdrawn from sale. Null while `is_active` is true.
  holds:
  - not is_active or discontinued_on is null
  false_rows: update products set discontinued_on='2024-03-01' where rowid = (select max(rowid) from products where is_active)
- of: appointments.checked_in_at
  kind: conditional_null
  text: When the patient checked in. Only completed appointments have a value, so exclude the rest when measuring arrival times.
  holds:
  - checked_in_at is null or status = 'completed'
  false_rows: update appointments set checked_in_at='2024-12-14 08:00:00' where rowid = (select max(rowid) from appointments where status='no_show')
- of: flights.DEP_DELAY
  kind: conditional_null
  text: Departure delay in minutes, with negative values indicating an early departure. Null when the flight was cancelled (`CANCELLED = 1`).
  holds:
  - CANCELLED = 0 or DEP_DELAY is null
  false_rows: update flights set DEP_DELAY=12 where rowid = (select max(rowid) from flights where CANCELLED=1)
- of: loans.charged_off_on
  kind: conditional_null
  text: Date the balance was written off. Set if and only if `loan_status` is `charged_off`.
  holds:
  - (charged_off_on is not null) = (loan_status = 'charged_off')
  false_text: Date the balance was written off. Set if and only if `loan_status` is `late`.
  fails:
  - (charged_off_on is not null) = (loan_status = 'late')
- of: employees.termination_date
  kind: conditional_null
  text: Last day of employment. Populated for every terminated employee and null otherwise.
  holds:
  - (termination_date is not null) = (status = 'terminated')
  false_rows: update employees set termination_date=NULL where rowid = (select max(rowid) from employees where status='terminated')
- of: orders.status
  kind: values
  text: Current stage of the order lifecycle. One of `placed`, `shipped`, `delivered`, `returned` or `cancelled`.
  holds:
  - status in ('placed','shipped','delivered','returned','cancelled')
  false_rows: update orders set status='on_hold' where rowid = (select max(rowid) from orders where status='placed')
- of: customers.segment
  kind: values
  text: Commercial segment the account belongs to (`consumer`, `business`, or `enterprise`). Commonly used to slice revenue and retention.
  holds:
  - segment in ('consumer','business','enterprise')
  false_text: Commercial segment the account belongs to (`consumer` or `business`). Commonly used to slice revenue and retention.
  fails:
  - segment in ('consumer','business')
- of: appointments.status
  kind: values
  text: |-
    Outcome of the booking. Possible values:

    - `scheduled`: booked, with no outcome recorded yet
    - `completed`: the patient was seen
    - `no_show`: the patient did not attend
    - `cancelled`: called off in advance
  holds:
  - status in ('scheduled','completed','no_show','cancelled')
  false_rows: update appointments set status='rescheduled' where rowid = (select max(rowid) from appointments where status='scheduled')
- of: flights.CARRIER
  kind: values
  text: 'Operating airline. Five carriers appear in the data: AA (American), B6 (JetBlue), DL (Delta), UA (United) and WN (Southwest).'
  holds:
  - CARRIER in ('AA','B6','DL','UA','WN')
  false_text: 'Operating airline. Five carriers appear in the data: AA (American), AS (Alaska), DL (Delta), UA (United) and WN (Southwest).'
  fails:
  - CARRIER in ('AA','AS','DL','UA','WN')
- of: loans.term_months
  kind: values
  text: Contractual repayment term. Loans run for either 36 or 60 months.
  holds:
  - term_months in (36,60)
  false_rows: update loans set term_months=48 where rowid = (select max(rowid) from loans)
- of: employees.department
  kind: values
  text: 'Organizational unit the employee sits in: Engineering, Sales, Finance, Customer Success or People Ops.'
  holds:
  - department in ('Engineering','Sales','Finance','Customer Success','People Ops')
  false_text: 'Organizational unit the employee sits in: Engineering, Sales, Marketing, Customer Success or People Ops.'
  fails:
  - department in ('Engineering','Sales','Marketing','Customer Success','People Ops')
- of: sensor_readings.quality
  kind: values
  text: Quality grade attached to the reading. Takes the values `good` (80% of rows), `suspect` and `bad`. Filter to `good` for reporting.
  holds:
  - quality in ('good','suspect','bad')
  false_rows: update sensor_readings set quality='unknown' where rowid = (select max(rowid) from sensor_readings where quality='suspect')
- of: orders.currency
  kind: values
  text: Currency the order was charged in; values are USD, EUR and GBP. Convert to a common currency before summing `total_cents`.
  holds:
  - currency in ('USD','EUR','GBP')
  false_text: Currency the order was charged in; values are USD, EUR and CAD. Convert to a common currency before summing `total_cents`.
  fails:
  - currency in ('USD','EUR','CAD')
- of: sensors.state
  kind: values
  text: |-
    Operational state of the device.

    | Value | Meaning |
    |---|---|
    | `active` | In service |
    | `faulty` | Flagged for repair |
    | `retired` | Taken out of service |
  holds:
  - state in ('active','faulty','retired')
  false_text: |-
    Operational state of the device.

    | Value | Meaning |
    |---|---|
    | `active` | In service |
    | `maintenance` | Flagged for repair |
    | `retired` | Taken out of service |
  fails:
  - state in ('active','maintenance','retired')
- of: customers.marketing_opt_in
  kind: boolean
  text: Whether the customer has agreed to receive marketing messages (1 = opted in, 0 = not opted in). Check this flag before building campaign audiences.
  holds:
  - marketing_opt_in in (0,1)
  false_rows: update customers set marketing_opt_in=2 where rowid = (select max(rowid) from customers)
- of: patients.insured
  kind: boolean
  text: Y/N flag indicating whether the patient has insurance coverage. Stored as text rather than as a native boolean.
  holds:
  - insured in ('Y','N')
  false_rows: update patients set insured='U' where rowid = (select max(rowid) from patients)
- of: flights.CANCELLED
  kind: boolean
  text: 'Binary indicator: 1 if the flight was cancelled, otherwise 0. Average it to get a cancellation rate.'
  holds:
  - CANCELLED in (0,1)
  false_rows: update flights set CANCELLED=2 where rowid = (select max(rowid) from flights)
- of: page_views.isBot
  kind: boolean
  text: Boolean flag marking traffic classified as automated. About 4% of events are flagged.
  holds:
  - isBot in (0,1)
  false_rows: update page_views set isBot=-1 where rowid = (select max(rowid) from page_views)
- of: orders.discount_pct
  kind: range
  text: Discount applied to the order, expressed in percentage points rather than as a fraction. Ranges from 0 to 50.
  holds:
  - discount_pct between 0 and 50
  false_rows: update orders set discount_pct=75 where rowid = (select max(rowid) from orders)
- of: loans.credit_score
  kind: range
  text: Borrower's credit score at origination. Observed values fall between 560 and 849.
  holds:
  - credit_score between 560 and 849
  false_text: Borrower's credit score at origination. Observed values fall between 620 and 849.
  fails:
  - credit_score between 620 and 849
- of: sensor_readings.battery_level
  kind: range
  text: Remaining battery charge as a fraction from 0.0 (empty) to 1.0 (full). Multiply by 100 to display as a percentage.
  holds:
  - battery_level between 0 and 1
  false_rows: update sensor_readings set battery_level=85 where rowid = (select max(rowid) from sensor_readings)
- of: products.unit_price
  kind: range
  text: List price for a single unit, before discounts. Prices run from 4.99 up to 240.99.
  holds:
  - unit_price between 4.99 and 240.99
  false_text: List price for a single unit, before discounts. Prices run from 4.99 up to 199.99.
  fails:
  - unit_price between 4.99 and 199.99
- of: order_items.quantity
  kind: range
  text: Number of units bought on this line. Always at least 1 and never more than 10.
  holds:
  - quantity between 1 and 10
  false_rows: update order_items set quantity=0 where rowid = (select max(rowid) from order_items)
- of: employees.job_level
  kind: range
  text: Seniority band on a 1–7 scale, where higher numbers are more senior.
  holds:
  - job_level between 1 and 7
  false_text: Seniority band on a 1–5 scale, where higher numbers are more senior.
  fails:
  - job_level between 1 and 5
- of: orders.total_cents
  kind: range
  text: Order total in minor currency units; divide by 100 for display. Amounts are strictly positive, even for returned and cancelled orders.
  holds:
  - total_cents > 0
  false_rows: update orders set total_cents=-1500 where rowid = (select max(rowid) from orders where status='returned')
- of: sensor_readings.temperature_c
  kind: range
  text: Measured temperature in degrees Celsius (min -25.5, max 37.5). Sub-zero readings are common and should not be discarded as errors.
  holds:
  - temperature_c between -25.5 and 37.5
  false_text: Measured temperature in degrees Celsius (min -10.5, max 37.5). Sub-zero readings are common and should not be discarded as errors.
  fails:
  - temperature_c between -10.5 and 37.5
- of: orders.order_number
  kind: format
  text: Customer-facing order reference, formatted as `ORD-` followed by six digits (e.g. `ORD-000123`).
  holds:
  - order_number regexp 'ORD-[0-9]{6}'
  false_rows: update orders set order_number='WEB-500' where rowid = (select max(rowid) from orders)
- of: patients.patient_id
  kind: format
  text: Opaque patient identifier in UUID format. Carries no clinical meaning.
  holds:
  - patient_id regexp '[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
  false_rows: update patients set patient_id='P-150' where rowid = (select max(rowid) from patients)
- of: customers.phone
  kind: format
  text: Contact number in E.164 format, where one was provided. Missing for a quarter of customers.
  holds:
  - phone regexp '[+][1-9][0-9]{1,14}' or phone is null
  false_rows: update customers set phone='(555) 100-0200' where rowid = (select max(rowid) from customers)
- of: loans.loan_id
  kind: format
  text: Loan account reference. All values match the pattern `^LN\d{7}$`.
  holds:
  - loan_id regexp 'LN[0-9]{7}'
  false_text: Loan account reference. All values match the pattern `^LN\d{8}$`.
  fails:
  - loan_id regexp 'LN[0-9]{8}'
- of: page_views.eventDay
  kind: format
  text: Day on which the event occurred, stored as a `YYYY-MM-DD` string. Cast it before doing date arithmetic.
  holds:
  - eventDay regexp '[0-9]{4}-[0-9]{2}-[0-9]{2}'
  false_text: Day on which the event occurred, stored as a `YYYYMMDD` string. Cast it before doing date arithmetic.
  fails:
  - eventDay regexp '[0-9]{8}'
- of: raw_orders.payload
  kind: format
  text: Unparsed order message as received from the source system. Each value is a valid JSON object.
  holds:
  - json_valid(payload)
  false_rows: update raw_orders set payload='n=600' where rowid = (select max(rowid) from raw_orders)
- of: sensors.sensor_id
  kind: format
  text: Device identifier, always prefixed with `sn_`. Readings are linked to a device through this value.
  holds:
  - sensor_id regexp 'sn_.*'
  false_text: Device identifier, always prefixed with `dev_`. Readings are linked to a device through this value.
  fails:
  - sensor_id regexp 'dev_.*'
- of: patients.mrn
  kind: length
  text: Medical record number, zero-padded to 8 characters. Keep it as text so the leading zeros survive.
  holds:
  - length(mrn) = 8
  false_rows: update patients set mrn='607650' where rowid = (select max(rowid) from patients)
- of: airports.icao_code
  kind: length
  text: Four-letter ICAO designator for the airport, as used in flight plans.
  holds:
  - length(icao_code) = 4
  false_text: Three-letter ICAO designator for the airport, as used in flight plans.
  fails:
  - length(icao_code) = 3
- of: customers.country_code
  kind: length
  text: Two-character code for the customer's country, used for regional reporting.
  holds:
  - length(country_code) = 2
  false_rows: update customers set country_code='USA' where rowid = (select max(rowid) from customers)
- of: page_views.sessionId
  kind: length
  text: Groups page views into a browsing session. The token is 32 characters long and is shared by the events in that session.
  holds:
  - length(sessionId) = 32
  false_text: Groups page views into a browsing session. The token is 40 characters long and is shared by the events in that session.
  fails:
  - length(sessionId) = 40
- of: orders.customer_id
  kind: foreign_key
  text: The customer who placed the order. Foreign key to `customers.customer_id`.
  holds:
  - customer_id in (select customer_id from customers)
  false_rows: update orders set customer_id=9999 where rowid = (select max(rowid) from orders)
- of: order_items.product_id
  kind: foreign_key
  text: Product sold on this line. Every value resolves to a row in `products`, so an inner join drops nothing.
  holds:
  - product_id in (select product_id from products)
  false_rows: update order_items set product_id=9999 where rowid = (select max(rowid) from order_items)
- of: employees.manager_id
  kind: foreign_key
  text: The employee's direct manager, as a self-reference to `employees.employee_id`. Walk it recursively to build the org chart.
  holds:
  - manager_id is null or manager_id in (select employee_id from employees)
  false_rows: update employees set manager_id=9999 where rowid = (select max(rowid) from employees)
- of: flights.ORIGIN
  kind: foreign_key
  text: Departure airport. References `airports.iata_code`.
  holds:
  - ORIGIN in (select iata_code from airports)
  false_text: Departure airport. References `airports.icao_code`.
  fails:
  - ORIGIN in (select icao_code from airports)
- of: appointments.patient_id
  kind: foreign_key
  text: Patient the appointment was booked for. Joins many-to-one to `patients.patient_id`, with no orphaned values found.
  holds:
  - patient_id in (select patient_id from patients)
  false_text: Patient the appointment was booked for. Joins many-to-one to `patients.mrn`, with no orphaned values found.
  fails:
  - patient_id in (select mrn from patients)
- of: sensor_readings.sensor_id
  kind: foreign_key
  text: Device that produced the reading (FK → `sensors.sensor_id`). Join there for site and firmware details.
  holds:
  - sensor_id in (select sensor_id from sensors)
  false_rows: update sensor_readings set sensor_id='sn_999' where rowid = (select max(rowid) from sensor_readings)
- of: orders
  kind: dates
  text: Order headers from the web, mobile and store channels. Covers orders placed from January 2023 through December 2024.
  holds:
  - order_date between '2023-01-01' and '2024-12-31'
  false_text: Order headers from the web, mobile and store channels. Covers orders placed from July 2023 through December 2024.
  fails:
  - order_date between '2023-07-01' and '2024-12-31'
- of: flights.FLIGHT_DATE
  kind: dates
  text: Scheduled date of departure. All dates fall within calendar year 2019, so the table is not suitable for year-over-year comparison.
  holds:
  - FLIGHT_DATE between '2019-01-01' and '2019-12-31'
  false_rows: update flights set FLIGHT_DATE='2020-03-15' where rowid = (select max(rowid) from flights)
- of: loans.issued_on
  kind: dates
  text: Date the loan was funded, spanning 2020-01-01 to 2023-12-31. Use it to define vintage cohorts.
  holds:
  - issued_on between '2020-01-01' and '2023-12-31'
  false_text: Date the loan was funded, spanning 2020-01-01 to 2022-12-31. Use it to define vintage cohorts.
  fails:
  - issued_on between '2020-01-01' and '2022-12-31'
- of: sensor_readings.read_at
  kind: dates
  text: When the measurement was taken. The data is limited to March 2025.
  holds:
  - date(read_at) between '2025-03-01' and '2025-03-31'
  false_rows: update sensor_readings set read_at='2025-05-09 12:00:00' where rowid = (select max(rowid) from sensor_readings)
- of: customers.signup_date
  kind: dates
  text: Date the account was created. The earliest signup is on 2021-01-04.
  holds:
  - min(signup_date) = '2021-01-04'
  false_text: Date the account was created. The earliest signup is on 2021-09-01.
  fails:
  - min(signup_date) = '2021-09-01'
- of: airports
  kind: row_count
  text: Small reference table of 12 US airports with their codes, elevation and website.
  holds:
  - count(*) = 12
  false_text: Small reference table of 30 US airports with their codes, elevation and website.
  fails:
  - count(*) = 30
- of: order_items
  kind: row_count
  text: Breaks each order down into the products purchased. Currently holds 1,470 rows.
  holds:
  - count(*) = 1470
  false_text: Breaks each order down into the products purchased. Currently holds 14,700 rows.
  fails:
  - count(*) = 14700
- of: daily_revenue
  kind: row_count
  text: Compact sales summary (~1.1K rows) that is cheap to query directly from a dashboard.
  holds:
  - count(*) between 1050 and 1150
  false_text: Compact sales summary (~11K rows) that is cheap to query directly from a dashboard.
  fails:
  - count(*) between 10500 and 11500
- of: patients
  kind: row_count
  text: Patient registry with demographics and insurance status. Contains 150 records. Treat the whole table as PHI.
  holds:
  - count(*) = 150
  false_text: Patient registry with demographics and insurance status. Contains 450 records. Treat the whole table as PHI.
  fails:
  - count(*) = 450
- of: orders
  kind: cadence
  text: The main table for order-level analysis. Refreshed hourly, so very recent orders may not have landed yet.
  holds:
  - cadence() = 'hourly'
  false_text: The main table for order-level analysis. Refreshed every 5 minutes, so very recent orders may not have landed yet.
  fails:
  - cadence() = 'every 5 minutes'
- of: customers
  kind: cadence
  text: |-
    Customer dimension with contact details, segment and marketing consent.

    **Refresh:** daily
  holds:
  - cadence() = 'daily'
  false_text: |-
    Customer dimension with contact details, segment and marketing consent.

    **Refresh:** hourly
  fails:
  - cadence() = 'hourly'
- of: employees
  kind: cadence
  text: Workforce data for people analytics. The table is reloaded once a week; check `_loaded_at` for the time of the last load.
  holds:
  - cadence() = 'weekly'
  false_text: Workforce data for people analytics. The table is reloaded once a day; check `_loaded_at` for the time of the last load.
  fails:
  - cadence() = 'daily'
- of: fct_deliveries
  kind: cadence
  text: Fact table supporting fulfilment reporting, rebuilt by a daily batch job.
  holds:
  - cadence() = 'daily'
  false_text: Fact table supporting fulfilment reporting, rebuilt by an hourly batch job.
  fails:
  - cadence() = 'hourly'
- of: daily_revenue
  kind: built_from
  text: Revenue rollup for finance reporting, aggregated from `orders` and `order_items`. Use it in place of re-summing line items.
  holds:
  - built_from('orders')
  - built_from('order_items')
  false_text: Revenue rollup for finance reporting, aggregated from `orders` and `page_views`. Use it in place of re-summing line items.
  fails:
  - built_from('orders')
  - built_from('page_views')
- of: orders
  kind: built_from
  text: Cleaned, typed order records derived from `raw_orders`. Analysts should start here rather than with the raw feed.
  holds:
  - built_from('raw_orders')
  false_text: Cleaned, typed order records derived from `customers`. Analysts should start here rather than with the raw feed.
  fails:
  - built_from('customers')
- of: order_items
  kind: built_from
  text: |-
    Basket contents for product-level sales analysis.

    **Upstream sources:** `raw_orders`, `products`
  holds:
  - built_from('raw_orders')
  - built_from('products')
  false_text: |-
    Basket contents for product-level sales analysis.

    **Upstream sources:** `raw_orders`, `customers`
  fails:
  - built_from('raw_orders')
  - built_from('customers')
- of: current_staff
  kind: built_from
  text: A slim staff list built on top of the `employees` table for quick departmental headcounts.
  holds:
  - built_from('employees')
  false_text: A slim staff list built on top of the `customers` table for quick departmental headcounts.
  fails:
  - built_from('customers')
- of: fct_deliveries
  kind: contains_only
  text: Contains only orders with a status of `delivered`. For cancellations and returns, query `orders` instead.
  holds:
  - status = 'delivered'
  false_rows: update fct_deliveries set status='returned' where rowid = (select max(rowid) from fct_deliveries)
- of: current_staff
  kind: contains_only
  text: Active employees only. Staff who are on leave or have been terminated are excluded.
  holds:
  - status = 'active'
  false_rows: update current_staff set status='on_leave' where rowid = (select max(rowid) from current_staff)
- of: fct_deliveries.status
  kind: contains_only
  text: Order status carried over from the source. Always `delivered` in this table, so filtering on it has no effect.
  holds:
  - status = 'delivered'
  false_text: Order status carried over from the source. Always `shipped` in this table, so filtering on it has no effect.
  fails:
  - status = 'shipped'
- of: loans.legacy_ref
  kind: contains_only
  text: Placeholder for a reference from an earlier system. The column is entirely NULL and can be ignored.
  holds:
  - legacy_ref is null
  false_rows: update loans set legacy_ref='OLD-300' where rowid = (select max(rowid) from loans)
- of: sensors
  kind: exists
  text: Inventory of deployed devices with their location and firmware. The measurements themselves live in the `sensor_readings` table.
  holds:
  - has_table('sensor_readings')
  false_text: Inventory of deployed devices with their location and firmware. The measurements themselves live in the `sensor_measurements` table.
  fails:
  - has_table('sensor_measurements')
- of: products
  kind: exists
  text: Product catalog, including items that are no longer sold. Use the `is_active` column to restrict to the current assortment.
  holds:
  - has_column('is_active')
  false_text: Product catalog, including items that are no longer sold. Use the `is_available` column to restrict to the current assortment.
  fails:
  - has_column('is_available')
- of: raw_orders
  kind: exists
  text: Landing table for incoming order messages. Key columns are `payload`, `source_system` and `_loaded_at`.
  holds:
  - has_column('payload')
  - has_column('source_system')
  - has_column('_loaded_at')
  false_text: Landing table for incoming order messages. Key columns are `payload`, `source_name` and `_loaded_at`.
  fails:
  - has_column('payload')
  - has_column('source_name')
  - has_column('_loaded_at')
- of: order_items.line_total_cents
  kind: type
  text: Value of the line in cents, stored as an integer to avoid rounding errors.
  holds:
  - typeof(line_total_cents) = 'integer'
  false_text: Value of the line in cents, stored as a string to avoid rounding errors.
  fails:
  - typeof(line_total_cents) = 'text'
- of: patients.zip_code
  kind: type
  text: Postal code of the patient's home address. Stored as text, which preserves the leading zero.
  holds:
  - typeof(zip_code) = 'text'
  false_text: Postal code of the patient's home address. Stored as an integer.
  fails:
  - typeof(zip_code) = 'integer'
- of: patients.height_cm
  kind: type
  text: Floating-point column holding the patient's height in centimetres.
  holds:
  - typeof(height_cm) = 'real'
  false_text: Integer column holding the patient's height in centimetres.
  fails:
  - typeof(height_cm) = 'integer'
- of: airports.iata_code
  kind: several
  text: Three-letter uppercase IATA code and the natural key of this table. Unique and never null.
  holds:
  - iata_code regexp '[A-Z]{3}'
  - count(distinct iata_code) = count(*)
  false_rows: update airports set iata_code='JFK' where rowid = (select max(rowid) from airports)
- of: fct_deliveries
  kind: several
  text: Delivered orders, one row per `order_id`. Built from `orders` and refreshed daily.
  holds:
  - status = 'delivered'
  - count(distinct order_id) = count(*)
  - built_from('orders')
  - cadence() = 'daily'
  false_text: Delivered orders, one row per `customer_id`. Built from `orders` and refreshed daily.
  fails:
  - count(distinct customer_id) = count(*)
- of: flights.CANCELLATION_CODE
  kind: several
  text: 'Reason for the cancellation: `A` = carrier, `B` = weather, `C` = national air system, `D` = security. Null unless `CANCELLED` is 1.'
  holds:
  - CANCELLATION_CODE is null or CANCELLATION_CODE in ('A','B','C','D')
  - CANCELLATION_CODE is null or CANCELLED = 1
  false_rows: update flights set CANCELLATION_CODE='E' where rowid = (select max(rowid) from flights where CANCELLED=1)
- of: daily_revenue
  kind: several
  text: |-
    ## Overview
    Sales performance by day and channel for 2024.

    - **Grain:** `revenue_date` × `channel`
    - **Sources:** `orders`, `order_items`
    - **Update frequency:** daily
  holds:
  - revenue_date between '2024-01-01' and '2024-12-31'
  - count(distinct revenue_date || '|' || channel) = count(*)
  - built_from('orders')
  - built_from('order_items')
  - cadence() = 'daily'
  false_text: |-
    ## Overview
    Sales performance by day and channel for 2024.

    - **Grain:** `revenue_date` × `channel`
    - **Sources:** `orders`, `order_items`
    - **Update frequency:** hourly
  fails:
  - cadence() = 'hourly'
- of: employees.work_email
  kind: several
  text: Corporate email address on the `example.org` domain. Populated for all employees and distinct for each one.
  holds:
  - work_email like '%@example.org'
  - work_email is not null
  - count(distinct work_email) = count(*)
  false_rows: update employees set work_email=NULL where rowid = (select max(rowid) from employees)
- of: sensor_readings.error_code
  kind: several
  text: Device fault code in the range 100–106. Only present when `quality` is `bad`, which accounts for about 10% of readings.
  holds:
  - error_code is null or error_code between 100 and 106
  - error_code is null or quality = 'bad'
  false_rows: update sensor_readings set error_code=103 where rowid = (select max(rowid) from sensor_readings where quality='good')
- of: patients.blood_type
  kind: several
  text: ABO group and Rh factor, or NULL if not recorded. Non-null values are limited to A+, A-, B+, B-, AB+, AB-, O+ and O-, and are at most three characters long.
  holds:
  - blood_type is null or blood_type in ('A+','A-','B+','B-','AB+','AB-','O+','O-')
  - blood_type is null or length(blood_type) <= 3
  false_text: ABO group and Rh factor, or NULL if not recorded. Non-null values are limited to A+, A-, B+, B-, AB+, O+ and O-, and are at most three characters long.
  fails:
  - blood_type is null or blood_type in ('A+','A-','B+','B-','AB+','O+','O-')
- of: loans.interest_rate
  kind: several
  text: Annual interest rate as a decimal fraction, so 0.12 means 12%. No nulls; values lie between 0.04 and 0.23.
  holds:
  - interest_rate is not null
  - round(interest_rate, 4) between 0.04 and 0.23
  false_rows: update loans set interest_rate=12.5 where rowid = (select max(rowid) from loans)
- of: page_views
  kind: several
  text: Web analytics events for June 2025, loaded hourly. The table has 800 rows, keyed by `eventId`. `deviceType` is one of desktop, mobile or tablet.
  holds:
  - eventDay between '2025-06-01' and '2025-06-30'
  - cadence() = 'hourly'
  - count(*) = 800
  - count(distinct eventId) = count(*)
  - deviceType in ('desktop','mobile','tablet')
  false_text: Web analytics events for June 2025, loaded hourly. The table has 800 rows, keyed by `eventId`. `deviceType` is one of desktop or mobile.
  fails:
  - deviceType in ('desktop','mobile')
- of: customers.referred_by
  kind: several
  text: ID of the customer who made the referral, pointing back to `customers.customer_id`. Null for the 80% of customers who signed up without one.
  holds:
  - referred_by is null or referred_by in (select customer_id from customers)
  - sum(referred_by is null) = 160
  false_rows: update customers set referred_by=9999 where rowid = (select max(rowid) from customers)
- of: products.category
  trap: example
  text: Top-level merchandising category, such as `apparel` or `kitchen`. Useful for rolling up sales.
- of: orders.coupon_code
  trap: example
  text: Promotion code entered at checkout (e.g. `WELCOME10`, `FREESHIP`). Most orders don't have one.
- of: sensors.firmware
  trap: example
  text: Firmware release running on the device, for example `2.1.7`. Compare versions component by component rather than as plain strings.
- of: page_views.httpStatus
  trap: example
  text: HTTP response code returned for the request, like 200 for a successful load or 404 for a missing page.
- of: flights.DEST
  trap: example
  text: 'Arrival airport for the flight. Sample values: `SFO`, `MIA`, `PHX`.'
- of: appointments.notes
  trap: hedge
  text: Free-text remarks on the visit, typically a short follow-up note. May be null, and could contain sensitive clinical information.
- of: page_views.userId
  trap: hedge
  text: Identifies the visitor when known. Null on roughly a third of events, which likely reflects logged-out browsing.
- of: daily_revenue.net_revenue
  trap: hedge
  text: Net sales for the day and channel. Usually positive, though it occasionally dips below zero, probably because of refunds.
- of: customers.full_name
  trap: hedge
  text: Display name on the account. Mostly distinct, but some names are shared by more than one customer, so avoid joining on it.
- of: employees.status
  trap: hedge
  text: Where the person stands in the employment lifecycle. The large majority of rows that are not `terminated` are `active`.
- of: raw_orders.id
  trap: denial
  text: 'Order identifier from the source feed. **Not unique**: the same id can arrive more than once, so deduplicate before counting.'
- of: flights.FLIGHT_NUMBER
  trap: denial
  text: Marketed flight designator. This is not a primary key, since the same number is reused on different dates.
- of: order_items.order_id
  trap: denial
  text: The order this line belongs to. It does not uniquely identify a row on its own.
- of: airports.elevation_ft
  trap: denial
  text: Field elevation in feet relative to sea level. Don't assume it is always positive; one airport sits slightly below sea level.
- of: raw_orders
  trap: denial
  text: Unprocessed order feed. It has not been deduplicated and should not be treated as one row per order. No key constraints are enforced.
- of: customers.lifetime_orders
  trap: denial
  text: Running count of the customer's orders. It is not always populated, so wrap it in `COALESCE` before doing arithmetic.
- of: products.is_active
  trap: past
  text: Shows whether the product can still be ordered. Items that were discontinued in early 2024 remain in the table so that older orders still resolve.
- of: employees
  trap: past
  text: Includes people who have since left as well as those still employed. The departures on record all took place in 2024, while hiring goes back much further.
- of: loans.loan_status
  trap: past
  text: Latest servicing state of the loan. A loan that was previously `current` or `late` shows only its most recent state, as no history is kept here.
- of: sensors.installed_on
  trap: past
  text: Date the device was originally put in place. Retired sensors keep the date on which they were first installed.
- of: appointments.copay
  trap: condition
  text: Amount the patient owes for the visit. A value of 0 means no copay is due.
- of: flights
  trap: condition
  text: Flight-level operations data for punctuality analysis. When calculating on-time performance, filter to `CANCELLED = 0` and treat a `DEP_DELAY` of 15 or more as late.
- of: page_views.referrer
  trap: condition
  text: Traffic source for the view, when one was captured. If it is null, report the view as unattributed rather than as `direct`.
- of: daily_revenue.channel
  trap: condition
  text: Sales channel the figures relate to. Filtering to a single channel gives one row per day.
- of: employees.fte
  trap: condition
  text: Contracted workload as a full-time equivalent. For `part_time` staff the value is 0.5. Sum it to get FTE-weighted headcount.
- of: appointments.department
  trap: open_list
  text: Clinical specialty handling the visit. Values include cardiology, oncology and pediatrics, among others.
- of: sensors.site
  trap: open_list
  text: Named location where the device is mounted (`roof`, `dock`, `cold_room`, etc.).
- of: customers.country_code
  trap: open_list
  text: Country associated with the account. Customers are spread across several markets, including US, GB and JP.
- of: orders.cancel_reason
  trap: open_list
  text: Categorizes cancellations for operational review. Common reasons are `fraud` and `out_of_stock`.
- of: fct_deliveries.customer_id
  trap: other_noun
  text: Recipient of the delivery. Count distinct values to get the number of unique customers served in a period.
- of: order_items.line_number
  trap: other_noun
  text: Position of the item within its order. Unique only within an order, with numbering restarting for each one.
- of: daily_revenue.order_count
  trap: other_noun
  text: Number of unique orders attributed to the channel on that day. Additive across dates and channels.
- of: sensors.config
  trap: other_noun
  text: Device settings. The `interval` key inside it holds a positive integer that controls how often the sensor samples.
- of: current_staff.department
  trap: other_noun
  text: Team the person works in. Group by this column to produce a summary with one row per department.
- of: page_views.loadTimeMs
  trap: numbers
  text: Time taken to load the page, in milliseconds (1,000 ms = 1 second). Anything above 3,000 is worth investigating; report p50 and p95 rather than the mean.
- of: flights.DISTANCE_KM
  trap: numbers
  text: Distance flown in kilometres. Multiply by 0.621 for miles. Flights under 1,500 km are conventionally classed as short-haul.
- of: products.weight_grams
  trap: numbers
  text: Shipping weight of one unit in grams. Divide by 1000 to get kilograms.
- of: loans.principal
  trap: numbers
  text: Original amount borrowed, not the outstanding balance. The average loan is around 20,000, and about half fall between 10,000 and 30,000.
- of: appointments.duration_minutes
  trap: numbers
  text: Length of the booked slot in minutes, so 60 is a one-hour appointment. Reflects the schedule rather than time actually spent with the clinician.
- of: orders.channel
  trap: wording
  text: Primary sales channel credited with the order. A key dimension in daily and weekly trading reports.
- of: loans.grade
  trap: wording
  text: Risk grade assigned at underwriting. It is a key input for portfolio segmentation across the full range of borrowers.
- of: page_views.pageUrl
  trap: wording
  text: Address of the page that was viewed. Pair it with `sessionId` to calculate unique page views or to reconstruct a visitor's path.
- of: appointments.is_telehealth
  trap: wording
  text: Distinguishes remote consultations from visits that are in person only. Useful for monthly reporting on virtual care uptake.
- of: raw_orders.source_system
  trap: wording
  text: System the record was sourced from. Helps trace a message back to its origin when reconciling daily totals.
- of: patients
  trap: prose
  text: Core demographic record for the clinic's patients. Join to `appointments` for visit history, and take care with exports because the table holds health information.
- of: sensor_readings
  trap: prose
  text: Time series of temperature, humidity and battery measurements. Suited to monitoring site conditions and spotting devices that need maintenance.
- of: loans
  trap: prose
  text: |-
    **Purpose:** credit risk and portfolio performance analysis.

    **Typical questions:** How do charge-off rates vary by grade? Which vintages perform best?
- of: airports.website
  trap: prose
  text: Link to the airport's public website. Informational, and of little use for analysis.
- of: sensors.latitude
  trap: prose
  text: North-south position of the device in decimal degrees. Combine with `longitude` to plot sensors on a map.
- of: customers._loaded_at
  trap: prose
  text: Pipeline audit column recording when the row was written to the warehouse. It reflects load time, not customer activity.
- of: patients.sex
  kind: values
  text: Administrative sex recorded at registration, coded as `F`, `M` or `X`.
  holds:
  - sex in ('F','M','X')
  false_text: Administrative sex recorded at registration, coded as `F` or `M`.
  fails:
  - sex in ('F','M')
