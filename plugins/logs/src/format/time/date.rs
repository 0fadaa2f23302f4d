//! The spellings of a date.

use super::cursor::Cursor;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Date {
    pub year: Option<u16>,
    pub month: u8,
    pub day: u8,
    pub order: Order,
}

/// What a date shows of the order in which its writer puts the day and the month.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// Its spelling has only one order.
    #[default]
    Fixed,
    /// `25/03/2025`
    DayFirst,
    /// `03/25/2025`
    MonthFirst,
    /// `03/04/2025`, which was read month first.
    Ambiguous,
    /// `25/03/12`, which was read year first.
    ShortYear,
}

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// In any case.
#[inline]
pub(super) fn month_by_abbreviation(letters: [u8; 3]) -> Option<u8> {
    Some(match &letters.map(|letter| letter.to_ascii_lowercase()) {
        b"jan" => 1,
        b"feb" => 2,
        b"mar" => 3,
        b"apr" => 4,
        b"may" => 5,
        b"jun" => 6,
        b"jul" => 7,
        b"aug" => 8,
        b"sep" => 9,
        b"oct" => 10,
        b"nov" => 11,
        b"dec" => 12,
        _ => return None,
    })
}

#[inline]
fn is_weekday(letters: &[u8; 3]) -> bool {
    matches!(letters, b"Mon" | b"Tue" | b"Wed" | b"Thu" | b"Fri" | b"Sat" | b"Sun")
}

/// False only if `text` starts with no date and no time.
#[inline]
pub(super) fn may_lead(text: &[u8]) -> bool {
    text.first_chunk().is_some_and(|start: &[u8; 3]| {
        start[0].is_ascii_digit() || is_weekday(start) || month_by_abbreviation(*start).is_some()
    })
}

impl Date {
    pub fn new(year: Option<u32>, month: u32, day: u32) -> Self {
        let year = year.map(|year| match year {
            0..70 => 2000 + year as u16,
            70..100 => 1900 + year as u16,
            _ => year as u16,
        });
        Self { year, month: month.min(99) as u8, day: day.min(99) as u8, order: Order::Fixed }
    }

    #[inline]
    pub fn is_possible(&self) -> bool {
        (1..=12).contains(&self.month) && (1..=31).contains(&self.day)
    }

    /// The date that it would be if the day came first.
    pub fn day_first(&self) -> Option<Self> {
        match self.order {
            Order::Ambiguous => Some(Self { month: self.day, day: self.month, ..*self }),
            Order::ShortYear => Some(Self::new(Some(self.day.into()), self.month.into(), (self.year? % 100).into())),
            _ => None,
        }
    }

    /// Reads a date, and any weekday before it.
    pub(super) fn read(cursor: &mut Cursor) -> Option<Self> {
        if is_weekday(cursor.rest().first_chunk()?) {
            cursor.at += 3;
            while cursor.eat(b"adeinrsuy") {}
            cursor.eat(b",");
            cursor.spaces();
        }
        if cursor.rest().first()?.is_ascii_digit() { from_digits(cursor) } else { from_name(cursor) }
    }

    /// Of two numbers that are a day and a month.
    fn in_either_order(year: Option<u32>, first: u32, second: u32) -> Self {
        let month_first = Self::new(year, first, second);
        match (first, second) {
            (13.., _) => Self { order: Order::DayFirst, ..Self::new(year, second, first) },
            (_, 13..) => Self { order: Order::MonthFirst, ..month_first },
            _ if first == second => month_first,
            _ => Self { order: Order::Ambiguous, ..month_first },
        }
    }
}

/// The year that ctime and `date` put last.
pub(super) fn trailing_year(cursor: &mut Cursor) -> Option<u16> {
    cursor.attempt(|cursor| {
        let year = cursor.eat(b" ").then(|| cursor.digits(4, 4))??;
        ((1970..2100).contains(&year) && cursor.is_at_word_end()).then_some(year as u16)
    })
}

fn month_name(cursor: &mut Cursor) -> Option<u32> {
    let month = month_by_abbreviation(*cursor.rest().first_chunk()?)?;
    let length = cursor.rest().iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let spelled = MONTHS[usize::from(month) - 1].as_bytes().get(..length)?;
    if !spelled.eq_ignore_ascii_case(&cursor.rest()[..length]) {
        return None;
    }
    cursor.at += length;
    Some(month.into())
}

/// `Mar 12`, `March 12th, 2025`, `Mar-12`, `Mar/12/2025`
fn from_name(cursor: &mut Cursor) -> Option<Date> {
    let month = month_name(cursor)?;
    cursor.eat(b".");
    let day = (cursor.spaces() || cursor.eat(b"-/")).then(|| cursor.digits(1, 2))??;
    let _has_ordinal = ["st", "nd", "rd", "th"].iter().any(|suffix| cursor.word(suffix));
    let year = cursor.attempt(|cursor| {
        cursor.eat(b",");
        (cursor.eat(b" -/") && cursor.digit_count() == 4).then(|| cursor.digits(4, 4))?
    });
    Some(Date::new(year, month, day))
}

fn from_digits(cursor: &mut Cursor) -> Option<Date> {
    let width = cursor.digit_count();
    if matches!(width, 6 | 8 | 14 | 17) {
        let year = match width {
            6 => cursor.digits(2, 2)?,
            _ => cursor.digits(4, 4).filter(|year| (1970..2100).contains(year))?,
        };
        return Some(Date::new(Some(year), cursor.digits(2, 2)?, cursor.digits(2, 2)?));
    }
    let first = cursor.digits(1, 4).filter(|_| matches!(width, 1 | 2 | 4))?;
    if width == 4 && cursor.word("年") {
        let month = cursor.digits(1, 2).filter(|_| cursor.word("月"))?;
        return Some(Date::new(Some(first), month, cursor.digits(1, 2).filter(|_| cursor.word("日"))?));
    }
    // SAS and Oracle write `12MAR2025`.
    if let Some(month) = month_name(cursor) {
        return Some(Date::new(Some(cursor.digits(2, 4)?), month, first));
    }
    let separator = *cursor.rest().first().filter(|byte| b"-/. ".contains(byte))?;
    cursor.at += 1;
    if let Some(month) = month_name(cursor) {
        let last = cursor.attempt(|cursor| {
            let last = cursor.eat(&[separator]).then(|| cursor.digits(1, 4))??;
            // In `12 Mar 10:00:01`, that is the hour.
            let is_hour = separator == b' ' && last < 24 && cursor.rest().starts_with(b":");
            (!is_hour).then_some(last)
        });
        return Some(if width == 4 { Date::new(Some(first), month, last?) } else { Date::new(last, month, first) });
    }
    let second_width = cursor.digit_count();
    let second = cursor.digits(1, 2).filter(|_| separator != b' ')?;
    if !cursor.eat(&[separator]) {
        return match separator {
            _ if width != 2 || second_width != 2 => None,
            b'-' if first <= 12 => Some(Date::new(None, first, second)),
            _ => Some(Date::in_either_order(None, first, second)),
        };
    }
    let has_long_year = cursor.digit_count() == 4;
    let last = cursor.digits(1, 4)?;
    let is_year_last = has_long_year || width == 1 || first <= 12 && separator == b'/';
    Some(match separator {
        _ if width == 4 => Date::new(Some(first), second, last),
        b'.' => Date::new(Some(last), second, first),
        _ if is_year_last => Date::in_either_order(Some(last), first, second),
        _ => Date { order: Order::ShortYear, ..Date::new(Some(first), second, last) },
    })
}
