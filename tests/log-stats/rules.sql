-- The documented rules for values, in DuckDB's SQL.

-- `1.0` and `1` are the same JSON number. A JSON null is a missing value.
CREATE MACRO text_of(value) AS CASE
    WHEN json_type(value) = 'DOUBLE' AND value::DOUBLE = round(value::DOUBLE) THEN value::DOUBLE::BIGINT::VARCHAR
    ELSE value ->> '$'
END;

CREATE MACRO milliseconds_in(unit) AS CASE unit
    WHEN 'us' THEN 0.001 WHEN 'µs' THEN 0.001 WHEN 'ms' THEN 1 WHEN 's' THEN 1000 WHEN 'm' THEN 60000
END;

-- Text is a number if it is written as one, or as one with a unit of time. Decimals keep sums exact.
CREATE MACRO number(text) AS CASE
    WHEN regexp_full_match(text, '-?\d+(\.\d+)?') THEN try_cast(text AS DECIMAL(30, 6))
    ELSE try_cast(regexp_extract(text, '^(\d+(\.\d+)?)\D+$', 1) AS DECIMAL(12, 3))
        * milliseconds_in(regexp_extract(text, '\D+$'))
END;

CREATE MACRO level_of(word) AS CASE lower(word)
    WHEN 'notice' THEN 'info' WHEN 'warning' THEN 'warn' WHEN 'critical' THEN 'fatal' ELSE lower(word)
END;

CREATE MACRO severity(level) AS list_position(['trace', 'debug', 'info', 'warn', 'error', 'fatal'], level);

-- A share is the mean of these, and so passes over the entries of which its condition is unknown.
CREATE MACRO one_if(condition) AS condition::INTEGER;

CREATE MACRO is_within(time, first, last) AS time >= first AND time < last;
