//! Our errors as Python's.

use std::io;
use std::path::Path;

use bloomlab::{Ability, Error, Excess, KeyType, Misspelling, Refused};
use pyo3::exceptions::{PyException, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    bloomlab,
    FullError,
    PyException,
    "A filter has passed the rate that it promised, or has no room for a key or a merge."
);

const MORE_ROOM: &str = "make it with a larger capacity, or with variant=\"scalable\", which grows";

/// Any error, in a form that `?` can make from ours and from Python's.
pub struct Failure(PyErr);

pub type Outcome<T> = Result<T, Failure>;

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<Refused> for Failure {
    fn from(refused: Refused) -> Self {
        refused.cause.into()
    }
}

fn described(key_type: KeyType) -> String {
    let plural = match key_type {
        KeyType::Int => "integers",
        KeyType::Text => "strings",
        KeyType::Caseless => "strings without case",
        KeyType::Decimal => "decimal numbers",
        KeyType::Date => "dates",
        KeyType::Timestamp => "timestamps",
        KeyType::Bytes => "bytes",
        KeyType::Hex => "digests",
        KeyType::Uuid => "UUIDs",
        KeyType::Ip => "IP addresses",
        KeyType::Fields => "tuples",
        tuple => return format!("tuples of {tuple}"),
    };
    plural.into()
}

impl From<Misspelling> for Failure {
    fn from(why: Misspelling) -> Self {
        match why {
            Misspelling::LostDigits => bad_type(
                "a float this large may have lost digits; read the column as integers, such as pandas' Int64",
            ),
            Misspelling::NotAnInteger => bad_type(
                "this number is not a 64-bit integer; for any number, make the filter with key_type=\"decimal\"",
            ),
            Misspelling::SpelledBytes => bad_value(format!(
                "the key {why}; decode it to a str, or give bytes.fromhex of that"
            )),
            _ => bad_value(format!("the key {why}")),
        }
    }
}

impl Failure {
    /// Adds an attribute, even to an exception whose class is frozen.
    pub fn with<'py>(self, py: Python<'py>, name: &str, value: impl IntoPyObject<'py>) -> Self {
        _ = self
            .0
            .value(py)
            .getattr("__dict__")
            .and_then(|attributes| attributes.set_item(name, value));
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if let Error::Overfull(Excess { was_new: Some(was_new), .. }) = error {
            let full = Self(FullError::new_err(format!("{error}; {MORE_ROOM}")));
            return Python::attach(|py| full.with(py, "new", was_new));
        }
        let with = |remedy: &str| format!("{error}; {remedy}");
        Self(match &error {
            Error::Full(_) | Error::Overfull(_) | Error::OverCapacity { .. } => {
                FullError::new_err(with(MORE_ROOM))
            }
            &Error::WrongKeyType { held, asked } => PyTypeError::new_err(format!(
                "these keys are {}, but the filter holds {} and would deny them; convert them first",
                if asked == KeyType::Text && held == KeyType::Date {
                    "timestamps or booleans".into()
                } else if asked == KeyType::Text && held == KeyType::Timestamp {
                    "dates or booleans".into()
                } else if asked == KeyType::Text {
                    "strings, dates or booleans".into()
                } else {
                    described(asked)
                },
                described(held)
            )),
            Error::Unable { ability: Ability::Insert, .. } => {
                PyTypeError::new_err(with("build it from all its keys, with from_keys"))
            }
            Error::Unable { .. } => {
                PyTypeError::new_err(with("bloomlab.variants() lists what each can do"))
            }
            Error::WrongEncoding { .. } => PyTypeError::new_err(with("convert them first")),
            &Error::Misspelt(why) => return why.into(),
            Error::SizesItself => PyTypeError::new_err(with("leave out variant and bits_per_key")),
            Error::ClosedWithRate => PyTypeError::new_err(with("leave out fpr")),
            Error::SharedHash => {
                PyValueError::new_err(with("give a list and not an iterator, or another seed"))
            }
            Error::Unordered(_) => {
                PyTypeError::new_err(with("convert them first, or give their key_type"))
            }
            Error::RangeLength(KeyType::Int) => {
                PyTypeError::new_err(with("give ranges in the keys' own unit"))
            }
            Error::RangeLength(_) => PyTypeError::new_err(with("give a timedelta")),
            Error::IsAState => PyTypeError::new_err(error.to_string()),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Unreadable(_) => PyOSError::new_err(error.to_string()),
            Error::NotAFilter => {
                PyValueError::new_err(with("for another system's, use SystemFilter"))
            }
            Error::InBothLists(_) => PyValueError::new_err(with("take it out of one list")),
            Error::SketchTooSmall { .. } => {
                PyValueError::new_err(with("make one with more differences, or with None"))
            }
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

pub fn bad_value(message: impl Into<String>) -> Failure {
    PyValueError::new_err(message.into()).into()
}

pub fn bad_type(message: impl Into<String>) -> Failure {
    PyTypeError::new_err(message.into()).into()
}

/// The error that `open` would raise for this path, or else the one of ours that is inside.
pub fn of_file(path: &Path, error: io::Error) -> Failure {
    match (error.downcast::<Error>(), path.as_os_str().to_owned()) {
        (Ok(ours), _) => ours.into(),
        (Err(error), name) => match error.raw_os_error() {
            Some(number) => PyOSError::new_err((number, error.kind().to_string(), name)).into(),
            None => {
                PyErr::from(io::Error::new(error.kind(), format!("{}: {error}", path.display())))
                    .into()
            }
        },
    }
}
