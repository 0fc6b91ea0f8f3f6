//! Parses and formats timestamps. A date crate would add more to the module's size than this code.

pub const SECONDS_PER_HOUR: i64 = 3_600;
pub const SECONDS_PER_DAY: i64 = 86_400;

/// Formats the UTC date of `time`, in seconds since 1970, as in `2027-01-07`.
pub fn format_date(time: i64) -> String {
    // The calculation uses eras of 400 years, and years that start in March.
    let days = time.div_euclid(SECONDS_PER_DAY) + 719_468;
    let era = days.div_euclid(146_097);
    let day_of_era = days.rem_euclid(146_097);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let year = era * 400 + year_of_era + i64::from(months_since_march >= 10);
    let month = (months_since_march + 2) % 12 + 1;
    let day = day_of_year - (153 * months_since_march + 2) / 5 + 1;
    format!("{year:04}-{month:02}-{day:02}")
}

/// Formats seconds since 1970 as an RFC 3339 time in UTC.
pub fn format_time(time: i64) -> String {
    let seconds = time.rem_euclid(SECONDS_PER_DAY);
    format!("{}T{:02}:{:02}:{:02}Z", format_date(time), seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Parses an RFC 3339 time to seconds since 1970.
pub fn parse_time(text: &str) -> Option<i64> {
    let parse_number = |text: &str, start: usize, digit_count: usize| {
        text.get(start..start + digit_count)?.parse::<u16>().ok().map(i64::from)
    };
    let year = parse_number(text, 0, 4)?;
    let month = parse_number(text, 5, 2)?;
    let day = parse_number(text, 8, 2)?;
    let seconds = parse_number(text, 11, 2)? * 3600 + parse_number(text, 14, 2)? * 60 + parse_number(text, 17, 2)?;
    let zone = text.get(19..)?.trim_start_matches(|next: char| next == '.' || next.is_ascii_digit());
    let parse_offset = || Some(parse_number(zone, 1, 2)? * 3600 + parse_number(zone, 4, 2)? * 60);
    let offset_seconds = match zone.as_bytes() {
        b"Z" | b"z" => 0,
        [b'+', ..] => parse_offset()?,
        [b'-', ..] => -parse_offset()?,
        _ => return None,
    };
    // A year that starts in March ends with its leap day.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(days * SECONDS_PER_DAY + seconds - offset_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatted_date_round_trips() {
        for time in (0..50_000).map(|day| day * SECONDS_PER_DAY) {
            assert_eq!(parse_time(&(format_date(time + SECONDS_PER_DAY - 1) + "T00:00:00Z")), Some(time));
        }
        assert_eq!(format_time(1_709_208_061), "2024-02-29T12:01:01Z");
    }

    #[test]
    fn parsing_applies_the_utc_offset() {
        assert_eq!(parse_time("1970-01-01T00:00:00Z"), Some(0));
        assert_eq!(parse_time("2024-02-29T12:00:00Z"), Some(1_709_208_000));
        for equivalent in ["2026-11-17T14:30:00Z", "2026-11-17T16:00:00.25+01:30", "2026-11-17T09:30:00-05:00"] {
            assert_eq!(parse_time(equivalent), Some(1_794_925_800), "{equivalent}");
        }
        for invalid in ["", "yes", "2026-11-17", "2026-11-17T14:30:00", "2026-11-17T14:30:0é"] {
            assert_eq!(parse_time(invalid), None, "{invalid}");
        }
    }
}
