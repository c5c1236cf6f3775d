//! Numbers as people type them.

use crate::{Error, Result};

/// Reads a whole number such as `1000000`, `1e6`, `1_000_000`, `1,000,000`, `1.5M` or `10B`, exactly.
pub fn parse_count(text: &str) -> Result<u64> {
    exact_count(&ungrouped(text).to_ascii_lowercase()).ok_or_else(|| {
        Error::Invalid(format!(
            "{text:?} is not a whole number from 0 to 2^64 - 1; write it like 1000000, 1e6 or 1M"
        ))
    })
}

/// The text less the marks that group its digits. A comma that could be a decimal point stays.
fn ungrouped(text: &str) -> String {
    let text = text.trim().replace('_', "");
    let is_group = |digits: &str| digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit());
    let is_grouped = text.contains(',')
        && text.split(',').skip(1).all(is_group)
        && !text.starts_with(['0', ','])
        && !text.contains('.');
    if is_grouped { text.replace(',', "") } else { text }
}

fn exact_count(text: &str) -> Option<u64> {
    let suffixes = [('k', 3), ('m', 6), ('g', 9), ('b', 9), ('t', 12)];
    let suffixed = |&(letter, power): &(char, i64)| Some((text.strip_suffix(letter)?, power));
    let (text, power) = suffixes.iter().find_map(suffixed).unwrap_or((text, 0));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let power = power + i64::from(exponent.parse::<i16>().ok()?) - fraction.len() as i64;
    let scale = 10u128.checked_pow(power.unsigned_abs().try_into().ok()?)?;
    let value = match power {
        0.. => digits.checked_mul(scale)?,
        _ => digits.is_multiple_of(scale).then(|| digits / scale)?,
    };
    value.try_into().ok()
}

/// Reads a share strictly between 0 and 1, such as `0.01`, `1e-6`, `1%` or `1 in 10,000`.
pub fn parse_rate(text: &str) -> Result<f64> {
    let trimmed = text.trim();
    if let Some((few, many)) = trimmed.to_ascii_lowercase().split_once(" in ") {
        return match (parse_count(few), parse_count(many)) {
            (Ok(few @ 1..), Ok(many)) if few < many => Ok(few as f64 / many as f64),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a rate above 0 and below 1; write it like 1 in 10000"
            ))),
        };
    }
    let value = match trimmed.strip_suffix('%').map(str::trim_end) {
        // Moving the point in the text, where it can be, makes 0.1% the very number that 0.001 is.
        Some(percent) => {
            format!("{percent}e-2").parse().or_else(|_| percent.parse().map(|n: f64| n / 100.0))
        }
        None => trimmed.parse(),
    };
    match value {
        Ok(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        Ok(rate) if (1.0..100.0).contains(&rate) && !trimmed.ends_with('%') => Err(Error::Invalid(
            format!("a rate must be below 1; for {trimmed} percent, write {trimmed}%"),
        )),
        _ => Err(Error::Invalid(format!(
            "{text:?} is not a rate above 0 and below 1; write it like 0.01, 1e-6 or 1%"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_exactly() {
        for text in
            ["1000000", "1e6", "1E+6", "1_000_000", "1,000,000", "1M", "1000k", "0.001B", " 1.0e6 "]
        {
            assert_eq!(parse_count(text), Ok(1_000_000), "{text}");
        }
        assert_eq!(parse_count("18446744073709551615"), Ok(u64::MAX));
        for text in ["", "M", "-1", "1.5", "1e-3", "1e20", "1e99999", "NaN", "1MB", "1 000", "é"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
        for decimal_comma in ["1,5", "1,500k", "0,500", "1.000,000", "1,00,000", "1,000,"] {
            assert!(parse_count(decimal_comma).is_err(), "{decimal_comma}");
        }
    }

    #[test]
    fn rates_are_shares_or_percentages() {
        for text in ["0.001", "1e-3", "0.1%", "0.1 %", "1e-1%", "1 in 1,000", "2 IN 2k"] {
            assert_eq!(parse_rate(text), Ok(0.001), "{text}");
        }
        for text in
            ["0", "-0.1", "NaN", "inf", "100%", "%", "one", "1 in 1", "0 in 9", "1 in 0", "1 in"]
        {
            assert!(parse_rate(text).is_err(), "{text}");
        }
        assert!(parse_rate("1").unwrap_err().to_string().contains("1%"));
    }
}
