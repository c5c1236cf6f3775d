//! From the cells of a column, or of several side by side, to pieces of keys.

use std::ops::Range;

use bloomlab::{KeyList, KeyType, Value};

use super::{Held, Piece, Wanted};
use crate::errors::Outcome;

/// Which cells of a column to take.
pub enum Rows<'a> {
    All(Range<usize>),
    Some(&'a [usize]),
}

impl Rows<'_> {
    #[inline(always)]
    pub fn map<T>(&self, mut cell: impl FnMut(usize) -> T) -> Vec<T> {
        match self {
            Self::All(rows) => rows.clone().map(cell).collect(),
            Self::Some(rows) => rows.iter().map(|&row| cell(row)).collect(),
        }
    }
}

/// Some cells of one column.
pub enum Read<'a> {
    /// Integers or strings, which are nearly always keys as they stand.
    Plain(Held<'a>),
    Values(Vec<Value<'a>>),
}

/// A stretch of a column, which is read where it lies.
pub trait Cells: Send + Sync {
    fn len(&self) -> usize;
    /// A value of its type.
    fn sample(&self) -> Value<'static>;
    /// Those of the rows that are not marked as null, unless none is.
    fn present(&self, rows: Range<usize>) -> Option<Vec<usize>>;
    fn read(&self, rows: &Rows) -> Outcome<Read<'_>>;
}

impl Read<'_> {
    fn values(&self, sample: Value) -> Vec<Value<'_>> {
        let string = if let Value::Text(_) = sample { Value::Text } else { Value::Bytes };
        match self {
            Self::Values(values) => values.clone(),
            Self::Plain(Held::Signed(all)) => {
                all.iter().map(|&it| Value::Integer(it.into())).collect()
            }
            Self::Plain(Held::Unsigned(all)) => {
                all.iter().map(|&it| Value::Integer(it.into())).collect()
            }
            Self::Plain(Held::Strings(all)) => all.iter().copied().map(string).collect(),
            Self::Plain(Held::List(all)) => all.iter().map(string).collect(),
            Self::Plain(Held::Hashes(_)) => unreachable!("no column holds hashes"),
        }
    }
}

/// The column of each field of some keys.
pub struct Chunk(pub Vec<Box<dyn Cells>>);

impl Chunk {
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    fn samples(&self) -> Vec<Value<'static>> {
        self.0.iter().map(|it| it.sample()).collect()
    }

    /// Checks its type before any row is read, unless that is what some libraries make of nothing but nulls.
    pub fn check(&self, wanted: &mut Wanted) -> Outcome<()> {
        let samples = self.samples();
        let may_be_blank = samples.iter().any(|it| matches!(it, Value::Null | Value::Float { .. }));
        if may_be_blank { Ok(()) } else { wanted.settle(&samples).map(drop) }
    }

    fn present(&self, rows: &Range<usize>) -> Option<Vec<usize>> {
        self.0.iter().filter_map(|it| it.present(rows.clone())).reduce(|mut both, other| {
            both.retain(|row| other.binary_search(row).is_ok());
            both
        })
    }

    /// The keys in some rows, which come after `earlier` ones of other chunks.
    pub fn piece(
        &self,
        rows: Range<usize>,
        earlier: usize,
        wanted: &mut Wanted,
    ) -> Outcome<Piece<'_>> {
        let (mut present, mut keys) = (self.present(&rows), Held::Strings(Vec::new()));
        if present.as_ref().is_none_or(|present| !present.is_empty()) {
            let chosen = present.as_deref().map_or(Rows::All(rows.clone()), Rows::Some);
            let read = self.0.iter().map(|it| it.read(&chosen)).collect::<Outcome<Vec<_>>>()?;
            let nulls;
            (keys, nulls) = self.keys(read, wanted)?;
            if !nulls.is_empty() {
                let (mut nulls, all) =
                    (nulls.into_iter().peekable(), chosen.map(|row| row).into_iter());
                let others = all.enumerate().filter(|it| nulls.next_if_eq(&it.0).is_none());
                present = Some(others.map(|it| it.1).collect());
            }
        }
        present.iter_mut().flatten().for_each(|row| *row += earlier);
        let (rows, known_rows) = (earlier + rows.start..earlier + rows.end, earlier + self.len());
        Ok(Piece { rows, known_rows, present, key_type: wanted.key_type, keys })
    }

    /// Also gives the places of the cells that prove to be null, as NaN is.
    fn keys<'a>(
        &self,
        mut read: Vec<Read<'a>>,
        wanted: &mut Wanted,
    ) -> Outcome<(Held<'a>, Vec<usize>)> {
        let (samples, mut nulls) = (self.samples(), Vec::new());
        if matches!(&read[..], [Read::Plain(_)]) {
            let key_type = wanted.settle(&samples)?;
            if (key_type == KeyType::Int || key_type.is_verbatim())
                && let Some(Read::Plain(keys)) = read.pop()
            {
                return Ok((keys, nulls));
            }
        }
        if let ([Read::Values(floats)], [Value::Float { .. }], Some(KeyType::Int)) =
            (&read[..], &samples[..], wanted.key_type)
        {
            let mut whole = Vec::with_capacity(floats.len());
            for (place, float) in floats.iter().enumerate() {
                if float.is_null() {
                    nulls.push(place)
                } else {
                    whole.push(float.integer()? as i64)
                }
            }
            return Ok((Held::Signed(whole.into()), nulls));
        }
        let columns =
            Vec::from_iter(read.iter().zip(&samples).map(|(it, &sample)| it.values(sample)));
        let (mut keys, mut fields) = (None, Vec::new());
        for place in 0..columns[0].len() {
            fields.clear();
            fields.extend(columns.iter().map(|column| column[place]));
            if fields.iter().any(|it| it.is_null()) {
                nulls.push(place);
                continue;
            }
            let keys = match &mut keys {
                Some(keys) => keys,
                None => keys.insert(KeyList::new(wanted.settle(&samples)?)),
            };
            Value::push_key(&fields, keys)?;
        }
        Ok((keys.map_or(Held::Strings(Vec::new()), Held::List), nulls))
    }
}
